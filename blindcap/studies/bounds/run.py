"""The paper's second experiment: how far each word category can move a score.

lower: the category is masked in the predictions only, so none of its words matches.
upper: it is masked in the references too, so any of its words matches any other.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isnan

import numpy as np

from blindcap.scoring.corpus import Ints
from blindcap.scoring.inputs import Predictions
from blindcap.scoring.statistics import Prepared, Statistics
from blindcap.studies.core.audit import Audit, Scored
from blindcap.studies.core.results import Bound, Bounds, Scores
from blindcap.support.machine import in_threads
from blindcap.support.notices import warn
from blindcap.tagging.categories import Category

_MOST_IMAGES = 0.85  # Above this share, picking images out costs more than scoring all.


@dataclass(frozen=True)
class SystemBounds:
    scores: dict[str, Bounds]  # By category.
    upper: dict[str, Scored]  # By category, for comparing systems under the same mask.


def _touched_images(predictions: Predictions, category: Category, upper: bool) -> Ints:
    """The rows in which the mask hides a word."""
    texts, references = predictions.texts, predictions.references
    is_touched = np.zeros(len(references.counts), dtype=bool)
    is_touched[texts.words.caption[texts.members(category)]] = True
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
        if len(rows) > _MOST_IMAGES * len(unmasked) or unmasked.corpus_scores:
            return prepared.measure(masked, metrics)
        tables = {metric: unmasked.rows[metric].copy() for metric in metrics}
        if len(rows):
            for metric, table in prepared.measure(masked.take(rows), metrics).rows.items():
                tables[metric][rows] = table
        return Statistics(tables)

    return in_threads(measure, categories)


def category_bounds(audit: Audit, scored: Scored, categories: Sequence[Category]) -> SystemBounds:
    prepared, predictions = audit.on(scored.rows), audit.predictions(scored)
    lower, upper = (
        masked_statistics(prepared, predictions, scored.statistics, categories, up)
        for up in (False, True)
    )
    system, *estimates = audit.estimator.estimates([scored.statistics, *lower, *upper])
    ends = [Bound(estimate.scores, (estimate - system).scores) for estimate in estimates]
    scores = {c.name: Bounds(ends[i], ends[len(categories) + i]) for i, c in enumerate(categories)}
    masked = {
        category.name: replace(scored, statistics=statistics, mask=category)
        for category, statistics in zip(categories, upper, strict=True)
    }
    return SystemBounds(scores, masked)


def scores_by_category(
    audit: Audit, scored: Scored, categories: Sequence[Category]
) -> dict[str, Scores]:
    """The scores of the metrics that can count one category's words alone, as accord can."""
    prepared, predictions = audit.on(scored.rows), audit.predictions(scored)
    statistics = {}
    for category in categories:
        found = {m: prepared.counter(m).by_category(predictions, category) for m in audit.metrics}
        if rows := {metric: table for metric, table in found.items() if table is not None}:
            statistics[category.name] = Statistics(rows)
    estimates = audit.estimator.estimates(list(statistics.values()))
    counted = list({n for one in estimates for n, value in one.values.items() if not isnan(value)})
    return {n: one.only(counted).scores for n, one in zip(statistics, estimates, strict=True)}


def warn_of_empty_categories(audit: Audit, categories: Sequence[Category]) -> None:
    every = [audit.references.texts, *(scored.texts for scored in audit.scored.values())]
    for category in categories:
        if (category.words or category.phrases) and not any(
            t.members(category).any() for t in every
        ):
            warn(f"No caption has a word of the category {category.name!r}.")
