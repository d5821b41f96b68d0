"""A run's checkpoints: which are its own, and which are whole."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path

from blindcap.support.files import share_like_new_files
from blindcap.support.staging import write_json

FORMAT_VERSION = 1
_SEAL_FILE = "whole.json"
_BEGUN_FILE = ".blindcap-checkpoint"


def checkpoints_in(folder: Path) -> list[Path]:
    """From the earliest step to the latest."""
    found = [p for p in folder.glob("checkpoint-*") if re.fullmatch(r"checkpoint-[0-9]+", p.name)]
    return sorted(found, key=lambda path: int(path.name.split("-")[1]))


def begin(checkpoint: Path) -> None:
    """Mark the folder first, so that it is known for ours even if the run is killed in saving."""
    checkpoint.mkdir(parents=True, exist_ok=True)
    (checkpoint / _BEGUN_FILE).touch()


def is_ours(checkpoint: Path) -> bool:
    return any((checkpoint / name).exists() for name in (_BEGUN_FILE, _SEAL_FILE))


def seal(checkpoint: Path) -> None:
    share_like_new_files(checkpoint)
    files = [path for path in checkpoint.iterdir() if path.is_file() and path.name != _SEAL_FILE]
    for path in files:
        with open(path, "rb+") as file:
            os.fsync(file.fileno())
    sizes = {path.name: path.stat().st_size for path in files if path.name != _BEGUN_FILE}
    write_json(checkpoint / _SEAL_FILE, {"format_version": FORMAT_VERSION, "sizes": sizes})


def is_whole(checkpoint: Path) -> bool:
    try:
        sizes = json.loads((checkpoint / _SEAL_FILE).read_text())["sizes"]
        return all((checkpoint / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError, KeyError):
        return False
