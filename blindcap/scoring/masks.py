"""Scores with one category of words hidden, in the predictions alone or on both sides."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from blindcap.scoring.corpus import Ints
from blindcap.scoring.inputs import Predictions
from blindcap.scoring.statistics import Prepared, Statistics
from blindcap.support.machine import in_threads, return_freed_memory
from blindcap.text.tagging.categories import Category


def _touched_images(predictions: Predictions, category: Category, upper: bool) -> Ints:
    """The rows in which the mask hides a word."""
    texts = predictions.texts
    references = predictions.references
    is_touched = texts.words.captions_with(texts.members(category))
    if upper:
        hidden = references.texts.members(category)
        is_touched[references.image[references.texts.words.caption[hidden]]] = True
    return np.flatnonzero(is_touched)


def masked_statistics(
    prepared: Prepared,
    systems: Sequence[tuple[Predictions, Statistics]],
    categories: Sequence[Category],
    upper: bool,
) -> list[list[Statistics]]:
    """For each system, which comes with its unmasked statistics, a bound for each category. An
    image that a mask leaves alone keeps its row, and the masked references serve all systems."""
    metrics = [metric for metric in prepared.metrics if metric.maskable]
    for metric in metrics:
        prepared.counter(metric)
    for texts in (prepared.references.texts, *(predictions.texts for predictions, _ in systems)):
        for category in categories:  # What the threads share is made before they start.
            texts.members(category)

    def measure(category: Category) -> list[Statistics]:
        against = prepared.under(category) if upper and len(systems) > 1 else prepared
        return [
            against.measure_changed(
                predictions.masked(category, upper),
                _touched_images(predictions, category, upper),
                unmasked,
                metrics,
            )
            for predictions, unmasked in systems
        ]

    return_freed_memory()
    by_category = in_threads(measure, categories)
    return_freed_memory()
    return [[bounds[place] for bounds in by_category] for place in range(len(systems))]
