"""Sets of judgments by name, from files or from memory."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from blindcap.reading.captions import DEFAULT_LANGUAGE, Captions
from blindcap.reading.judgments import Judgments, from_records, read_judgments
from blindcap.reading.memory import as_plain, frame_records, is_table
from blindcap.reading.sources import Source, is_path_list, named_paths
from blindcap.reading.suspicious import warn_if_suspicious
from blindcap.support.errors import BlindcapError, excerpt


def load_judgment_sets(
    source: Source, references: Captions | None, language: str = DEFAULT_LANGUAGE
) -> dict[str, Judgments]:
    """`source` is a path, several, rows in memory, or a dict of any of these by name."""
    source = [source] if isinstance(source, str | os.PathLike) else source
    if is_path_list(source):
        named: Mapping[str, Any] = named_paths(source, "set", "--judgments")
    else:
        named = source if isinstance(source, Mapping) else {"judgments": source}
    sets = {str(name): _load(str(name), one, references) for name, one in named.items()}
    for found in sets.values():
        warn_if_suspicious(
            found.source, [text for row in found.rows for text in row.captions], language
        )
        distinct = {text: None for row in found.rows for text in row.references}
        warn_if_suspicious(found.source, list(distinct), language)
    return sets


def _load(name: str, source: Source, references: Captions | None) -> Judgments:
    if isinstance(source, str | os.PathLike):
        return read_judgments(os.fspath(source), references)
    if is_table(source):
        source = frame_records(source) if hasattr(source, "columns") else list(source)
    if not isinstance(source, list | tuple):
        raise BlindcapError(f"{name} is {excerpt(source)}. Give a path or a list of rows.")
    rows = {f"row {number}": row for number, row in enumerate(as_plain(source), 1)}
    return from_records(name, rows, references)
