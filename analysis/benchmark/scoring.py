"""Scores, bounds and rewards beside pycocoevalcap, and BLEU beside bleuscore and sacrebleu."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import bleuscore
import numpy as np
import sacrebleu
from pycocoevalcap.cider.cider import Cider

import blindcap
from analysis.benchmark.timing import Setup, medians, plain, python
from blindcap.rendering.table import Table
from blindcap.text.tagging.categories import STANDARD
from blindcap.text.tagging.pipeline import find_pipeline
from blindcap.text.tokenizer import tokenized

_SYSTEM = "show_attend_tell"
_BATCH_IMAGES, _SAMPLES = 50, 5  # As in self-critical training.


class Race(NamedTuple):
    work: str
    peer: str
    peer_seconds: float
    seconds: float
    megabytes: float | None = None


class Processes:
    """Runs either side as a whole process, and keeps its last answer."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._files = setup, (setup.references, setup.system(_SYSTEM))
        self.expected: Any = None
        self.found: Any = None
        self.megabytes = 0.0

    def peer(self, work: str, *tagging: str) -> None:
        script = Path(__file__).with_name("pycoco.py")
        self.expected = json.loads(python(script, work, *self._files, *tagging).output)

    def blindcap(self, *arguments: object, keeps_cache: bool = False) -> None:
        flags = ["--references", self._files[0], "--predictions", self._files[1], "--json"]
        cache = self._setup.scratch if keeps_cache else self._setup.empty_folder()
        output, self.megabytes = python("-m", "blindcap", *arguments, *flags, cache=cache)
        self.found = json.loads(output)["systems"][_SYSTEM]

    def check_scores(self) -> None:
        """A race counts only between equal answers."""
        for key, value in self.expected.items():
            np.testing.assert_allclose(self.found[key], value, atol=1e-4)


def _scores(setup: Setup) -> Iterator[Race]:
    run, score = Processes(setup), ["score", "--resamples", 0]
    slow, accord, fast = medians(
        setup.repeats,
        lambda: run.peer("score"),
        lambda: run.blindcap(*score, "--metrics", "accord"),
        lambda: run.blindcap(*score),
    )
    run.check_scores()
    yield Race("score", "pycocoevalcap", slow, fast, run.megabytes)
    run.blindcap(*score, "--metrics", "accord")
    yield Race("accord", "the same three metrics", slow, accord, run.megabytes)

    (spice,) = medians(setup.repeats, lambda: run.blindcap(*score, "--metrics", "spice_estimate"))
    yield Race("spice_estimate", "the same three metrics", slow, spice, run.megabytes)

    def coco() -> None:
        run.blindcap(*score, "--metrics", "coco", keeps_cache=True)

    (first,), first_megabytes = medians(1, coco), run.megabytes
    slow, fast = medians(min(setup.repeats, 3), lambda: run.peer("coco"), coco)
    run.check_scores()
    yield Race("coco, with METEOR", "pycocoevalcap", slow, fast, run.megabytes)
    yield Race("coco, first run: builds the index", "pycocoevalcap", slow, first, first_megabytes)


def _bounds(setup: Setup) -> Iterator[Race]:
    run, spacy = Processes(setup), find_pipeline("en_core_web_sm").location
    tags = json.dumps({name: sorted(category.tags) for name, category in STANDARD.items()})
    bounds, peer = ["bounds", "--resamples", 0], "spaCy and pycocoevalcap"
    (slow,) = medians(min(setup.repeats, 3), lambda: run.peer("bounds", spacy, tags))
    cached = partial(run.blindcap, *bounds, "--metrics", "bleu", keeps_cache=True)
    cached()
    yield Race(
        "bounds of BLEU, tags cached", peer, slow, medians(setup.repeats, cached)[0], run.megabytes
    )
    for work, flags in {
        "bounds of BLEU": ["--metrics", "bleu"],
        "bounds of BLEU, CIDEr-D and ROUGE-L": [],
        "bounds of BLEU, with spaCy's tags": ["--metrics", "bleu", "--tagger", spacy],
    }.items():
        (fast,) = medians(setup.repeats, partial(run.blindcap, *bounds, *flags))
        yield Race(work, peer, slow, fast, run.megabytes)
    for category, sides in run.expected.items():
        for side, value in sides.items():
            np.testing.assert_allclose(
                run.found["bounds"][category][side]["bleu"], value, atol=1e-3
            )


def _in_one_process(setup: Setup) -> Iterator[Race]:
    truth, system = map(blindcap.read_captions, (setup.references, setup.system(_SYSTEM)))
    groups = [list(map(tokenized, truth[image])) for image in system]
    tokens = [tokenized(caption) for (caption,) in system.values()]

    rows = [row for row in range(_BATCH_IMAGES) for _ in range(_SAMPLES)]
    scorer, images, captions = blindcap.Scorer(truth), list(system), tokens[: len(rows)]
    batch_images = [images[row] for row in rows]
    batch = dict(enumerate(groups[row] for row in rows)), dict(enumerate([c] for c in captions))
    slow, fast = medians(
        5 * setup.repeats,
        lambda: Cider().compute_score(*batch),
        lambda: scorer.rewards(batch_images, captions),
    )
    yield Race(f"rewards for {len(rows)} captions", "pycocoevalcap's Cider", slow, fast)

    streams = list(zip(*groups, strict=True))
    rust, fast = medians(
        5 * setup.repeats,
        lambda: bleuscore.compute(groups, tokens, 4, False, "closest"),
        lambda: blindcap.corpus_bleu(tokens, groups),
    )
    (slow,) = medians(
        setup.repeats, lambda: sacrebleu.corpus_bleu(tokens, streams, tokenize="none")
    )
    yield Race("BLEU of tokenized strings", "bleuscore", rust, fast)
    yield Race("BLEU of tokenized strings", "sacrebleu", slow, fast)


def run(setup: Setup) -> Iterator[Table]:
    header = ["Work", "Peer", "Peer s", "blindcap s", "Times as fast", "MB at most"]
    table = Table("Scoring 5,000 images, intervals off", header)
    for race in (*_scores(setup), *_bounds(setup), *_in_one_process(setup)):
        seconds = plain(race.peer_seconds, 3), plain(race.seconds, 3)
        memory = "" if race.megabytes is None else plain(race.megabytes, 0)
        ratio = plain(race.peer_seconds / race.seconds, 1)
        table.rows.append([race.work, race.peer, *seconds, ratio, memory])
    yield table
