"""Controls that the paper lacks, so that the gap between system and blind can be read."""

from __future__ import annotations

import logging
import random
from collections.abc import Sequence

from blindcap.categories import STANDARD, Category
from blindcap.dataset.pairs import feeding_order
from blindcap.experiments.audit import Audit
from blindcap.experiments.blind_translation import Rung
from blindcap.experiments.retrieval import Retriever
from blindcap.reading.captions import Captions
from blindcap.reading.systems import System
from blindcap.scoring.scorer import Scorer
from blindcap.text.tokenizer import tokenized

logger = logging.getLogger(__name__)


def add_controls(audit: Audit, rung: Rung | None, training: Captions | None) -> None:
    keep: Sequence[Category] = rung.keep if rung else [STANDARD["noun"]]
    retriever = Retriever(audit, training, keep) if training else None
    seed = audit.estimator.seed
    for system in audit.systems:
        nouns = audit.kept_words(system, keep)
        captions = {"bare_nouns": [" ".join(feeding_order(words, seed)) for words in nouns]}
        if rung and len(nouns) > 1:
            blind = rung.by_system[system.name].captions
            captions["other_image"] = [tokenized(blind[i]) for i in derangement(len(blind), seed)]
        if retriever:
            captions["retrieval"] = [retriever.best_caption(words) for words in nouns]
        scorer, estimate = audit.scorer(system.images), audit.estimates[system.name]
        controls = {name: audit.versus(scorer.score(c), estimate) for name, c in captions.items()}
        audit.entries[system.name]["controls"] = controls
        _add_people(audit, system)


def derangement(size: int, seed: int) -> list[int]:
    """For each index another one: a random cycle through all of them."""
    generator = random.Random(seed)
    cycle = sorted(range(size), key=lambda _: generator.random())
    following = dict(zip(cycle, cycle[1:] + cycle[:1], strict=True))
    return [following[index] for index in range(size)]


def _add_people(audit: Audit, system: System) -> None:
    """One reference against the others, and the system against those same others."""
    people, others, predictions = [], [], []
    groups = audit.references.tokens(system.images)
    for image, group, prediction in zip(system.images, groups, system.tokens, strict=True):
        if len(group) > 1:
            # By image, so that every system faces the same person.
            ordered = sorted(group)
            draw = random.Random(f"{audit.estimator.seed} {image}").random()
            people.append(ordered.pop(int(draw * len(ordered))))
            others.append(ordered)
            predictions.append(prediction)
    if single := len(groups) - len(people):
        logger.warning(
            "%s: the people control leaves out images with one reference: %d.", system.name, single
        )
    if people:
        scorer = Scorer(others)
        rescored = scorer.score(predictions)
        estimate = audit.estimator.all_scores(rescored)
        audit.entries[system.name]["controls"] |= {
            "system_on_fewer_references": audit.describe(rescored, estimate),
            "people": audit.versus(scorer.score(people), estimate),
        }
