"""The whole audit as a newcomer runs it: default flags and an empty cache, beside
release 0.2.0 from this repository's history."""

from __future__ import annotations

import compileall
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from analysis.benchmark.timing import Setup, plain, python
from blindcap.rendering.table import Table

_RELEASE = "7d4591c"


def _released_source(setup: Setup) -> Path:
    folder = setup.empty_folder()
    archive = subprocess.run(["git", "archive", _RELEASE], capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    compileall.compile_dir(folder / "blindcap", quiet=1)
    return folder


def _report(
    setup: Setup, systems: list[Path], cache: Path, source: Path | None = None
) -> tuple[float, float]:
    """Seconds and megabytes."""
    flags = ["--references", setup.references, "--output-dir", setup.empty_folder()]
    if not source:  # The release trains no translator in a system's own style.
        flags += ["--model", "blindcap", "--skip-training-images"]
    start = time.perf_counter()
    done = python(
        "-m", "blindcap", "report", *flags, "--predictions", *systems, cache=cache, folder=source
    )
    return time.perf_counter() - start, done.megabytes


def run(setup: Setup) -> Iterator[Table]:
    header = ["Systems", "0.2.0, s", "Now, s", "Times as fast", "Now, MB"]
    table, released = Table("The report, whole process", header), _released_source(setup)
    two = [setup.system("blip2"), setup.system("m2")]
    every = sorted(setup.file("systems").iterdir())
    for systems in [two, every] if setup.repeats > 1 else [two]:  # One repeat is for a quick look.
        slow, _ = _report(setup, systems, setup.empty_folder(), released)
        fast, megabytes = _report(setup, systems, cache := setup.empty_folder())
        seconds = plain(slow, 1), plain(fast, 1), plain(slow / fast, 1)
        table.rows.append([str(len(systems)), *seconds, plain(megabytes, 0)])
        if systems is two:
            fast, megabytes = _report(setup, systems, cache)
            table.rows.append(["2, cached", "", plain(fast, 1), "", plain(megabytes, 0)])
    yield table
