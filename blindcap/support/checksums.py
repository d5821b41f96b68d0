"""Noticing that the bytes of a file, or of a folder in the cache, have changed."""

from __future__ import annotations

import json
import zlib
from pathlib import Path

from blindcap.support.staging import write_json

_SEAL_FILE = "checksums.json"


def file_checksum(path: Path) -> str:
    value = 0
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            value = zlib.crc32(block, value)
    return f"{path.stat().st_size}-{value:08x}"


def _checksums(folder: Path, pattern: str) -> dict[str, str]:
    paths = (path for path in folder.glob(pattern) if path.name != _SEAL_FILE)
    return {path.name: file_checksum(path) for path in paths}


def seal(folder: Path, pattern: str) -> None:
    """Note the checksums of the folder's files that match the glob pattern."""
    write_json(folder / _SEAL_FILE, _checksums(folder, pattern))


def is_sealed(folder: Path) -> bool:
    return (folder / _SEAL_FILE).exists()


def is_intact(folder: Path, pattern: str) -> bool:
    """Whether the folder was sealed, and its files that match the pattern are still the same."""
    try:
        return bool(json.loads((folder / _SEAL_FILE).read_bytes()) == _checksums(folder, pattern))
    except (OSError, ValueError):
        return False
