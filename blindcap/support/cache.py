"""Tags, translations and pictures' vectors on disk: one SQLite file for each model.

SQLite's transactions keep a killed or concurrent run from leaving half an entry, but SQLite does
not notice changed bytes. So a second table holds a checksum of each entry, and an entry counts only
if its checksum is there. The cache is only ever a saving: whatever goes wrong with it, the work is
done anew.
"""

from __future__ import annotations

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from blindcap.support.files import cache_dir
from blindcap.support.notices import warn

_SECONDS_FOR_LOCK = 5  # A healthy writer holds the lock for a fraction of a second.
_SIGNS_OF_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)

# The files whose lock this process has waited for in vain. It tries them without waiting again.
_stuck: set[Path] = set()


class TextCache:
    def __init__(self, kind: str, version: int, key: str) -> None:
        """The `key` changes whenever the model's answers could."""
        self.path = cache_dir() / f"{kind}-v{version}" / f"{key}.sqlite"
        self._kind = kind
        self._usable = True

    def get(self, texts: Iterable[str]) -> dict[str, str]:
        """The answers that are stored for these texts, and unchanged."""
        answers: dict[str, str] = {}
        if not self._usable:
            return answers
        entry_query = f"SELECT CAST(answer AS BLOB) FROM {self._kind} WHERE caption = ?"
        checksum_query = "SELECT 1 FROM checksums WHERE checksum = ?"
        with self._tolerating_faults(), closing(self._connect()) as database:
            database.execute("BEGIN")  # The file is then locked once, and not for each query.
            for text in sorted(texts):
                row = database.execute(entry_query, [text]).fetchone()
                if row is None or row[0] is None:
                    continue
                if database.execute(checksum_query, [self._checksum(text, row[0])]).fetchone():
                    answers[text] = row[0].decode()
        return answers

    def put(self, answers: Mapping[str, str]) -> None:
        if not self._usable:
            return
        checksums = [[self._checksum(text, answer.encode())] for text, answer in answers.items()]
        with self._tolerating_faults(), closing(self._connect()) as database, database:
            database.executemany(
                f"INSERT OR REPLACE INTO {self._kind} VALUES (?, ?)", answers.items()
            )
            database.executemany("INSERT OR IGNORE INTO checksums VALUES (?)", checksums)

    def _checksum(self, text: str, answer: bytes) -> int:
        """It covers the file's name too, so that one model's file cannot pass for another's."""
        entry = b"\0".join([self.path.name.encode(), text.encode(), answer])
        return int.from_bytes(hashlib.blake2b(entry, digest_size=8).digest(), signed=True)

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        patience = 0 if self.path in _stuck else _SECONDS_FOR_LOCK
        database = sqlite3.connect(self.path, timeout=patience)
        try:
            database.execute(
                f"CREATE TABLE IF NOT EXISTS {self._kind} "
                "(caption TEXT PRIMARY KEY, answer TEXT) WITHOUT ROWID"
            )
            database.execute("CREATE TABLE IF NOT EXISTS checksums (checksum INTEGER PRIMARY KEY)")
        except BaseException:
            database.close()
            raise
        return database

    @contextmanager
    def _tolerating_faults(self) -> Iterator[None]:
        try:
            yield
        except UnicodeDecodeError:  # SQLite's message quotes the damaged bytes.
            self._start_anew("its tables cannot be read")
        except (OSError, sqlite3.DatabaseError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # The higher bits are details.
            if code in _SIGNS_OF_DAMAGE:
                self._start_anew(str(error))
                return
            if code == sqlite3.SQLITE_BUSY:
                _stuck.add(self.path)
            self._usable = False
            warn(f"Cannot use the cache {self.path} ({error}); going on without.")

    def _start_anew(self, cause: str) -> None:
        warn(f"The cache {self.path} is damaged ({cause}); starting anew.")
        with suppress(OSError):
            self.path.unlink()
