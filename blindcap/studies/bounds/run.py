"""The paper's second experiment: how far each word category can move a score.

lower: the category is masked in the predictions only, so none of its words matches.
upper: it is masked in the references too, so any of its words matches any other.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import isnan

from blindcap.scoring.estimate import Estimate
from blindcap.scoring.masks import masked_statistics
from blindcap.scoring.meter import Scored
from blindcap.scoring.output import Scores
from blindcap.scoring.paired import Pair
from blindcap.scoring.statistics import Statistics
from blindcap.studies.bounds.result import (
    Bound,
    Bounds,
    BoundsFindings,
    Masked,
    PairBounds,
    SystemBounds,
)
from blindcap.studies.bounds.word_errors import word_errors
from blindcap.studies.core.inputs import Rows, by_common_images
from blindcap.studies.core.overview import Overview
from blindcap.studies.core.results import Findings
from blindcap.support import progress
from blindcap.support.notices import warn
from blindcap.text.tagging.categories import Category


def _upper_bounds(rows: Rows, categories: Sequence[Category]) -> dict[str, list[Scored]]:
    """Each system under each category's mask."""
    found = {}
    for systems in rows.by_image_set():
        progress.step("Upper bounds", 0.75 * len(systems))
        prepared = rows.meter.on(next(iter(systems.values())).rows)
        plain = [(rows.meter.predictions(one), one.statistics) for one in systems.values()]
        masked = masked_statistics(prepared, plain, categories, upper=True)
        for (name, scored), upper in zip(systems.items(), masked, strict=True):
            found[name] = [
                replace(scored, statistics=statistics, mask=category)
                for category, statistics in zip(categories, upper, strict=True)
            ]
    return found


def _category_bounds(
    rows: Rows, scored: Scored, upper: Sequence[Scored], categories: Sequence[Category]
) -> dict[str, Bounds]:
    plain = [(rows.meter.predictions(scored), scored.statistics)]
    (lower,) = masked_statistics(rows.meter.on(scored.rows), plain, categories, upper=False)
    system, *estimates = rows.estimator.estimates(
        [scored.statistics, *lower, *(one.statistics for one in upper)]
    )
    ends = [Bound(estimate.scores, (estimate - system).scores) for estimate in estimates]
    return {c.name: Bounds(ends[i], ends[len(categories) + i]) for i, c in enumerate(categories)}


def _by_category(rows: Rows, scored: Scored, categories: Sequence[Category]) -> dict[str, Scores]:
    """The scores of the metrics that can count one category's words alone, as accord can."""
    prepared, predictions = rows.meter.on(scored.rows), rows.meter.predictions(scored)
    statistics = {}
    for category in categories:
        found = {
            m: prepared.counter(m).by_category(predictions, category) for m in prepared.metrics
        }
        if tables := {metric: table for metric, table in found.items() if table is not None}:
            statistics[category.name] = Statistics(tables)
    estimates = rows.estimator.estimates(list(statistics.values()))
    counted = list({n for one in estimates for n, value in one.values.items() if not isnan(value)})
    return {n: one.only(counted).scores for n, one in zip(statistics, estimates, strict=True)}


def _check_categories(rows: Rows, categories: Sequence[Category]) -> None:
    every = [rows.meter.references.texts, *(scored.texts for scored in rows.systems.values())]
    rows.tagger.check(categories, [row for texts in every for row in texts.tags])
    for category in (category for category in categories if category.words or category.phrases):
        if not any(texts.members(category).any() for texts in every):
            warn("No caption has a word of the category {name!r}.", name=category.name)


def _pairs(
    rows: Rows, pairs: Sequence[Pair], upper: Mapping[str, list[Scored]], names: Sequence[str]
) -> dict[Pair, PairBounds]:
    found = {}
    for images, group in by_common_images(rows.systems, pairs):
        estimates = {}
        for system in dict.fromkeys(name for pair in group for name in pair):
            versions = (
                rows.meter.narrow(v, images) for v in (rows.systems[system], *upper[system])
            )
            estimates[system] = rows.estimator.estimates([v.statistics for v in versions])
        for first, second in group:
            lead, *under_masks = map(Estimate.__sub__, estimates[first], estimates[second])
            masked = [Masked(masked.scores, (masked - lead).scores) for masked in under_masks]
            found[first, second] = PairBounds(dict(zip(names, masked, strict=True)))
    return found


def bounds(
    rows: Rows, overview: Overview, categories: Sequence[Category], lists_words: bool
) -> BoundsFindings:
    _check_categories(rows, categories)
    upper = _upper_bounds(rows, categories) if rows.meter.maskable else {}
    systems = {}
    for name, scored in rows.systems.items():
        progress.step(f"Bounds of {name}", 0.75)
        systems[name] = SystemBounds(
            _by_category(rows, scored, categories) or None,
            word_errors(rows.meter.predictions(scored), categories) if lists_words else None,
            _category_bounds(rows, scored, upper[name], categories) if upper else None,
        )
    single = {name for name in upper if not rows.systems[name].more_runs}
    pairs = [pair for pair in overview.comparisons if single.issuperset(pair)]
    return Findings(systems, _pairs(rows, pairs, upper, [c.name for c in categories]))
