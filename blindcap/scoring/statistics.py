"""The chosen metrics together: preparing them, and their rows for one set of captions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from blindcap.results import Output, Scores
from blindcap.scoring.contract import Counter, Metric
from blindcap.scoring.corpus import Floats, Ints
from blindcap.scoring.inputs import Predictions, References


@dataclass(frozen=True)
class Statistics:
    """What each image adds to the scores of one set of captions."""

    rows: Mapping[Metric, Floats]
    corpus_scores: Mapping[str, float] = field(default_factory=dict)  # See `Counter.corpus_scores`.

    def __len__(self) -> int:
        return len(next(iter(self.rows.values())))

    @property
    def outputs(self) -> list[Output]:
        return [output for metric in self.rows for output in metric.outputs]

    def by_name(self, reduce: Callable[[Floats], Floats]) -> dict[str, Floats]:
        """Each score, from whatever sums `reduce` makes of a metric's rows."""
        scores = (metric.scores(reduce(rows)) for metric, rows in self.rows.items())
        return {name: value for of_metric in scores for name, value in of_metric.items()}

    def totals(self) -> dict[str, float]:
        summed = self.by_name(lambda rows: rows.sum(axis=0))
        return {name: float(value) for name, value in summed.items()} | dict(self.corpus_scores)

    def per_image(self) -> dict[str, Floats]:
        return self.by_name(lambda rows: rows)


class Prepared:
    """Metrics against one set of references. Each is prepared when it is first needed."""

    def __init__(self, metrics: Sequence[Metric], references: References) -> None:
        self.metrics, self.references = metrics, references
        self._counters: dict[Metric, Counter] = {}

    def counter(self, metric: Metric) -> Counter:
        if metric not in self._counters:
            self._counters[metric] = metric.prepare(self.references)
        return self._counters[metric]

    def measure(
        self, predictions: Predictions, metrics: Iterable[Metric] | None = None
    ) -> Statistics:
        rows: dict[Metric, Floats] = {}
        corpus_scores: dict[str, float] = {}
        for metric in self.metrics if metrics is None else metrics:
            rows[metric] = self.counter(metric).statistics(predictions)
            corpus_scores.update(self.counter(metric).corpus_scores(predictions))
        return Statistics(rows, corpus_scores)

    def narrow(self, predictions: Predictions, statistics: Statistics, rows: Ints) -> Statistics:
        """Some `rows` of other statistics: those of `predictions`, on the images prepared here."""
        dependent = [metric for metric in statistics.rows if metric.depends_on_set]
        anew = self.measure(predictions, dependent)
        kept = {metric: table[rows] for metric, table in statistics.rows.items()}
        return Statistics(kept | dict(anew.rows), anew.corpus_scores)


def nested(outputs: Sequence[Output], values: Mapping[str, Any]) -> Scores:
    """Values by flat name, in the shape of the results: `bleu_4` is the last of the list `bleu`."""
    scores: Scores = {}
    sizes = {output.key: (output.position or 0) + 1 for output in outputs}
    for output in (output for output in outputs if output.name in values):
        value = values[output.name]
        value = None if isinstance(value, float) and np.isnan(value) else value
        if output.position is None:
            scores[output.key] = value
        else:
            scores.setdefault(output.key, [None] * sizes[output.key])[output.position] = value
    return scores
