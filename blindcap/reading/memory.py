"""Captions that are given as Python objects, and not as files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from blindcap.reading.captions import ReadOptions
from blindcap.reading.column_names import distinct_names
from blindcap.reading.formats.arrow import dataset_table
from blindcap.reading.formats.json_shapes import document_tables, list_table
from blindcap.reading.replies import is_reply
from blindcap.reading.table import Table, numbered, of_captions
from blindcap.support.errors import BlindcapError, excerpt


def is_from(value: object, package: str) -> bool:
    """By the name of its class's package, which then need not be imported or even installed."""
    return any(kind.__module__.partition(".")[0] == package for kind in type(value).__mro__)


def is_table(value: object) -> bool:
    """Whether this is a DataFrame, a `datasets` object or a pycocotools `COCO`."""
    is_frame = is_from(value, "pandas") and hasattr(value, "columns")
    is_dataset = is_from(value, "datasets") and hasattr(value, "column_names")
    return is_frame or is_dataset or hasattr(value, "imgToAnns")


def as_plain(value: Any) -> Any:
    """Arrays, tensors and columns as lists, and a Series with ids for an index as a dict."""
    if isinstance(value, str) or is_table(value):
        return value
    if is_from(value, "pandas") and type(value).__name__ == "Series":
        value = value.tolist() if _counts_rows(value.index) else _by_index(value)
    elif hasattr(value, "tolist"):
        value = value.tolist()
    elif is_from(value, "datasets"):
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


def object_tables(name: str, source: Any, options: ReadOptions) -> list[Table]:
    """`source` has been through `as_plain`. `name` stands for it in messages."""
    if hasattr(source, "imgToAnns"):
        annotations = [entry for entries in source.imgToAnns.values() for entry in entries]
        table = list_table(name, annotations, options, numbered("annotation"))
        return [replace(table, images=list(getattr(source, "imgs", {}).values()))]
    if is_from(source, "datasets"):
        splits = source if isinstance(source, Mapping) else {"train": source}
        return [dataset_table(name, splits, options)]
    if is_from(source, "pandas"):
        return [list_table(name, frame_records(source), options, numbered("row"))]
    if isinstance(source, Mapping):
        return document_tables(name, source, options)
    if not isinstance(source, Sequence):
        raise BlindcapError(
            f"{name} is {excerpt(source)}. Give a path, a dict, a list, an array, a DataFrame, "
            "a dataset or a COCO object."
        )
    if source and isinstance(source[0], Mapping):
        return [list_table(name, source, options, numbered("entry"))]
    one_each = options.role == "prediction"
    for index, entry in enumerate(source):
        if isinstance(entry, str) != one_each and not is_reply(entry):
            shape = "one string" if one_each else "a list of strings"
            raise BlindcapError(f"{name}[{index}] is {excerpt(entry)}. Give {shape} an image.")
    return [of_captions(name, source, numbered("entry"))]
