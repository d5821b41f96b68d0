"""Tags, translations and pictures' vectors on disk: one SQLite file for each model.

SQLite's transactions keep a killed or concurrent run from leaving half an entry, but SQLite does
not notice changed bytes, so each entry has a checksum. The cache is only ever a saving: whatever
goes wrong with it, the work is done anew.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from blindcap.support.checksums import checksum
from blindcap.support.files import cache_folder
from blindcap.support.notices import MINOR, warn

_SECONDS_FOR_LOCK = 5  # A healthy writer holds the lock for a fraction of a second.
_SIGNS_OF_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)

# The files whose lock this process has waited for in vain. It tries them without waiting again.
_stuck: set[Path] = set()


class TextCache:
    def __init__(self, kind: str, version: int, key: str) -> None:
        """The `key` changes whenever the model's answers could."""
        self.path = cache_folder(f"{kind}-v{version}") / f"{key}.sqlite"
        self._usable = True

    def get(self, texts: Iterable[str]) -> dict[str, str]:
        """The answers that are stored for these texts, and unchanged."""
        answers: dict[str, str] = {}
        if not self._usable:
            return answers
        query = "SELECT CAST(answer AS BLOB), CAST(checksum AS BLOB) FROM entries WHERE text = ?"
        with self._tolerating_faults(), self._connected() as database:
            database.execute("BEGIN")  # The file is then locked once, and not for each query.
            for text in sorted(texts):
                answer, noted = database.execute(query, [text]).fetchone() or (None, None)
                if answer is not None and noted == self._checksum(text, answer).encode():
                    answers[text] = answer.decode()
        return answers

    def put(self, answers: Mapping[str, str]) -> None:
        if not self._usable:
            return
        rows = [(t, answer, self._checksum(t, answer.encode())) for t, answer in answers.items()]
        with self._tolerating_faults(), self._connected() as database:
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)

    def _checksum(self, text: str, answer: bytes) -> str:
        """It covers the file's name too, so that one model's file cannot pass for another's."""
        return checksum(b"\0".join([self.path.name.encode(), text.encode(), answer]))

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        patience = 0 if self.path in _stuck else _SECONDS_FOR_LOCK
        with closing(sqlite3.connect(self.path, timeout=patience)) as database, database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS entries "
                "(text TEXT PRIMARY KEY, answer TEXT, checksum TEXT) WITHOUT ROWID"
            )
            yield database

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
            warn(
                "Cannot use the cache's {name} ({cause}); going on without. BLINDCAP_CACHE sets "
                "its folder.",
                MINOR,
                name=self.path.parent.name,
                cause=getattr(error, "strerror", None) or str(error),
            )

    def _start_anew(self, cause: str) -> None:
        name = self.path.parent.name
        warn(
            "The cache's {name} is damaged ({cause}); starting anew.", MINOR, name=name, cause=cause
        )
        with suppress(OSError):
            self.path.unlink()
