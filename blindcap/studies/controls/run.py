"""Controls that the paper lacks, so that the gap between system and blind can be read."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from blindcap.scoring.estimate import Estimate
from blindcap.studies.blind.experiment import BlindRun
from blindcap.studies.controls.retrieval import Retriever
from blindcap.studies.core.audit import Audit, Scored, versus
from blindcap.studies.core.results import Measured, Scores
from blindcap.tagging.categories import Category, kept_words
from blindcap.translation.consensus import consensus
from blindcap.translation.noun_order import feeding_order

_CANDIDATES_FOR_CONSTANT = 300


@dataclass(frozen=True)
class Controls:
    scores: dict[str, Measured]
    recovered_above_floor: Scores | None


def controls(
    audit: Audit,
    scored: Scored,
    keep: Sequence[Category],
    run: BlindRun | None,
    retriever: Retriever | None,
) -> Controls:
    def estimate(on: Scored, captions: list[str]) -> Estimate:
        return audit.estimate(audit.measure(on.rows, captions, are_tokens=True))

    seed, system = audit.estimator.seed, audit.estimate(scored)
    nouns = [
        kept_words(*row, keep) for row in zip(scored.texts.tokens, scored.texts.tags, strict=True)
    ]
    captions = {"bare_nouns": [" ".join(feeding_order(words, seed)) for words in nouns]}
    if retriever:
        captions["retrieval"] = [retriever.best_caption(words) for words in nouns]
    scores: dict[str, Measured] = {
        name: versus(estimate(scored, texts), system, len(nouns))
        for name, texts in captions.items()
    }
    if run is None or len(run.nouns) < 2:
        return Controls(scores, None)

    written, system = run.blind.texts.tokens, audit.estimate(run.sighted)
    candidates = written[:: max(1, len(written) // _CANDIDATES_FOR_CONSTANT)]
    typical = consensus((caption, 0.0) for caption in candidates)
    other_image = estimate(run.blind, [written[i] for i in derangement(len(written), seed)])
    constant = estimate(run.blind, [typical] * len(written))
    scores["other_image"] = versus(other_image, system, len(written))
    scores["constant"] = versus(constant, system, len(written))
    # Captions that know nothing of the image also score above 0, so the share starts from them.
    floor = other_image.combined(constant, np.maximum)
    above_floor = (audit.estimate(run.blind) - floor) / (system - floor)
    gains = _gains_over(system, floor)
    return Controls(scores, above_floor.only(gains).scores if gains else None)


def _gains_over(system: Estimate, floor: Estimate) -> list[str]:
    """The outputs on which the system is above the floor; on others there is nothing to share."""
    outputs = (output for output in floor.outputs if output.higher_is_better)
    return [o.name for o in outputs if system.values[o.name] > floor.values[o.name] + 1e-9]


def derangement(size: int, seed: int) -> list[int]:
    """For each index another one: a random cycle through all of them."""
    generator = random.Random(seed)
    cycle = sorted(range(size), key=lambda _: generator.random())
    following = dict(zip(cycle, cycle[1:] + cycle[:1], strict=True))
    return [following[index] for index in range(size)]
