"""Parquet files and `datasets` datasets. Only the columns that are asked for are loaded."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from blindcap.reading import limits
from blindcap.reading.captions import ReadOptions
from blindcap.reading.column_names import distinct_names, first_present
from blindcap.reading.decoding import too_large
from blindcap.reading.splits import choose_splits
from blindcap.reading.table import Table, is_listed, numbered, value_at
from blindcap.support.checksums import digest
from blindcap.support.errors import BlindcapError, first_line, require

PARQUET_START = b"PAR1"
_BATCH = 4096


def _holds_pixels(kind: Any) -> bool:
    import pyarrow as pa

    while hasattr(kind, "value_type"):  # A list of pictures.
        kind = kind.value_type
    is_binary = pa.types.is_binary(kind) or pa.types.is_large_binary(kind)
    return is_binary or (pa.types.is_struct(kind) and kind.get_field_index("bytes") >= 0)


def picture_columns(schema: Any) -> list[str]:
    return [field.name for field in schema if _holds_pixels(field.type)]


def _paths(fields: Any) -> Iterator[str]:
    import pyarrow as pa

    for field in (field for field in fields if not _holds_pixels(field.type)):
        yield field.name
        kind = field.type
        while hasattr(kind, "value_type"):  # Any of Arrow's kinds of list, or a dictionary.
            kind = kind.value_type
        if pa.types.is_struct(kind):
            yield from (f"{field.name}.{path}" for path in _paths(kind))


def _table(
    source: str, schema: Any, options: ReadOptions, batches: Callable[[str, int], Iterable[Any]]
) -> Table:
    """`batches` gives one stored column in batches of a size."""

    @cache
    def read(name: str, rows: int | None) -> list[Any]:
        stored, _, path = (name, "", "") if name in schema.names else name.partition(".")
        cells, size = [], 0
        for batch in batches(stored, rows or _BATCH):
            cells += batch[stored].to_pylist()
            size += batch.nbytes
            if rows:
                break
            if size > limits.MAX_FILE_BYTES:
                raise too_large(source)
        return [value_at(cell, path) for cell in cells] if path else cells

    names = list(filter(is_listed, _paths(schema)))
    named = (*options.named_ids, *options.named_captions)
    into_lists = [path for path in named if path not in names and path.partition(".")[0] in names]
    has_pictures = bool(picture_columns(schema))
    return Table(source, [*names, *into_lists], read, numbered("row"), has_pictures=has_pictures)


@contextmanager
def reading_parquet(source: str, data: bytes | None) -> Iterator[Any]:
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


def parquet_table(source: str, data: bytes | None, options: ReadOptions) -> Table:
    """Read from `data`, or else from the path, where a file may be large for its images."""

    def batches(column: str, size: int) -> Iterator[Any]:
        with reading_parquet(source, data) as file:
            yield from file.iter_batches(batch_size=size, columns=[column])

    with reading_parquet(source, data) as file:
        return _table(source, file.schema_arrow, options, batches)


def parquet_records(source: str, data: bytes) -> list[dict[str, Any]]:
    with reading_parquet(source, data) as file:
        names = distinct_names(file.schema_arrow.names)
        return list(file.read().rename_columns(names).to_pylist())


def load_splits(name: str) -> dict[str, Any]:
    """The splits of a Hub dataset, a folder of data files, a `save_to_disk` folder, or Parquet."""
    require(f"{name} is no file, and reading it as a dataset", "datasets")
    import datasets

    saved = any(os.path.exists(os.path.join(name, f)) for f in ("dataset_dict.json", "state.json"))
    try:
        if saved:
            loaded = datasets.load_from_disk(name)
        elif os.path.isfile(name):
            loaded = datasets.Dataset.from_parquet(os.path.abspath(name))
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

    by_split = datasets.load_dataset_builder(folder).config.data_files
    paths = [path for files in by_split.values() for path in files if os.path.exists(path)]
    stamps = [(p, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for p in paths for s in [os.stat(p)]]
    folder_cache = Path(
        datasets.config.HF_DATASETS_CACHE, "blindcap", digest(folder), digest(stamps)
    )
    for outdated in set(folder_cache.parent.glob("*")) - {folder_cache}:
        shutil.rmtree(outdated, ignore_errors=True)
    return folder_cache


def chosen_splits(
    name: str, splits: Mapping[str, Any], options: ReadOptions
) -> tuple[list[Any], bool]:
    """The wanted of a dataset's splits, and whether their names chose them."""
    if not all(hasattr(split, "__len__") for split in splits.values()):
        raise BlindcapError(f"{name} is a streamed dataset. Load it without streaming=True.")
    has_column = first_present(next(iter(splits.values())).column_names, ["split"])
    # A lone split's name says nothing: `datasets` calls any unnamed data "train".
    if len(splits) == 1 and (has_column or not options.splits):
        return list(splits.values()), False
    chosen = choose_splits(name, dict.fromkeys(splits), options.splits_among(splits))
    return [splits[split] for split in chosen], True


def dataset_table(name: str, splits: Mapping[str, Any], options: ReadOptions) -> Table:
    """Of `datasets` objects, by split."""
    chosen, by_name = chosen_splits(name, splits, options)

    def batches(column: str, size: int) -> Iterator[Any]:
        for split in chosen:
            yield from split.select_columns([column]).with_format("arrow").iter(size)

    table = _table(name, chosen[0].features.arrow_schema, options, batches)
    if not by_name:
        return table
    names = [column for column in table.names if not first_present([column], ["split"])]
    return replace(table, names=names, split_chosen=True)
