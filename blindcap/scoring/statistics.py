"""The chosen metrics together: preparing them, and their rows for one set of captions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from blindcap.scoring.contract import Metric, PreparedMetric
from blindcap.scoring.corpus import Floats, Ints
from blindcap.scoring.inputs import Predictions, References
from blindcap.scoring.output import Output
from blindcap.scoring.registry import check_keys
from blindcap.support.machine import WORDS_FOR_THREADS, thread_pool

if TYPE_CHECKING:
    from blindcap.text.tagging.categories import Category

_MOST_IMAGES = 0.85  # Above this share, picking images out costs more than scoring all.


@dataclass(frozen=True)
class Statistics:
    """What each image adds to the scores of one set of captions."""

    rows: Mapping[Metric, Floats]
    corpus_scores: Mapping[str, float] = field(
        default_factory=dict
    )  # See `PreparedMetric.measure`.

    def __len__(self) -> int:
        return len(next(iter(self.rows.values())))

    @property
    def outputs(self) -> list[Output]:
        return [output for metric, rows in self.rows.items() for output in metric.outputs_of(rows)]

    def check_keys(self) -> None:
        """A user's class may turn out to give several scores, whose names could be taken."""
        of_each = [metric.outputs_of(rows) for metric, rows in self.rows.items()]
        check_keys([outputs for outputs in of_each if outputs[0].role != "fact"])

    def by_name(self, reduce: Callable[[Floats], Floats]) -> dict[str, Floats]:
        """Each score, from whatever sums `reduce` makes of a metric's rows."""
        scores = (metric.scores(reduce(rows)) for metric, rows in self.rows.items())
        return {name: value for of_metric in scores for name, value in of_metric.items()}

    def totals(self) -> dict[str, float]:
        summed = self.by_name(lambda rows: rows.sum(axis=0))
        return {name: float(value) for name, value in summed.items()} | dict(self.corpus_scores)

    def scored_images(self) -> dict[str, int] | None:
        """For each score that left some images out, the number that it rests on."""
        counts = {
            output.name: scored
            for metric, rows in self.rows.items()
            if 0 < (scored := int(rows.any(axis=1).sum())) < len(rows)
            for output in metric.outputs_of(rows)
        }
        return counts or None

    def take(self, places: Ints) -> Statistics:
        """Some images' rows as they are, so CIDEr-D keeps the weights of the whole set."""
        return Statistics({metric: rows[places] for metric, rows in self.rows.items()})

    def per_image(self) -> dict[str, Floats]:
        return self.by_name(lambda rows: rows)


def on_common_answers(several: Sequence[Statistics]) -> Sequence[Statistics]:
    """For statistics of the same images. Where a costly metric gave one of them no score, its row
    is zero, and that image then counts for none of them."""
    for metric in {metric for one in several for metric in one.rows if metric.is_costly}:
        having = [one.rows[metric] for one in several if metric in one.rows]
        is_answered = np.all([rows.any(axis=1) for rows in having], axis=0)
        if not is_answered.all():
            several = [
                replace(one, rows={**one.rows, metric: one.rows[metric] * is_answered[:, None]})
                if metric in one.rows
                else one
                for one in several
            ]
    return several


def _measure_side_by_side(
    counters: Mapping[Metric, PreparedMetric], aside: Sequence[Metric], predictions: Predictions
) -> dict[Metric, tuple[Floats, Mapping[str, float]]]:
    """Metrics that are safe in threads run while the others do."""
    with thread_pool() as start:
        later = {metric: start(counters[metric].measure, predictions) for metric in aside}
        found = {m: counters[m].measure(predictions) for m in counters if m not in later}
        return {m: later[m].result() if m in later else found[m] for m in counters}


class Prepared:
    """Metrics against one set of references. Each is prepared when it is first needed."""

    def __init__(self, metrics: Sequence[Metric], references: References) -> None:
        self.metrics = metrics
        self.references = references
        self._counters: dict[Metric, PreparedMetric] = {}

    def counter(self, metric: Metric) -> PreparedMetric:
        if metric not in self._counters:
            prepared = metric.prepare(self.references)
            if metric.is_costly:
                from blindcap.scoring.costly import CachedAnswers

                prepared = CachedAnswers(metric, prepared)
            self._counters[metric] = prepared
        return self._counters[metric]

    def under(self, mask: Category) -> Prepared:
        """The metrics that have bounds, prepared for references that hide this category."""
        masked = Prepared([metric for metric in self.metrics if metric.maskable], self.references)
        masked._counters = {metric: self.counter(metric).under(mask) for metric in masked.metrics}
        return masked

    def measure(
        self, predictions: Predictions, metrics: Iterable[Metric] | None = None
    ) -> Statistics:
        chosen = self.metrics if metrics is None else metrics
        counters = {metric: self.counter(metric) for metric in chosen}
        aside = [metric for metric in counters if metric.is_thread_safe]
        # Where all are safe in threads, the caller may be one of many that run them already.
        if (
            aside
            and len(aside) < len(counters)
            and len(predictions.words.words) > WORDS_FOR_THREADS
        ):
            found = _measure_side_by_side(counters, aside, predictions)
        else:
            found = {metric: counter.measure(predictions) for metric, counter in counters.items()}
        corpus_scores = {n: score for _, scores in found.values() for n, score in scores.items()}
        return Statistics({metric: rows for metric, (rows, _) in found.items()}, corpus_scores)

    def measure_changed(
        self, predictions: Predictions, changed: Ints, before: Statistics, metrics: Sequence[Metric]
    ) -> Statistics:
        """For predictions that differ from those measured `before` only in the `changed` rows."""
        if len(changed) > _MOST_IMAGES * len(before) or before.corpus_scores:
            return self.measure(predictions, metrics)
        tables = {metric: before.rows[metric].copy() for metric in metrics}
        if len(changed):
            for metric, table in self.measure(predictions.take(changed), metrics).rows.items():
                tables[metric][changed] = table
        return Statistics(tables)

    def narrow(self, predictions: Predictions, statistics: Statistics, rows: Ints) -> Statistics:
        """Some `rows` of other statistics: those of `predictions`, on the images prepared here."""
        dependent = [metric for metric in statistics.rows if metric.depends_on_set]
        anew = self.measure(predictions, dependent)
        kept = {metric: table[rows] for metric, table in statistics.rows.items()}
        return Statistics(kept | dict(anew.rows), anew.corpus_scores)
