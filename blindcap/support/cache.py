"""Tags and translations on disk: one SQLite file for each model, keyed by what it was given.

SQLite's transactions keep a killed or concurrent run from leaving half an entry. The cache is only
ever a saving: whatever goes wrong with it, the work is done anew.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress

from blindcap.support.files import cache_dir
from blindcap.support.notices import warn

_QUERY_SIZE = 900  # Older SQLite takes at most 999 parameters.


class TextCache:
    def __init__(self, kind: str, version: int, key: str) -> None:
        """The `key` changes whenever the model's answers could."""
        self.path, self._kind = cache_dir() / f"{kind}-v{version}" / f"{key}.sqlite", kind
        self._usable = True

    def get(self, texts: Iterable[str]) -> dict[str, str]:
        found: dict[str, str] = {}
        with self._tolerating_faults(), closing(self._connect()) as database:
            ordered = sorted(texts)
            for start in range(0, len(ordered), _QUERY_SIZE):
                chunk = ordered[start : start + _QUERY_SIZE]
                marks = ",".join("?" * len(chunk))
                query = f"SELECT * FROM {self._kind} WHERE caption IN ({marks})"
                found.update(database.execute(query, chunk))
        return {text: answer for text, answer in found.items() if isinstance(answer, str)}

    def put(self, answers: Mapping[str, str]) -> None:
        if self._usable:
            with self._tolerating_faults(), closing(self._connect()) as database, database:
                database.executemany(
                    f"INSERT OR REPLACE INTO {self._kind} VALUES (?, ?)", answers.items()
                )

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self.path, timeout=60)
        try:
            database.execute(
                f"CREATE TABLE IF NOT EXISTS {self._kind} "
                "(caption TEXT PRIMARY KEY, answer TEXT) WITHOUT ROWID"
            )
        except sqlite3.Error:
            database.close()
            raise
        return database

    @contextmanager
    def _tolerating_faults(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:
            self._usable = False
            warn(f"Cannot use the cache {self.path} ({error}); going on without.")
        except sqlite3.DatabaseError as error:
            warn(f"The cache {self.path} is damaged ({error}); starting anew.")
            with suppress(OSError):
                self.path.unlink()
