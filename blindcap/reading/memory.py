"""Captions that are given as Python objects, and not as files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from blindcap.reading.captions import Captions, ReadOptions, Rows, numbered
from blindcap.reading.column_names import distinct_names
from blindcap.reading.formats.arrow import rows_from_splits
from blindcap.reading.formats.json_shapes import from_document, from_list
from blindcap.reading.reader import finish, merge
from blindcap.support.errors import BlindcapError, excerpt


def _is_from(value: object, package: str) -> bool:
    """By the name of its class's package, which then need not be imported or even installed."""
    return any(kind.__module__.partition(".")[0] == package for kind in type(value).__mro__)


def is_table(value: object) -> bool:
    """Whether this is a DataFrame, a `datasets` object or a pycocotools `COCO`."""
    is_frame = _is_from(value, "pandas") and hasattr(value, "columns")
    is_dataset = _is_from(value, "datasets") and hasattr(value, "column_names")
    return is_frame or is_dataset or hasattr(value, "imgToAnns")


def as_plain(value: Any) -> Any:
    """Arrays, tensors and columns as lists, and a Series with ids for an index as a dict."""
    if isinstance(value, str) or is_table(value):
        return value
    if _is_from(value, "pandas") and type(value).__name__ == "Series":
        value = value.tolist() if _counts_rows(value.index) else _by_index(value)
    elif hasattr(value, "tolist"):
        value = value.tolist()
    elif _is_from(value, "datasets"):
        value = list(value)
    if isinstance(value, Mapping):
        return {key: as_plain(item) for key, item in value.items()}
    return list(map(as_plain, value)) if isinstance(value, list | tuple) else value


def _counts_rows(index: Any) -> bool:
    """pandas also keeps evenly spaced ids as a range, but its own numbering is 0, 1, 2."""
    return type(index).__name__ == "RangeIndex" and (index.start, index.step) == (0, 1)


def _by_index(series: Any) -> list[dict[str, Any]]:
    """As records and not as a dict, since an id may be there several times."""
    return [{"image_id": image, "caption": caption} for image, caption in series.items()]


def frame_records(frame: Any) -> list[dict[str, Any]]:
    has_named_index = any(name is not None for name in frame.index.names)
    if has_named_index and not set(frame.index.names) & set(frame.columns):
        frame = frame.reset_index()
    frame = frame.set_axis(distinct_names(list(map(str, frame.columns))), axis="columns")
    records = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return list(as_plain(records))


def read_object(name: str, source: Any, options: ReadOptions) -> Captions:
    """`source` has been through `as_plain`. `name` stands for it in messages."""
    # Only a table that was loaded from a file is likely to hold lists of references as strings.
    was_loaded = _is_from(source, "pandas") or _is_from(source, "datasets")
    options = replace(options, strings_are_text=options.role == "prediction" or not was_loaded)
    if hasattr(source, "imgToAnns"):
        annotations = [entry for entries in source.imgToAnns.values() for entry in entries]
        rows = from_list(name, annotations, options, numbered("annotation"))
        images = getattr(source, "imgs", {})
        rows.file_names = [(image, facts.get("file_name")) for image, facts in images.items()]
    elif _is_from(source, "datasets"):
        splits = source if isinstance(source, Mapping) else {"train": source}
        rows = rows_from_splits(name, splits, options)
    elif _is_from(source, "pandas"):
        rows = from_list(name, frame_records(source), options, numbered("row"))
    elif isinstance(source, Mapping):
        return merge([finish(name, one, options) for one in from_document(name, source, options)])
    elif isinstance(source, Sequence) and source and isinstance(source[0], Mapping):
        rows = from_list(name, source, options, numbered("entry"))
    elif isinstance(source, Sequence):
        rows = _by_position(name, source, one_each=options.role == "prediction")
    else:
        raise BlindcapError(
            f"{name} is {excerpt(source)}. Give a path, a dict, a list, an array, a DataFrame, "
            "a dataset or a COCO object."
        )
    return finish(name, rows, options)


def _by_position(name: str, entries: Sequence[Any], one_each: bool) -> Rows:
    for index, entry in enumerate(entries):
        if isinstance(entry, str) != one_each:
            shape = "one string" if one_each else "a list of strings"
            raise BlindcapError(f"{name}[{index}] is {excerpt(entry)}. Give {shape} an image.")
    return Rows(None, entries, numbered("entry"))
