"""Controls that the paper lacks, so that the gap between system and blind can be read."""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence

import numpy as np

from blindcap.scoring.contract import Metric
from blindcap.scoring.estimate import Estimate
from blindcap.scoring.meter import Scored
from blindcap.studies.blind.result import Translated
from blindcap.studies.controls.result import ControlFindings, Controls
from blindcap.studies.controls.retrieval import Retriever
from blindcap.studies.core.inputs import Rows
from blindcap.studies.core.results import Findings, Measured, versus
from blindcap.studies.room.result import RoomFindings
from blindcap.support import progress
from blindcap.text.facts.fact import Thing
from blindcap.text.tagging.categories import Category, kept_words
from blindcap.translator.decoding.consensus import consensus
from blindcap.translator.decoding.noun_order import feeding_order

_CANDIDATES_FOR_CONSTANT = 300


def _of_system(
    rows: Rows,
    metrics: Sequence[Metric],
    scored: Scored,
    keep: Sequence[Category],
    translated: Translated | None,
    retriever: Retriever | None,
) -> Controls:
    def estimate(on: Scored, captions: list[str], are_tokens: bool = True) -> Estimate:
        measured = rows.meter.measure(on.rows, captions, are_tokens, metrics)
        return estimator.estimate(measured.statistics)

    estimator = rows.estimator
    seed = estimator.seed
    system = estimator.estimate(scored.statistics)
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
    needs_sentences = any(metric.checks_facts for metric in metrics)
    if needs_sentences:
        lists = list(map(noun_list, scored.texts.tokens, scored.texts.tags))
        scores["noun_list"] = versus(estimate(scored, lists, False), system, len(lists))
    if translated is None or len(translated.nouns) < 2:
        return Controls(scores, None)

    written = translated.blind.texts.tokens
    system, blind = estimator.estimates(
        [translated.sighted.statistics, translated.blind.statistics]
    )
    candidates = written[:: max(1, len(written) // _CANDIDATES_FOR_CONSTANT)]
    typical = consensus((caption, 0.0) for caption in candidates)
    if needs_sentences:  # Facts are found sentence by sentence, so they need the punctuation.
        typical = translated.blind.texts.text[written.index(typical)]
        written = translated.blind.texts.text
    others = [written[i] for i in derangement(len(written), seed)]
    other_image = estimate(translated.blind, others, not needs_sentences)
    constant = estimate(translated.blind, [typical] * len(written), not needs_sentences)
    scores["other_image"] = versus(other_image, system, len(written))
    scores["constant"] = versus(constant, system, len(written))
    # Captions that know nothing of the image also score above 0, so the share starts from them.
    floor = other_image.combined(constant, np.maximum)
    above_floor = (blind - floor) / (system - floor)
    gains = _gains_over(system, floor)
    return Controls(scores, above_floor.only(gains).scores if gains else None)


def noun_list(tokens: str, tags: str) -> str:
    """A sentence for each distinct noun.

    >>> noun_list("two dogs chase a ball", "CD NNS VBP DT NN")
    'There are dogs. There is a ball.'
    """
    words = zip(tokens.split(), tags.split(), strict=True)
    nouns = (Thing(word, tag.endswith("S")) for word, tag in words if tag.startswith("NN"))
    return " ".join(f"There {noun.verb} {noun.with_article}." for noun in dict.fromkeys(nouns))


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


def controls(
    rows: Rows,
    metrics: Sequence[Metric],
    keep: Sequence[Category],
    retriever: Retriever | None,
    translations: Mapping[str, Translated],
    room: RoomFindings,
) -> ControlFindings:
    # A metric that checks facts ranks long descriptions, so it is asked whatever that costs.
    metrics = [m for m in rows.meter.metrics if m in metrics or m.checks_facts]
    found = {}
    for name, scored in rows.systems.items():
        progress.step(f"Controls for {name}", 1.5)
        own = _of_system(rows, metrics, scored, keep, translations.get(name), retriever)
        people = room.systems[name].controls if name in room.systems else {}
        found[name] = Controls(own.controls | people, own.recovered_above_floor)
    return Findings(found)
