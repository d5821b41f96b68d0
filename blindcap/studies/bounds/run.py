"""The paper's second experiment: how far each word category can move a score.

lower: the category is masked in the predictions only, so none of its words matches.
upper: it is masked in the references too, so any of its words matches any other.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import isnan

import numpy as np

from blindcap.scoring.corpus import Ints
from blindcap.scoring.estimate import Estimate
from blindcap.scoring.inputs import Predictions
from blindcap.scoring.output import Scores
from blindcap.scoring.statistics import Prepared, Statistics
from blindcap.studies.bounds.result import (
    BOUNDS,
    BY_CATEGORY,
    MASKED,
    WORD_ERRORS,
    Bound,
    Bounds,
    Masked,
)
from blindcap.studies.bounds.show import BoundsView
from blindcap.studies.bounds.word_errors import word_errors
from blindcap.studies.core.audit import Audit, Scored
from blindcap.studies.core.results import (
    Comparison,
    SystemResult,
)
from blindcap.studies.core.study import Study
from blindcap.support import progress
from blindcap.support.errors import BlindcapError, listed
from blindcap.support.machine import in_threads
from blindcap.support.notices import warn
from blindcap.text.tagging.categories import Category


@dataclass(frozen=True)
class SystemBounds:
    scores: dict[str, Bounds]  # By category.
    upper: dict[str, Scored]  # By category, for comparing systems under the same mask.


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


def category_bounds(audit: Audit, scored: Scored, categories: Sequence[Category]) -> SystemBounds:
    prepared = audit.on(scored.rows)
    predictions = audit.predictions(scored)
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
    prepared = audit.on(scored.rows)
    predictions = audit.predictions(scored)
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


class BoundsStudy(Study):
    view = BoundsView
    reserved_keys = ("bounds", "by_category", "categories", "distance")
    steps = 1

    def __init__(self, audit: Audit, earlier: Sequence[Study] = ()) -> None:
        super().__init__(audit, earlier)
        self._upper: dict[str, dict[str, Scored]] = {}
        self._compared_rows = b""
        self._estimates: dict[str, list[Estimate]] = {}
        if audit.maskable or audit.with_controls:
            return
        outputs = (output for metric in audit.metrics for output in metric.outputs)
        labels = [output.label for output in outputs if output.role == "headline"]
        finding = f"There are no bounds under {listed(labels)}. Add bleu, cider_d or rouge_l."
        if not any(metric.has_categories for metric in audit.metrics):
            raise BlindcapError(finding)
        warn(finding)

    @classmethod
    def is_wanted(cls, audit: Audit) -> bool:
        return bool(audit.categories)

    @property
    def categories(self) -> Sequence[Category]:
        return self.audit.categories

    def add_to_systems(self, entries: Mapping[str, SystemResult]) -> None:
        warn_of_empty_categories(self.audit, self.categories)
        super().add_to_systems(entries)

    def add_to_system(self, name: str, entry: SystemResult) -> None:
        audit = self.audit
        scored = audit.scored[name]
        progress.step(f"Bounds of {name}", 1)
        if by_category := scores_by_category(audit, scored, self.categories):
            BY_CATEGORY.add(entry, by_category)
        if audit.with_controls:
            WORD_ERRORS.add(entry, word_errors(audit.predictions(scored), self.categories))
        if audit.maskable:
            bounds = category_bounds(audit, scored, self.categories)
            BOUNDS.add(entry, bounds.scores)
            self._upper[name] = bounds.upper

    def add_to_pair(self, pair: Comparison, first: Scored, second: Scored) -> None:
        if not self._upper:
            return
        lead, *masked_leads = map(
            Estimate.__sub__,
            self._under_masks(pair.first, first),
            self._under_masks(pair.second, second),
        )
        by_category = zip(self._upper[pair.first], masked_leads, strict=True)
        masks = {c: Masked(masked.scores, (masked - lead).scores) for c, masked in by_category}
        MASKED.add(pair, masks)

    def _under_masks(self, name: str, plain: Scored) -> list[Estimate]:
        """A system as it is and under each mask, kept while pairs with these images follow."""
        if plain.rows.tobytes() != self._compared_rows:
            self._compared_rows = plain.rows.tobytes()
            self._estimates.clear()
        if name not in self._estimates:
            masked = [self.audit.narrow(upper, plain.rows) for upper in self._upper[name].values()]
            statistics = [scored.statistics for scored in (plain, *masked)]
            self._estimates[name] = self.audit.estimator.estimates(statistics)
        return self._estimates[name]
