"""Tags on disk: one SQLite file for each tagger, keyed by the tokenized caption.

SQLite's transactions keep a killed or concurrent run from leaving half an entry. The cache is only
ever a saving: whatever goes wrong with it, the captions are tagged anew.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress

from blindcap.support.files import cache_dir
from blindcap.support.notices import warn

FORMAT_VERSION = 1
_QUERY_SIZE = 900  # Older SQLite takes at most 999 parameters.


class TagCache:
    def __init__(self, tagger_key: str) -> None:
        self.path = cache_dir() / f"tags-v{FORMAT_VERSION}" / f"{tagger_key}.sqlite"
        self._usable = True

    def get(self, captions: Sequence[str]) -> dict[str, str]:
        found: dict[str, str] = {}
        with self._tolerating_faults(), closing(self._connect()) as database:
            ordered = sorted(captions)
            for start in range(0, len(ordered), _QUERY_SIZE):
                chunk = ordered[start : start + _QUERY_SIZE]
                marks = ",".join("?" * len(chunk))
                query = f"SELECT caption, tags FROM tags WHERE caption IN ({marks})"
                found.update(database.execute(query, chunk))
        return {
            caption: tags
            for caption, tags in found.items()
            if isinstance(tags, str) and tags.count(" ") == caption.count(" ")
        }

    def put(self, tags: Mapping[str, str]) -> None:
        if self._usable:
            with self._tolerating_faults(), closing(self._connect()) as database, database:
                database.executemany("INSERT OR REPLACE INTO tags VALUES (?, ?)", tags.items())

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self.path, timeout=60)
        try:
            database.execute(
                "CREATE TABLE IF NOT EXISTS tags "
                "(caption TEXT PRIMARY KEY, tags TEXT) WITHOUT ROWID"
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
            warn(f"Cannot use the tag cache {self.path} ({error}); going on without.")
        except sqlite3.DatabaseError as error:
            warn(f"The tag cache {self.path} is damaged ({error}); starting anew.")
            with suppress(OSError):
                self.path.unlink()
