"""Parquet files and `datasets` datasets. Only the id and caption columns are loaded."""

from __future__ import annotations

import hashlib
import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from blindcap.reading import limits
from blindcap.reading.captions import ReadOptions, Rows, numbered
from blindcap.reading.column_names import distinct_names
from blindcap.reading.columns import Columns, choose_columns, rows_from_columns
from blindcap.reading.decoding import too_large
from blindcap.reading.fields import SAMPLED_ROWS
from blindcap.reading.records import is_listed, value_at
from blindcap.reading.splits import choose_splits
from blindcap.support.errors import BlindcapError, first_line, require


def _columns(
    source: str, schema: Any, options: ReadOptions, first_rows: Callable[[list[str]], Any]
) -> Columns:
    """`first_rows` gives a table of the first rows of some stored columns."""
    import pyarrow as pa

    def holds_pixels(kind: Any) -> bool:
        return (
            pa.types.is_binary(kind)
            or pa.types.is_large_binary(kind)
            or (pa.types.is_struct(kind) and kind.get_field_index("bytes") >= 0)
        )

    def paths(fields: Any) -> Iterator[str]:
        for field in (field for field in fields if not holds_pixels(field.type)):
            yield field.name
            kind = field.type
            while hasattr(kind, "value_type"):  # Any of Arrow's kinds of list, or a dictionary.
                kind = kind.value_type
            if pa.types.is_struct(kind):
                yield from (f"{field.name}.{path}" for path in paths(kind))

    @cache
    def sample(name: str) -> list[Any]:
        values: dict[str, list[Any]] = {name: []}
        table = first_rows(_stored_columns([name], schema))
        if table is not None:
            _extend(values, table)
        return values[name]

    names = [path for path in paths(schema) if is_listed(path)]
    return choose_columns(source, names, options, sample)


def _stored_columns(paths: Sequence[str], schema: Any) -> list[str]:
    """The columns to load: `doc.answer` is inside `doc`."""
    names = (name if name in schema.names else name.partition(".")[0] for name in paths)
    return list(dict.fromkeys(names))


def _extend(values: dict[str, list[Any]], table: Any) -> None:
    for name, cells in values.items():
        if name in table.schema.names:
            cells += table[name].to_pylist()
        else:
            column, _, path = name.partition(".")
            cells += [value_at(cell, path) for cell in table[column].to_pylist()]


@contextmanager
def _reading_parquet(source: str, data: bytes | None) -> Iterator[Any]:
    require(f"Reading the Parquet file {source}", "pyarrow")
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        yield pq.ParquetFile(source if data is None else pa.BufferReader(data))
    except BlindcapError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise BlindcapError(
            f"{source} is a damaged Parquet file ({first_line(error)}). Write or fetch it again."
        ) from None


def read_parquet(source: str, data: bytes | None, options: ReadOptions) -> Rows:
    """Read from `data`, or else from the path, where a file may be large for its images."""
    with _reading_parquet(source, data) as file:

        def first_rows(stored: list[str]) -> Any:
            return next(file.iter_batches(batch_size=SAMPLED_ROWS, columns=stored), None)

        columns = _columns(source, file.schema_arrow, options, first_rows)
        values: dict[str, list[Any]] = {name: [] for name in columns.names}
        size = 0
        stored = _stored_columns(columns.names, file.schema_arrow)
        for batch in file.iter_batches(batch_size=4096, columns=stored):
            size += batch.nbytes
            if size > limits.MAX_FILE_BYTES:
                raise too_large(source)
            _extend(values, batch)
    return rows_from_columns(source, columns, values, numbered("row"))


def parquet_records(source: str, data: bytes) -> list[dict[str, Any]]:
    with _reading_parquet(source, data) as file:
        names = distinct_names(file.schema_arrow.names)
        return list(file.read().rename_columns(names).to_pylist())


def load_splits(name: str) -> dict[str, Any]:
    """The splits of a Hub dataset, a folder of data files, or a `save_to_disk` folder."""
    require(f"{name} is no file, and reading it as a dataset", "datasets")
    import datasets

    saved = any(os.path.exists(os.path.join(name, f)) for f in ("dataset_dict.json", "state.json"))
    try:
        if saved:
            loaded = datasets.load_from_disk(name)
        elif os.path.isdir(name):
            # `datasets` reads a bare name such as "json" as one of its own loaders.
            folder = os.path.abspath(name)
            loaded = datasets.load_dataset(folder, cache_dir=str(_cache_for(folder)))
        else:
            loaded = datasets.load_dataset(name)
    except Exception as error:  # The Hub client, the file systems and Arrow each have their own.
        kind = "a folder, but no dataset" if os.path.isdir(name) else "no file, and no Hub dataset"
        raise BlindcapError(
            f"{name} is {kind} that loads ({first_line(error)}). Check the path or name; "
            "a private dataset needs `hf auth login`."
        ) from None
    return dict(loaded) if isinstance(loaded, dict) else {"train": loaded}


def _cache_for(folder: str) -> Path:
    """A cache of this folder's files as they are now. `datasets` would key its own on the folder's
    last name and its card, and so could answer with another folder's data, or with older data."""
    import datasets

    def digest(value: object) -> str:
        return hashlib.sha256(repr(value).encode()).hexdigest()[:16]

    by_split = datasets.load_dataset_builder(folder).config.data_files
    paths = [path for files in by_split.values() for path in files if os.path.exists(path)]
    stamps = [(p, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for p in paths for s in [os.stat(p)]]
    folder_cache = Path(
        datasets.config.HF_DATASETS_CACHE, "blindcap", digest(folder), digest(stamps)
    )
    for outdated in set(folder_cache.parent.glob("*")) - {folder_cache}:
        shutil.rmtree(outdated, ignore_errors=True)
    return folder_cache


def rows_from_splits(name: str, splits: Mapping[str, Any], options: ReadOptions) -> Rows:
    """The rows of `datasets` objects, by split."""
    if not all(hasattr(split, "__len__") for split in splits.values()):
        raise BlindcapError(f"{name} is a streamed dataset. Load it without streaming=True.")
    first_split = next(iter(splits.values()))
    schema = first_split.features.arrow_schema

    def first_rows(stored: list[str]) -> Any:
        return first_split.select_columns(stored).with_format("arrow")[:SAMPLED_ROWS]

    columns = _columns(name, schema, options, first_rows)
    # A lone split's name says nothing: `datasets` calls any unnamed data "train".
    by_name = len(splits) > 1 or (bool(options.splits) and columns.split is None)
    chosen = (
        choose_splits(name, dict.fromkeys(splits), options.splits_among(splits))
        if by_name
        else list(splits)
    )
    values: dict[str, list[Any]] = {column: [] for column in columns.names}
    for split in chosen:
        table = splits[split].select_columns(_stored_columns(columns.names, schema))
        table = table.with_format("arrow")[:]
        if table.nbytes > limits.MAX_FILE_BYTES:
            raise too_large(name)
        _extend(values, table)
    rows = rows_from_columns(name, columns, values, numbered("row"))
    if by_name:
        rows.splits, rows.split_chosen = None, True
    return rows
