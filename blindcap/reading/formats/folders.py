"""Folders: with one .txt for each image, or an imagefolder with its metadata."""

from __future__ import annotations

from pathlib import Path

from blindcap.reading.captions import ReadOptions
from blindcap.reading.decoding import decode, read_bytes
from blindcap.reading.ids import is_file_name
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


def metadata_files(folder: str) -> dict[str, str]:
    """An imagefolder's tables, by the name of their split's folder, or by "" if it has none."""
    root = Path(folder)
    found = sorted(root.glob("metadata.*")) or sorted(root.glob("*/metadata.*"))
    tables = (path for path in found if path.suffix in (".jsonl", ".csv", ".parquet"))
    return {"" if path.parent == root else path.parent.name: str(path) for path in tables}


def holds_arrow_files(folder: str) -> bool:
    """Whether it is a saved dataset. Beside pictures, such files only describe them."""
    paths = (path for pattern in ("*", "*/*") for path in Path(folder).glob(pattern))
    suffixes = {path.suffix.lower() for path in paths}
    return bool(suffixes & {".arrow", ".parquet"}) and not any(map(is_file_name, suffixes))


def folder_table(folder: str, files: list[Path], options: ReadOptions) -> Table:
    paths = [str(folder / file) for file in files]
    captions = [decode(path, read_bytes(path), options.encoding).strip() for path in paths]
    keys = [file.with_suffix("").as_posix() for file in files]
    return of_captions(folder, captions, lambda index: files[index].as_posix(), keys)
