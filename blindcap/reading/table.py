"""What every format is read into: records with named columns, none of them chosen yet.

Records may be nested. `doc.answer` is then a column like any other.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from blindcap.reading.captions import ReadOptions
from blindcap.reading.replies import is_thought

Place: TypeAlias = Callable[[int], str]  # From a row's index to words such as `line 12`.

SAMPLED_ROWS = 20
BARE = "(caption)"  # The only column of a format that names none.
_MISSING = object()
_DEEPEST_LISTED = 6


@dataclass(frozen=True)
class Table:
    """A column is loaded only when it is asked for, since others may hold pictures."""

    source: str
    names: Sequence[str]  # A list of ids has none.
    read: Callable[[str, int | None], Sequence[Any]]  # A column's cells, or so many of the first.
    place: Place
    keys: Sequence[Any] | None = None  # The image ids, where the format itself gives them.
    images: Sequence[Mapping[str, Any]] = ()  # COCO's list beside its annotations.
    split_chosen: bool = False
    has_pictures: bool = False  # Then a row needs no id to be an image's.

    def column(self, name: str) -> Sequence[Any]:
        return self.read(name, None)

    def sample(self, name: str) -> Sequence[Any]:
        return self.read(name, SAMPLED_ROWS)


def numbered(unit: str, numbers: Sequence[int] | None = None) -> Place:
    return lambda index: f"{unit} {index + 1 if numbers is None else numbers[index]}"


def of_columns(
    source: str,
    columns: Mapping[str, Sequence[Any]],
    place: Place,
    keys: Sequence[Any] | None = None,
) -> Table:
    return Table(source, list(columns), lambda name, rows: columns[name][:rows], place, keys)


def of_captions(
    source: str, captions: Sequence[Any], place: Place, keys: Sequence[Any] | None = None
) -> Table:
    """Without `keys`, the captions are known by their position."""
    return of_columns(source, {BARE: captions}, place, keys)


def of_records(
    source: str,
    records: Sequence[Any],
    options: ReadOptions,
    place: Place,
    keys: Sequence[Any] | None = None,
) -> Table:
    def read(name: str, rows: int | None) -> list[Any]:
        return [
            record[name] if type(record) is dict and name in record else value_at(record, name)
            for record in records[:rows]
        ]

    return Table(source, column_names(records, options), read, place, keys)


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


def is_listed(path: str) -> bool:
    """`sentences.raw` would pass for the usual name `sentences_raw`, and rival `sentences`."""
    return path != "sentences.raw"


def _paths(record: Any, depth: int = _DEEPEST_LISTED) -> Iterator[str]:
    if isinstance(record, list) and record:
        record = record[0]
    if isinstance(record, Mapping) and depth:
        for key, value in list(record.items())[:100]:
            yield str(key)
            yield from (f"{key}.{path}" for path in _paths(value, depth - 1))


def value_at(record: Any, path: str) -> Any:
    """The value at a dotted path, or None. In a list, a number picks an item and a name goes into
    each. The parts of a reply that hold its reasoning are passed over."""
    value = _found_at(record, path)
    return None if value is _MISSING else value


def _found_at(record: Any, path: str) -> Any:
    if isinstance(record, Mapping) and path in record:
        return record[path]
    step, _, rest = path.partition(".")
    if isinstance(record, Mapping):
        inner = record.get(step, _MISSING)
    elif isinstance(record, list) and record:
        onward = record[int(step) :] if step.isdecimal() else record
        items = [item for item in onward if not is_thought(item)]
        if not items:
            return "" if onward else _MISSING
        if not step.isdecimal():
            found = [_found_at(item, path) for item in items]
            return _MISSING if any(item is _MISSING for item in found) else found
        inner = items[0]
    else:
        return _MISSING
    return _found_at(inner, rest) if rest else inner
