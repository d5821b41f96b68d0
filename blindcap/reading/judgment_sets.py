"""Sets of judgments by name, from files or from memory."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from blindcap.reading.captions import Captions
from blindcap.reading.checks import check_judged, check_references
from blindcap.reading.judgments import Judgments, from_records, read_judgments
from blindcap.reading.memory import as_plain, frame_records, is_table
from blindcap.reading.sources import Source, is_path_list, named_paths
from blindcap.support.errors import BlindcapError, excerpt


def load_judgment_sets(
    source: Source,
    references: Captions | None,
    encoding: str | None = None,
) -> dict[str, Judgments]:
    """`source` is a path, several, rows in memory, or a dict of any of these by name."""
    source = [source] if isinstance(source, str | os.PathLike) else source
    if is_path_list(source):
        named: Mapping[str, Any] = named_paths(source, "set", "--judgments")
    else:
        named = source if isinstance(source, Mapping) else {"judgments": source}
    sets = {str(name): _load(str(name), one, references, encoding) for name, one in named.items()}
    for found in sets.values():
        sides = [(row, side) for row in found.rows for side in range(len(row.captions))]
        check_references(found.source, {row.image: row.references for row in found.rows})
        check_judged(
            found.source,
            [row.captions[side] for row, side in sides],
            [row.references_of(side) for row, side in sides],
        )
    return sets


def _load(
    name: str, source: Source, references: Captions | None, encoding: str | None
) -> Judgments:
    if isinstance(source, str | os.PathLike):
        return read_judgments(os.fspath(source), references, encoding)
    if is_table(source):
        source = frame_records(source) if hasattr(source, "columns") else list(source)
    if not isinstance(source, list | tuple):
        raise BlindcapError(f"{name} is {excerpt(source)}. Give a path or a list of rows.")
    rows = {f"row {number}": row for number, row in enumerate(as_plain(source), 1)}
    return from_records(name, rows, references)
