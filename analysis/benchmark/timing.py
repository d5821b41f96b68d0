"""Timing two things in turn, so that both meet the same state of the machine."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import psutil

from blindcap.rendering.cells import Number

_SECONDS_BETWEEN_SAMPLES = 0.1


@dataclass(frozen=True)
class Setup:
    data: Path | None
    scratch: Path
    model: str
    repeats: int
    pairs: int
    pictures: int = 64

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


def _resident_bytes(launcher: psutil.Process) -> int:
    """Of all processes below the launcher. Pages that they share count once for each."""
    total = 0
    with suppress(psutil.Error):  # A process may end while it is being measured.
        for process in launcher.children(recursive=True):
            # Until it has started its own program, a child shows its parent's memory.
            if process.cmdline() != psutil.Process(process.ppid()).cmdline():
                total += process.memory_info().rss
    return total


def python(*arguments: object, cache: Path | None = None, folder: Path | None = None) -> Finished:
    """Run a whole Python process; its output, and the peak memory of it and its children together.

    Their sum is sampled. The largest one's own peak is exact, and counts if it is higher.
    """
    environment = os.environ | ({"BLINDCAP_CACHE": str(cache)} if cache else {})
    command = [sys.executable, *map(str, arguments)]
    together = 0
    with psutil.Popen(
        [sys.executable, "-S", "-c", _LAUNCHER, *command],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=environment,
        cwd=folder,
    ) as launcher:
        while True:
            try:
                output, errors = launcher.communicate(timeout=_SECONDS_BETWEEN_SAMPLES)
                break
            except subprocess.TimeoutExpired:
                together = max(together, _resident_bytes(launcher))
    if launcher.returncode:
        raise SystemExit(f"{' '.join(command)} failed:\n{errors}")
    largest = int(errors.split()[-1]) * (1 if sys.platform == "darwin" else 2**10)
    return Finished(output, max(together, largest) / 2**20)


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
