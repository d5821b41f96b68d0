"""Lists of records, whose fields may be nested: `doc.answer` is a column like any other."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from blindcap.reading.captions import ReadOptions, Rows
from blindcap.reading.columns import choose_columns, rows_from_columns
from blindcap.reading.fields import SAMPLED_ROWS, Sampler
from blindcap.support.errors import BlindcapError, excerpt

_MISSING = object()
_KEY = "(key)"
_DEEPEST_LISTED = 6


def value_at(record: Any, path: str) -> Any:
    """The value at a dotted path, or None. In a list, a number picks an item and a name goes into
    each."""
    value = _found_at(record, path)
    return None if value is _MISSING else value


def _found_at(record: Any, path: str) -> Any:
    if isinstance(record, Mapping) and path in record:
        return record[path]
    step, _, rest = path.partition(".")
    if isinstance(record, Mapping):
        inner = record.get(step, _MISSING)
    elif isinstance(record, list) and step.isdecimal():
        inner = record[int(step)] if int(step) < len(record) else _MISSING
    elif isinstance(record, list) and record:
        found = [_found_at(item, path) for item in record]
        return _MISSING if any(item is _MISSING for item in found) else found
    else:
        return _MISSING
    return _found_at(inner, rest) if rest else inner


def _paths(record: Any, depth: int = _DEEPEST_LISTED) -> Iterator[str]:
    if isinstance(record, list) and record:
        record = record[0]
    if isinstance(record, Mapping) and depth:
        for key, value in list(record.items())[:100]:
            yield str(key)
            yield from (f"{key}.{path}" for path in _paths(value, depth - 1))


def is_listed(path: str) -> bool:
    """`sentences.raw` would pass for the usual name `sentences_raw`, and rival `sentences`."""
    return path != "sentences.raw"


def column_names(records: Sequence[Any], options: ReadOptions) -> list[str]:
    """The paths in the first records, and those of the flags that lead somewhere in them."""
    sample = [record for record in records[:SAMPLED_ROWS] if isinstance(record, Mapping | list)]
    fields = [key for record in sample if isinstance(record, Mapping) for key in record]
    flagged = [
        path
        for path in (*options.named_ids, *options.named_captions)
        if any(_found_at(record, path) is not _MISSING for record in sample)
    ]
    nested = [path for record in sample for path in _paths(record) if is_listed(path)]
    return list(dict.fromkeys([*map(str, fields), *flagged, *nested]))


def sampler_of(records: Sequence[Any]) -> Sampler:
    return lambda name: [value_at(record, name) for record in records[:SAMPLED_ROWS]]


def rows_from_records(
    source: str,
    records: Sequence[Any],
    options: ReadOptions,
    place: Callable[[int], str],
    keys: Sequence[Any] | None = None,
) -> Rows:
    """The `keys` that records are stored under are their ids, in place of any field."""
    columns = choose_columns(source, column_names(records, options), options, sampler_of(records))
    values: dict[str, Sequence[Any]] = {
        name: [
            record[name] if type(record) is dict and name in record else value_at(record, name)
            for record in records
        ]
        for name in columns.names
    }
    if keys is not None:
        columns = columns._replace(image=_KEY, file_name=None)
        values[_KEY] = keys
    captions = values[columns.captions[0]]
    for name in filter(None, [columns.image, columns.split]):
        cells = enumerate(values[name])
        lacking = [index for index, cell in cells if cell is None and captions[index]]
        if name == columns.split:  # A split that is given as null is one of its own, "None".
            lacking = [index for index in lacking if name not in records[index]]
        if lacking:
            raise BlindcapError(
                f"{source}, {place(lacking[0])}: found {excerpt(records[lacking[0]])}. "
                f"Give every entry the keys {', '.join(sorted(columns.required))}."
            )
    return rows_from_columns(source, columns, values, place)
