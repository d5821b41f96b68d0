"""Scores and bounds beside pycocoevalcap, and corpus BLEU beside bleuscore and sacrebleu."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bleuscore
import numpy as np
import sacrebleu

import blindcap
from analysis.benchmark.timing import Setup, medians, plain, python
from blindcap.reading.captions import ReadOptions
from blindcap.reading.systems import load_systems
from blindcap.reporting.table import Table
from blindcap.tagging.categories import STANDARD


def run(setup: Setup) -> Iterator[Table]:
    files = setup.references, setup.system("show_attend_tell")
    outputs: dict[str, Any] = {}

    def peer(name: str, *tagging: str) -> None:
        outputs[name] = json.loads(
            python(Path(__file__).with_name("pycoco.py"), *files, *tagging).output
        )

    def ours(command: str, resamples: int = 0, cache: Path = setup.scratch) -> None:
        flags = ["--references", files[0], "--predictions", files[1], "--resamples", resamples]
        flags += ["--tagger", setup.tagger] if command == "bounds" else []
        printed = python("-m", "blindcap", command, *flags, "--json", cache=cache).output
        outputs["ours"] = json.loads(printed)["systems"]["show_attend_tell"]

    tags = json.dumps({name: sorted(category.tags) for name, category in STANDARD.items()})
    ours("bounds")
    score = medians(setup.repeats, lambda: peer("score"), lambda: ours("score"))
    slow, empty = medians(
        min(setup.repeats, 3),
        lambda: peer("bounds", setup.tagger, tags),
        lambda: ours("bounds", cache=Path(tempfile.mkdtemp(dir=setup.scratch))),
    )
    cached, resampled = medians(setup.repeats, lambda: ours("bounds"), lambda: ours("bounds", 1000))
    # A race counts only between equal answers.
    for key, value in outputs["score"].items():
        np.testing.assert_allclose(outputs["ours"][key], value, atol=1e-4)
    for category, sides in outputs["bounds"].items():
        for side, value in sides.items():
            np.testing.assert_allclose(
                outputs["ours"]["bounds"][category][side]["bleu"], value, atol=1e-3
            )

    references, (system,) = load_systems(*files, ReadOptions())
    groups, tokens = references.tokens(system.images), system.tokens
    streams = list(zip(*groups, strict=True))
    rust, own = medians(
        5 * setup.repeats,
        lambda: bleuscore.compute(groups, tokens, 4, False, "closest"),
        lambda: blindcap.corpus_bleu(tokens, groups),
    )
    (sacre,) = medians(
        setup.repeats, lambda: sacrebleu.corpus_bleu(tokens, streams, tokenize="none")
    )
    races: list[tuple[str, str, float, float]] = [
        ("score, whole process", "pycocoevalcap", score[0], score[1]),
        ("bounds, whole process, tags cached", "spaCy and pycocoevalcap", slow, cached),
        ("bounds, whole process, empty cache", "spaCy and pycocoevalcap", slow, empty),
        ("corpus BLEU from tokenized strings", "bleuscore", rust, own),
        ("corpus BLEU from tokenized strings", "sacrebleu", sacre, own),
    ]
    yield Table(
        "Scoring 5,000 images, intervals off",
        ["Work", "Peer", "Peer s", "blindcap s", "Times as fast"],
        [[work, name, plain(a, 3), plain(b, 3), plain(a / b, 1)] for work, name, a, b in races],
        f"Bounds with 1,000 resamples: {resampled:.2f} s, {resampled / cached:.2f} times as long.",
    )
