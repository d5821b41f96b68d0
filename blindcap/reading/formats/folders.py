"""A folder with one .txt for each image, named after it."""

from __future__ import annotations

from pathlib import Path

from blindcap.reading.captions import ReadOptions
from blindcap.reading.decoding import decode, read_bytes
from blindcap.reading.table import Table, of_captions

_DATASET_SUFFIXES = {".parquet", ".arrow", ".json", ".jsonl", ".csv", ".tsv"}


def caption_files(folder: str) -> list[Path]:
    """None if the folder is rather a dataset, with a note or two among its data files."""
    inside = (path.relative_to(folder) for path in sorted(Path(folder).rglob("*")))
    files = [path for path in inside if not any(part.startswith(".") for part in path.parts)]
    texts = [path for path in files if path.suffix.lower() == ".txt"]
    stems = {path.with_suffix("") for path in texts}
    data = [p for p in files if p.suffix in _DATASET_SUFFIXES and p.with_suffix("") not in stems]
    return texts if len(texts) > 2 * len(data) else []


def folder_table(folder: str, files: list[Path], options: ReadOptions) -> Table:
    paths = [str(folder / file) for file in files]
    captions = [decode(path, read_bytes(path), options.encoding).strip() for path in paths]
    keys = [file.with_suffix("").as_posix() for file in files]
    return of_captions(folder, captions, lambda index: files[index].as_posix(), keys)
