"""The label of each image, for --by: from a column of the references, or from a file."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

from blindcap.reading.captions import Captions, ReadOptions
from blindcap.reading.column_names import is_id_name
from blindcap.reading.decoding import read_text
from blindcap.reading.formats.delimited import DELIMITERS, cells_of, split_lines
from blindcap.reading.formats.json_text import JsonLines, looks_like_json, parse_json
from blindcap.reading.ids import image_id, unwrapped
from blindcap.support.errors import BlindcapError, excerpt

_SHAPES = 'Give JSON such as {"42": "indoor"}, or a table with two columns: the id and the label.'


def is_column(by: Any) -> bool:
    return isinstance(by, str) and not os.path.isfile(by)


def read_labels(by: Any, references: Captions, encoding: str | None = None) -> dict[str, str]:
    """By image. `by` is the name of a column, a path, or a dict."""
    if is_column(by):
        if not references.labels:
            raise BlindcapError(
                f"--by {by} is no file, and no column of {references.source}. Name a column of the "
                f"references, or a file of labels. {_SHAPES}"
            )
        return _by_image(references.source, references.labels)
    if isinstance(by, Mapping):
        return _by_image("by", _json_entries("by", by))
    path = os.fspath(by)
    text = read_text(path, encoding)
    if looks_like_json(text):
        return _by_image(path, _json_entries(path, parse_json(path, text)))
    return _by_image(path, _table_entries(path, split_lines(text)))


def _json_entries(source: str, document: Any) -> list[tuple[object, object]]:
    if isinstance(document, Mapping):
        if all(isinstance(ids, list) and len(ids) > 1 for ids in document.values()):
            return [(image, label) for label, ids in document.items() for image in ids]
        return list(document.items())
    entries = []
    for record in document.entries if isinstance(document, JsonLines) else document:
        names = list(record) if isinstance(record, Mapping) else []
        ids = [name for name in names if is_id_name(name, ReadOptions())]
        if len(names) != 2 or len(ids) != 1:
            raise BlindcapError(f"{source}: {excerpt(record)} is no id with a label. {_SHAPES}")
        entries.append((record[ids[0]], record[names[1 - names.index(ids[0])]]))
    return entries


def _table_entries(source: str, lines: list[str]) -> list[tuple[object, object]]:
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip(",;|\t ")]
    delimiter = max(DELIMITERS, key=lambda mark: sum(mark in line for _, line in filled))
    rows = [(number, cells_of(line, delimiter)) for number, line in filled]
    if rows and len(rows[0][1]) == 3 and not rows[0][1][0].strip():  # pandas' nameless index.
        rows = [(number, cells[1:]) for number, cells in rows]
    id_place = 0
    for index, (_, cells) in enumerate(rows[:10]):
        are_id_names = [is_id_name(cell, ReadOptions()) for cell in cells]
        if len(cells) == 2 and any(are_id_names):
            id_place = are_id_names.index(True)
            rows = rows[index + 1 :]
            break
    entries: list[tuple[object, object]] = []
    for number, cells in rows:
        if len(cells) == 2:
            entries.append((cells[id_place], cells[1 - id_place]))
        elif len(cells) > 2:
            raise BlindcapError(f"{source}, line {number}: found {len(cells)} cells. {_SHAPES}")
    return entries


def _folded(label: str) -> str:
    """Labels are one if they differ only in letter case, a final period or Unicode's spelling."""
    return unicodedata.normalize("NFKC", label).strip().rstrip(".").casefold()


def _by_image(source: str, entries: Iterable[tuple[object, object]]) -> dict[str, str]:
    labels: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for raw, cell in entries:
        if isinstance(cell, list) and len(set(map(str, cell))) == 1:
            cell = cell[0]
        if isinstance(cell, list | Mapping):
            raise BlindcapError(f"{source}: image {raw} has {excerpt(cell)}. Give it one label.")
        if cell is None or cell != cell or not str(cell).strip():  # NaN is not equal to itself.
            continue
        label = spellings.setdefault(_folded(str(cell)), str(cell).strip())
        try:
            image = image_id(unwrapped(raw))
        except BlindcapError as error:
            raise BlindcapError(f"{source}: {error}") from None
        if labels.setdefault(image, label) != label:
            raise BlindcapError(
                f"{source}: image {image} has the labels {labels[image]!r} and {label!r}. "
                "Give each image one."
            )
    return labels
