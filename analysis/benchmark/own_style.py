"""`blindcap blind --model own` as a whole process, with an empty cache."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator

from analysis.benchmark.timing import Setup, plain, python
from blindcap.rendering.table import Table


def run(setup: Setup) -> Iterator[Table]:
    header = ["System", "Descriptions", "Words", "Seconds", "MB"]
    table = Table("A translator in the system's own style, whole process", header)
    val2014 = [setup.file(f"coco/{split}.tsv.gz") for split in ("train", "validation", "test")]
    jobs = {
        setup.file("long/llava-1.5_greedy.jsonl.gz"): val2014,
        setup.system("llava_long"): [setup.references],
    }
    for predictions, references in jobs.items():
        flags = ["--model", "own", "--json", "--predictions", predictions, "--references"]
        start = time.perf_counter()
        done = python("-m", "blindcap", "blind", *flags, *references, cache=setup.empty_folder())
        seconds = time.perf_counter() - start
        ((name, entry),) = json.loads(done.output)["systems"].items()
        figures = entry["images"], entry["length"], seconds, done.megabytes
        table.rows.append([name, *(plain(figure, 0) for figure in figures)])
    yield table
