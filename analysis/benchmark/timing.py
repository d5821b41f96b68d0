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

from blindcap.reporting.cells import Number


@dataclass(frozen=True)
class Setup:
    data: Path | None
    scratch: Path
    model: str
    repeats: int
    pairs: int

    def file(self, name: str) -> Path:
        if self.data is None:
            raise SystemExit("This part needs real captions. Name their folder with --data.")
        return self.data.resolve() / name

    def empty_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    @property
    def references(self) -> Path:
        return self.file("coco/karpathy_test_references.json")

    def system(self, name: str) -> Path:
        return self.file(f"systems/{name}.json")


class Finished(NamedTuple):
    output: str
    megabytes: float


# Linux starts a child's peak at its parent's size, so a small process in between starts the child.
_LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss, file=sys.stderr)
sys.exit(status != 0)
"""


def python(*arguments: object, cache: Path | None = None, folder: Path | None = None) -> Finished:
    """Run a whole Python process; its output and its own peak memory."""
    environment = os.environ | ({"BLINDCAP_CACHE": str(cache)} if cache else {})
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(
        [sys.executable, "-S", "-c", _LAUNCHER, *command],
        capture_output=True,
        text=True,
        env=environment,
        cwd=folder,
    )
    if done.returncode:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr}")
    peak = int(done.stderr.split()[-1])
    return Finished(done.stdout, peak / (2**20 if sys.platform == "darwin" else 2**10))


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
