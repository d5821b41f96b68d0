"""For each category: its share of the words, its precision, and the words wrong or missed most."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from blindcap.scoring.corpus import Ints
from blindcap.scoring.inputs import Predictions
from blindcap.scoring.ngrams import run_starts, search
from blindcap.studies.bounds.result import (
    WordErrors,
)
from blindcap.text.tagging.categories import Category

_LISTED = 10


def word_errors(predictions: Predictions, categories: Sequence[Category]) -> dict[str, WordErrors]:
    """A word is wrong if none of its image's references has it, and missed if any has it and the
    prediction does not. Each counts once for an image."""
    from blindcap.scoring.bleu import clipped_credits

    predicted = predictions.words
    referenced = predictions.reference_words
    image = predictions.references.image
    words = predictions.texts.vocabulary.words()
    earned = np.zeros(len(predicted.words))
    positions, credits = next(clipped_credits(predicted, referenced, image))
    earned[positions] = credits
    # A key is one word in one image.
    predicted_keys = predicted.caption * len(words) + predicted.words
    reference_keys = image[referenced.caption] * len(words) + referenced.words
    is_wrong = earned == 0
    is_missed = ~search(np.sort(predicted_keys), reference_keys)[1]
    found = {}
    for category in categories:
        in_predictions = predictions.texts.members(category)
        in_references = predictions.references.texts.members(category)
        found[category.name] = WordErrors(
            share_of_predictions=float(in_predictions.sum() / max(len(in_predictions), 1)),
            share_of_references=float(in_references.mean()),
            precision=float(earned[in_predictions].mean()) if in_predictions.any() else None,
            wrong=_most_common(predicted_keys[in_predictions & is_wrong], words),
            missed=_most_common(reference_keys[in_references & is_missed], words),
        )
    return found


def _most_common(keys: Ints, words: list[str]) -> list[tuple[str, int]]:
    keys = np.sort(keys)
    counts = Counter((keys[run_starts(keys)] % len(words)).tolist())
    ranked = sorted(counts, key=lambda word: (-counts[word], words[word]))
    return [(words[word], counts[word]) for word in ranked[:_LISTED]]
