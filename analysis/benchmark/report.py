"""The whole audit as a newcomer runs it, with an empty cache, beside release 0.4.0 from this
repository's history. Both sides use the shipped translator."""

from __future__ import annotations

import compileall
import json
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import blindcap
from analysis.benchmark.timing import Setup, plain, python
from analysis.weights.spice.data import read_rows
from blindcap.rendering.table import Table

_RELEASE = "c64e844"


class Job(NamedTuple):
    name: str
    references: Path
    systems: list[Path]


def _released_source(setup: Setup) -> Path:
    folder = setup.empty_folder()
    archive = subprocess.run(["git", "archive", _RELEASE], capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    compileall.compile_dir(folder / "blindcap", quiet=1)
    return folder


def _report(setup: Setup, job: Job, cache: Path, source: Path | None = None) -> tuple[float, float]:
    """Seconds and megabytes."""
    flags = ["--references", job.references, "--output-dir", setup.empty_folder()]
    flags += ["--metrics", "bleu", "cider_d", "rouge_l", "accord"]  # Also for long descriptions.
    flags += ["--model", "blindcap", "--skip-training-images", "--predictions", *job.systems]
    start = time.perf_counter()
    done = python("-m", "blindcap", "report", *flags, cache=cache, folder=source)
    return time.perf_counter() - start, done.megabytes


def _written(setup: Setup, name: str, captions: object) -> Path:
    path = setup.empty_folder() / f"{name}.json"
    path.write_text(json.dumps(captions))
    return path


def _descriptions(setup: Setup) -> Job:
    rows = read_rows(setup.file("descriptions/dci_8_systems.jsonl.gz"))
    systems: dict[str, dict[str, str]] = {}
    for row in rows:
        systems.setdefault(row["system"], {})[row["image_id"]] = row["candidate"]
    references = {row["image_id"]: [row["dci_reference"]] for row in rows}
    files = [_written(setup, name, captions) for name, captions in systems.items()]
    return Job("8 of DCI", _written(setup, "references", references), files)


def _many(setup: Setup, count: int) -> Job:
    """Each system is BLIP-2 on so many of 1,000 images, and M2 on the others."""
    better, worse = (blindcap.read_captions(setup.system(name)) for name in ("blip2", "m2"))
    files = []
    for index in range(count):
        mixed = {
            image: (better if place % count < index else worse)[image][0]
            for place, image in enumerate(list(better)[:1000])
        }
        files.append(_written(setup, f"system-{index}", mixed))
    return Job(f"{count} of 1,000 images", setup.references, files)


def _beside_the_release(setup: Setup) -> Table:
    header = ["Systems", "0.4.0, s", "Now, s", "Times as fast", "0.4.0, MB", "Now, MB"]
    table, released = Table("The report, whole process", header), _released_source(setup)
    two = Job("2", setup.references, [setup.system("blip2"), setup.system("m2")])
    jobs = [two]
    if setup.repeats > 1:  # One repeat is for a quick look.
        jobs += [Job("10", setup.references, sorted(setup.file("systems").iterdir()))]
    if setup.repeats > 2:
        jobs += [_descriptions(setup)]
    for job in jobs:
        slow, earlier = _report(setup, job, setup.empty_folder(), released)
        fast, megabytes = _report(setup, job, cache := setup.empty_folder())
        seconds = plain(slow, 1), plain(fast, 1), plain(slow / fast, 1)
        table.rows.append([job.name, *seconds, plain(earlier, 0), plain(megabytes, 0)])
        if job is two:
            fast, megabytes = _report(setup, job, cache)
            table.rows.append(["2, cached", "", plain(fast, 1), "", "", plain(megabytes, 0)])
    return table


def _growth(setup: Setup) -> Table:
    table = Table("The report on many systems", ["Systems", "Pairs", "Seconds", "MB"])
    for count in (10, 30):
        job = _many(setup, count)
        seconds, megabytes = _report(setup, job, setup.empty_folder())
        pairs = str(count * (count - 1) // 2)
        table.rows.append([job.name, pairs, plain(seconds, 1), plain(megabytes, 0)])
    return table


def run(setup: Setup) -> Iterator[Table]:
    yield _beside_the_release(setup)
    if setup.repeats > 2:
        yield _growth(setup)
