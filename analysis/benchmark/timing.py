"""Timing two things in turn, so that both meet the same state of the machine."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from blindcap.reporting.table import Number


@dataclass(frozen=True)
class Setup:
    data: Path
    scratch: Path
    tagger: str
    model: str
    repeats: int
    pairs: int

    @property
    def references(self) -> Path:
        return self.data / "coco/karpathy_test_references.json"

    def system(self, name: str) -> Path:
        return self.data / f"systems/{name}.json"


class Finished(NamedTuple):
    output: str
    megabytes: float


def python(*arguments: object, cache: Path | None = None) -> Finished:
    """Run a whole Python process; its output and its peak memory.

    Linux starts a child's peak at its parent's size, so a small process's is overstated.
    """
    environment = os.environ | ({"BLINDCAP_CACHE": str(cache)} if cache else {})
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, stdout=output, stderr=errors, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        output.seek(0)
        errors.seek(0)
        if status:
            raise SystemExit(f"{' '.join(command)} failed:\n{errors.read()}")
        return Finished(
            output.read(), usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        )


def medians(repeats: int, *works: Callable[[], object]) -> list[float]:
    """Median seconds of each work, run round by round."""
    seconds: list[list[float]] = [[] for _ in works]
    for _ in range(repeats):
        for work, taken in zip(works, seconds, strict=True):
            start = time.perf_counter()
            work()
            taken.append(time.perf_counter() - start)
    return list(map(statistics.median, seconds))


def plain(value: float, digits: int = 2) -> Number:
    return Number(value, digits=digits, scale=1)
