"""Parquet files and `datasets` datasets. Only the id and caption columns are loaded."""

from __future__ import annotations

import os
from typing import Any

from blindcap.errors import BlindcapError, first_line
from blindcap.reading import limits
from blindcap.reading.captions import ReadOptions, Rows, numbered
from blindcap.reading.columns import Columns, choose_columns, rows_from_columns
from blindcap.reading.decoding import too_large
from blindcap.reading.splits import choose_splits


def _columns(source: str, schema: Any, options: ReadOptions) -> Columns:
    import pyarrow as pa

    def holds_pixels(kind: Any) -> bool:
        return pa.types.is_binary(kind) or (
            pa.types.is_struct(kind) and kind.get_field_index("bytes") >= 0
        )

    return choose_columns(source, [f.name for f in schema if not holds_pixels(f.type)], options)


def read_parquet(source: str, data: bytes | None, options: ReadOptions) -> Rows:
    """Read from `data`, or else from the path, where a file may be large for its images."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(source if data is None else pa.BufferReader(data))
        columns = _columns(source, file.schema_arrow, options)
        values: dict[str, list[Any]] = {name: [] for name in columns.names}
        size = 0
        for batch in file.iter_batches(batch_size=4096, columns=columns.names):
            size += batch.nbytes
            if size > limits.MAX_FILE_BYTES:
                raise too_large(source)
            for name, column in values.items():
                column += batch[name].to_pylist()
    except BlindcapError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise BlindcapError(
            f"{source} is a damaged Parquet file ({first_line(error)}). Write or fetch it again."
        ) from None
    return rows_from_columns(columns, values, numbered("row"))


def load_splits(name: str) -> dict[str, Any]:
    """The splits of a Hub dataset, a folder of data files, or a `save_to_disk` folder."""
    import datasets

    saved = any(os.path.exists(os.path.join(name, f)) for f in ("dataset_dict.json", "state.json"))
    try:
        if saved:
            loaded = datasets.load_from_disk(name)
        elif os.path.isdir(name):
            # `datasets` reads a bare name such as "json" as one of its own loaders.
            loaded = datasets.load_dataset(os.path.abspath(name))
        else:
            loaded = datasets.load_dataset(name)
    except Exception as error:  # The Hub client, the file systems and Arrow each have their own.
        kind = "a folder, but no dataset" if os.path.isdir(name) else "no file, and no Hub dataset"
        raise BlindcapError(
            f"{name} is {kind} that loads ({first_line(error)}). Check the path or name; "
            "a private dataset needs `hf auth login`."
        ) from None
    return dict(loaded) if isinstance(loaded, dict) else {"train": loaded}


def read_dataset(name: str, options: ReadOptions) -> Rows:
    splits = load_splits(name)
    columns = _columns(name, next(iter(splits.values())).data.schema, options)
    # A lone split's name says nothing: `datasets` calls any unnamed data "train".
    by_name = len(splits) > 1 or (bool(options.splits) and columns.split is None)
    chosen = choose_splits(name, dict.fromkeys(splits), options.splits) if by_name else list(splits)
    values: dict[str, list[Any]] = {column: [] for column in columns.names}
    for split in chosen:
        table = splits[split].select_columns(columns.names).with_format("arrow")[:]
        if table.nbytes > limits.MAX_FILE_BYTES:
            raise too_large(name)
        for column, cells in values.items():
            cells += table[column].to_pylist()
    rows = rows_from_columns(columns, values, numbered("row"))
    if by_name:
        rows.splits, rows.split_chosen = None, True
    return rows
