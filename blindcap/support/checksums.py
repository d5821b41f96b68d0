"""Checksums. CRC-32 notices that stored bytes have changed, and SHA-256 names a content."""

from __future__ import annotations

import hashlib
import json
import zlib
from collections.abc import Iterable
from pathlib import Path

from blindcap.support.staging import write_json

SEAL_FILE = "whole.json"
_SEAL_VERSION = 2  # Version 1 lists only the files' sizes.


def digest(value: object) -> str:
    """A name for plain data, such as all that decides the answers in a cache."""
    return digest_of_text(repr(value))


def digest_of_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def digest_of_files(paths: Iterable[Path]) -> str:
    """A name for what these files hold, wherever they lie."""
    whole = hashlib.sha256()
    for path in sorted(paths):
        with open(path, "rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()[:32]


def checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"


def file_checksum(path: Path) -> str:
    value = 0
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            value = zlib.crc32(block, value)
    return f"{path.stat().st_size}-{value:08x}"


def seal(folder: Path) -> None:
    """Note the checksums of the folder's files, except the hidden ones."""
    paths = (path for path in folder.rglob("[!.]*") if path.is_file() and path.name != SEAL_FILE)
    checksums = {path.relative_to(folder).as_posix(): file_checksum(path) for path in paths}
    write_json(folder / SEAL_FILE, {"format_version": _SEAL_VERSION, "checksums": checksums})


def is_sealed(folder: Path) -> bool:
    return (folder / SEAL_FILE).exists()


def is_intact(folder: Path) -> bool:
    """Whether the folder was sealed, and the files that it had then are still the same."""
    try:
        noted = json.loads((folder / SEAL_FILE).read_bytes())
        if noted["format_version"] == 1:
            return all((folder / name).stat().st_size == n for name, n in noted["sizes"].items())
        return all(file_checksum(folder / name) == c for name, c in noted["checksums"].items())
    except (OSError, ValueError, KeyError, TypeError):
        return False
