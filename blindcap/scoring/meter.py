"""The way to score any captions against the references of a run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from blindcap.scoring.contract import Metric
from blindcap.scoring.corpus import Ints
from blindcap.scoring.inputs import Predictions, References, Texts
from blindcap.scoring.seen import Seen
from blindcap.scoring.statistics import Prepared, Statistics
from blindcap.text.tagging.categories import Category

_KEPT_IMAGES = 2  # Prepared sets may hold so many times the run's images.
_NEARLY_ALL = 0.75


@dataclass(frozen=True, eq=False)
class Scored:
    """A caption for each of some images, and what each adds to the scores."""

    rows: Ints  # The images, as ascending rows of the run's references.
    texts: Texts
    statistics: Statistics
    mask: Category | None = None  # Hidden on both sides, as for the upper bound.
    more_runs: tuple[Scored, ...] = ()  # The fields above are those of the first.

    @property
    def runs(self) -> list[Scored]:
        return [replace(self, more_runs=()) if self.more_runs else self, *self.more_runs]

    @property
    def of_runs(self) -> list[Statistics]:
        return [self.statistics, *(run.statistics for run in self.more_runs)]

    def length_on(self, rows: Ints) -> float:
        """The mean number of words for some of its images."""
        places = np.searchsorted(self.rows, rows)
        return float(np.mean([run.texts.words.lengths[places].mean() for run in self.runs]))


def common_rows(first: Scored, second: Scored) -> Ints:
    return np.intersect1d(first.rows, second.rows, assume_unique=True)


class Meter:
    """All that it keeps is a cache: no call changes what a later one gives."""

    def __init__(self, metrics: Sequence[Metric], references: References) -> None:
        self.metrics = metrics
        self.references = references
        self._prepared: dict[bytes, Prepared] = {}
        self._seen = Seen()

    @property
    def cheap_metrics(self) -> list[Metric]:
        return [metric for metric in self.metrics if not metric.is_costly]

    @property
    def maskable(self) -> list[Metric]:
        return [metric for metric in self.metrics if metric.maskable]

    def on(self, rows: Ints) -> Prepared:
        """The metrics against these images' references. Only the latest few sets are kept, or
        memory would grow with the number of pairs of systems."""
        prepared = self._prepared.pop(rows.tobytes(), None)
        room = _KEPT_IMAGES * len(self.references.counts) - len(rows)
        while sum(len(kept.references.counts) for kept in self._prepared.values()) > room:
            del self._prepared[next(iter(self._prepared))]
        prepared = prepared or Prepared(self.metrics, self.references.take(rows))
        self._prepared[rows.tobytes()] = prepared
        return prepared

    def predictions(self, scored: Scored) -> Predictions:
        references = self.on(scored.rows).references
        return Predictions(scored.texts, references, scored.mask, masks_references=True)

    def measure(
        self,
        rows: Ints,
        captions: Sequence[str],
        are_tokens: bool = False,
        metrics: Sequence[Metric] | None = None,
    ) -> Scored:
        """A metric that runs a network is not asked again about an image's caption. Counting
        shared words is quicker than remembering them."""
        metrics = self.metrics if metrics is None else metrics
        prepared = self.on(rows)
        predictions = prepared.references.predicted(captions, are_tokens)

        def measure_new(places: Ints) -> Statistics:
            if len(places) < _NEARLY_ALL * len(rows):
                return prepared.measure(predictions.take(places), slow)
            # A metric keeps what it found out about these very captions, for their marks.
            return prepared.measure(predictions, slow).take(places)

        slow = [metric for metric in metrics if metric.is_remembered]
        found = prepared.measure(predictions, [m for m in metrics if m not in slow])
        tables = dict(found.rows)
        if slow:
            both = zip(rows.tolist(), captions, strict=True)
            keys = np.array([hash((row, caption, are_tokens)) for row, caption in both])
            tables |= self._seen.rows(slow, keys, measure_new)
        statistics = Statistics({metric: tables[metric] for metric in metrics}, found.corpus_scores)
        return Scored(rows, predictions.texts, statistics)

    def narrow(self, scored: Scored, rows: Ints) -> Scored:
        """The same captions, on those of their images that are in `rows`."""
        if len(rows) == len(scored.rows):
            return scored
        places = np.searchsorted(scored.rows, rows)
        prepared = self.on(rows)
        texts = scored.texts.take(places)
        predictions = Predictions(texts, prepared.references, scored.mask, masks_references=True)
        statistics = prepared.narrow(predictions, scored.statistics, places)
        more_runs = tuple(self.narrow(run, rows) for run in scored.more_runs)
        return replace(scored, rows=rows, texts=texts, statistics=statistics, more_runs=more_runs)
