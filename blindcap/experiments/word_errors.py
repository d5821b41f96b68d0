"""For each category: its share of the words, its precision, and the words wrong or missed most."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from blindcap.categories import Category
from blindcap.experiments.audit import Audit
from blindcap.scoring.bounds import TaggedCorpus

_LISTED = 10


def add_word_errors(audit: Audit, categories: Sequence[Category]) -> None:
    """A word is wrong if none of its image's references has it, and missed if any has it and the
    prediction does not. Each counts once for an image."""
    for system in audit.systems:
        scorer = audit.scorer(system.images)
        vocabulary, predicted = scorer.vocabulary, scorer.vocabulary.encode(system.tokens)
        tags = list(chain.from_iterable(audit.reference_tags(system.images)))
        references = TaggedCorpus(scorer.references, vocabulary, tags)
        predictions = TaggedCorpus(predicted, vocabulary, audit.tags(system))
        earned = np.zeros(len(predicted.words))
        positions, credits = scorer.clipping.credits(predicted)[0]
        earned[positions] = credits
        words, base = vocabulary.words(), len(vocabulary)
        said = predicted.caption * base + predicted.words
        meant = (
            scorer.image_of_reference[scorer.references.caption] * base + scorer.references.words
        )
        wrong, missed = ~np.isin(said, meant), ~np.isin(meant, said)
        results = audit.entries[system.name]["categories"] = {}
        for category in categories:
            ours, theirs = predictions.members(category), references.members(category)
            results[category.name] = {
                "share_of_predictions": float(ours.sum() / max(len(ours), 1)),
                "share_of_references": float(theirs.mean()),
                "precision": float(earned[ours].mean()) if ours.any() else None,
                "wrong": _most_common(np.unique(said[ours & wrong]) % base, words),
                "missed": _most_common(np.unique(meant[theirs & missed]) % base, words),
            }


def _most_common(ids: Any, words: list[str]) -> list[list[Any]]:
    ranked = sorted((-count, words[word]) for word, count in Counter(ids.tolist()).items())
    return [[word, -count] for count, word in ranked[:_LISTED]]
