"""Scores with one category of words hidden, in the predictions alone or on both sides."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from blindcap.scoring.corpus import Ints
from blindcap.scoring.inputs import Predictions
from blindcap.scoring.statistics import Prepared, Statistics
from blindcap.support.machine import in_threads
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
    predictions: Predictions,
    unmasked: Statistics,
    categories: Sequence[Category],
    upper: bool,
) -> list[Statistics]:
    """One bound for each category, under every metric that has bounds. An image that a mask
    leaves alone keeps its `unmasked` row."""
    metrics = [metric for metric in prepared.metrics if metric.maskable]
    for metric in metrics:
        prepared.counter(metric)
    for category in categories:  # What the threads share is made before they start.
        predictions.texts.members(category)
        predictions.references.texts.members(category)

    def measure(category: Category) -> Statistics:
        masked = predictions.masked(category, upper)
        rows = _touched_images(predictions, category, upper)
        return prepared.measure_changed(masked, rows, unmasked, metrics)

    return in_threads(measure, categories)
