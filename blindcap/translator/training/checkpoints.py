"""A run's checkpoints: which are its own, and when one is finished."""

from __future__ import annotations

import os
import re
from pathlib import Path

from blindcap.support.checksums import is_sealed, seal
from blindcap.support.files import share_like_new_files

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
    return (checkpoint / _BEGUN_FILE).exists() or is_sealed(checkpoint)


def finish(checkpoint: Path) -> None:
    share_like_new_files(checkpoint)
    for path in filter(Path.is_file, checkpoint.iterdir()):
        with open(path, "rb+") as file:
            os.fsync(file.fileno())
    seal(checkpoint)
