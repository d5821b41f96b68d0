"""Training a translator as a stage."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from analysis.reproduce.stages import Stages
from blindcap.support.bundled import bundled_path
from blindcap.support.errors import BlindcapError


def _train(flags: Sequence[str], folder: Path) -> None:
    script = bundled_path("train_seq2seq.py")
    command = [sys.executable, str(script), *flags, f"--output_dir={folder}"]
    if subprocess.run([*command, "--overwrite_output_dir"], stdout=sys.stderr).returncode:
        raise BlindcapError(f"Training {folder} failed, for the reason above.")


def trained(stages: Stages, name: str, files: Sequence[Path], flags: Sequence[str]) -> Path:
    """`files` are those that the flags name."""
    folder = stages.folder / "models" / name
    stages.run(folder / "blindcap.json", [*files, *flags], partial(_train, flags, folder))
    return folder
