"""How time and memory grow with the number of images, the length of captions, and the corpus."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import blindcap
from analysis.benchmark.timing import Setup, medians, plain, python
from blindcap.rendering.cells import count
from blindcap.rendering.table import Table

_HEADER = ["Work", "Size", "Seconds", "Growth in size", "Growth in time", "MB at most"]


def _write(path: Path, captions: object) -> Path:
    path.write_text(json.dumps(captions))
    return path


def _measure(table: Table, work: str, runs: dict[int, list[object]], repeats: int) -> None:
    peaks = {}

    def once(size: int) -> None:
        peaks[size] = python(*runs[size]).megabytes

    seconds = medians(repeats, *(partial(once, size) for size in runs))
    for size, taken in zip(runs, seconds, strict=True):
        growth = plain(size / min(runs), 1), plain(taken / seconds[0], 1)
        table.rows.append([work, count(size), plain(taken), *growth, plain(peaks[size], 0)])


def _scoring(setup: Setup) -> Table:
    table = Table("Scoring, whole process, intervals on", _HEADER)
    splits = [setup.file(f"coco/{split}.tsv.gz") for split in ("train", "validation", "test")]
    for name, truth, sizes in (
        ("show_and_tell", splits, (5000, 40504)),
        ("llava_long", [setup.references], (625, 5000)),
    ):
        references, predictions = (
            blindcap.read_captions(truth),
            blindcap.read_captions(setup.system(name)),
        )
        files = {}
        for size in sizes:
            images = list(predictions)[:size]
            files[size] = [
                "--references",
                _write(
                    setup.scratch / f"{name}-references-{size}.json",
                    {i: references[i] for i in images},
                ),
                "--predictions",
                _write(setup.scratch / f"{name}-{size}.json", {i: predictions[i] for i in images}),
            ]
        for command in ("score", "bounds"):
            runs = {size: ["-m", "blindcap", command, *flags] for size, flags in files.items()}
            _measure(table, f"{command}, {name}, images", runs, min(setup.repeats, 3))
    # The same 1,000 images, with ever more of LLaVA's answers joined into each prediction.
    answers, runs = [texts[0] for texts in predictions.values()], {}
    for joined in (2, 20):
        long = {
            i: " ".join(answers[n : n + joined]) for n, i in enumerate(list(predictions)[:1000])
        }
        words = sum(len(text.split()) for text in long.values()) // len(long)
        path = _write(setup.scratch / f"long-{joined}.json", long)
        runs[words] = [
            "-m",
            "blindcap",
            "score",
            "--references",
            setup.references,
            "--predictions",
            path,
        ]
    _measure(table, "score, llava_long, words a caption", runs, min(setup.repeats, 3))
    return table


def _systems(setup: Setup) -> Table:
    """Each system lacks another image, so that no two pairs share their references."""
    table = Table("Systems on slightly different images, whole process", _HEADER)
    captions = list(blindcap.read_captions(setup.system("blip2")).items())[:1000]
    files = [
        _write(
            setup.scratch / f"system-{index}.json", dict(captions[:index] + captions[index + 1 :])
        )
        for index in range(20)
    ]
    flags = ["-m", "blindcap", "score", "--references", setup.references, "--predictions"]
    _measure(table, "score, 1,000 images, systems", {n: [*flags, *files[:n]] for n in (2, 20)}, 1)
    return table


def _pairs(setup: Setup) -> Table:
    table = Table(
        "Reading and pair building, whole process",
        _HEADER,
        note="The training file's captions, repeated under new ids.",
    )
    train = setup.file("coco/train.tsv.gz")
    groups = list(blindcap.read_captions(train).values())
    reading: dict[int, list[object]] = {}
    building: dict[int, list[object]] = {}
    for size in (150_000, 500_000, 1_500_000):
        texts = islice(cycle(text for group in groups for text in group), size)
        rows = [
            {"image_id": index // 5, "id": index, "caption": t} for index, t in enumerate(texts)
        ]
        path = _write(setup.scratch / f"corpus-{size}.json", {"annotations": rows})
        reading[size] = ["-c", "import blindcap, sys; blindcap.read_captions(sys.argv[1])", path]
        building[size] = ["-c", _BUILD, path, setup.scratch / f"built-{size}"]
    _measure(table, "read COCO annotations, captions", reading, 1)
    _measure(table, "read and build pairs, captions", building, 1)
    return table


_BUILD = """
import sys
from blindcap.translator.pairs.sources import PairSettings
from datasets_scripts.noun_permutations import NounPermutations
NounPermutations(PairSettings(train=sys.argv[1:2]), cache_dir=sys.argv[2]).download_and_prepare()
"""


def run(setup: Setup) -> Iterator[Table]:
    yield _scoring(setup)
    yield _systems(setup)
    yield _pairs(setup)
