"""The whole audit as a newcomer runs it: default flags and an empty cache."""

from __future__ import annotations

import time
from collections.abc import Iterator

from analysis.benchmark.timing import Setup, plain, python
from blindcap.reporting.cells import count
from blindcap.reporting.table import Table


def run(setup: Setup) -> Iterator[Table]:
    table = Table("The report, whole process", ["Systems", "Seconds", "MB at most", "Page, MB"])
    two = [setup.system("blip2"), setup.system("m2")]
    for systems in (two, sorted(setup.file("systems").iterdir())):
        folder, start = setup.empty_folder(), time.perf_counter()
        flags = ["--references", setup.references, "--output-dir", folder, "--predictions"]
        done = python("-m", "blindcap", "report", *flags, *systems, cache=setup.empty_folder())
        seconds, page = time.perf_counter() - start, (folder / "index.html").stat().st_size / 1e6
        sizes = plain(done.megabytes, 0), plain(page, 1)
        table.rows.append([count(len(systems)), plain(seconds, 1), *sizes])
    yield table
