"""`blindcap score` on a million captions without references, as a whole process."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from itertools import cycle, islice

import blindcap
from analysis.benchmark.timing import Setup, plain, python
from blindcap.rendering.table import Table

_CAPTIONS = 1_000_000


def run(setup: Setup) -> Iterator[Table]:
    table = Table("A million captions without references", ["Words", "Seconds", "MB"])
    people = blindcap.read_captions(setup.file("coco/train.tsv.gz"))
    texts = cycle([text for texts in people.values() for text in texts])
    path = setup.empty_folder() / "million.jsonl"
    with open(path, "w", encoding="utf-8") as file:
        for image, text in enumerate(islice(texts, _CAPTIONS)):  # A number makes each one differ.
            print(json.dumps({"image_id": image, "caption": f"{text} {image // 1000}"}), file=file)
    start = time.perf_counter()
    done = python("-m", "blindcap", "score", "--json", "--predictions", path)
    words = json.loads(done.output)["systems"]["million"]["length"]
    table.rows.append([plain(n, 0) for n in (words, time.perf_counter() - start, done.megabytes)])
    yield table
