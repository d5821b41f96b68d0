"""What a metric is. Every score is a function of statistics summed over images, so intervals,
paired tests, the blind experiment and the tables need to know nothing else about it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from blindcap.results import Output
from blindcap.scoring.corpus import Floats
from blindcap.scoring.inputs import Predictions, References

if TYPE_CHECKING:
    from blindcap.tagging.categories import Category


@dataclass(frozen=True)
class MetricOptions:
    """The flags that only some metrics read."""

    brevity_penalty: bool = True
    objects: Any = None
    synonyms: str | None = None
    meteor_data: str | None = None
    accord_weights: str | None = None


class Counter(ABC):
    """A metric with its references prepared. Only `statistics` must be written."""

    @abstractmethod
    def statistics(self, predictions: Predictions) -> Floats:
        """A row for each prediction. Their images are among those prepared, and may repeat."""

    def words(self, predictions: Predictions) -> Mapping[str, Sequence[list[str] | None]]:
        """Lists of words that explain each image's score, by their key in the per-image output."""
        return {}

    def by_category(self, predictions: Predictions, category: Category) -> Floats | None:
        """Rows like those of `statistics`, over the words of one category."""
        return None

    def corpus_scores(self, predictions: Predictions) -> Mapping[str, float]:
        """The scores that are no function of sums, by name. They get no interval and no test."""
        return {}


class Metric(ABC):
    outputs: Sequence[Output]
    # It reads `words` and `reference_words` of the predictions, and so has bounds.
    maskable = False
    # Its counter answers `by_category`.
    has_categories = False
    # An image's row depends on the other images, so a subset must be prepared and counted anew.
    depends_on_set = False
    # What it adds to the signature.
    signature: Mapping[str, str] = {}

    def __init__(self, options: MetricOptions) -> None:
        self.options = options

    @abstractmethod
    def prepare(self, references: References) -> Counter:
        """Called once, for any number of systems."""

    def scores(self, sums: Floats) -> Mapping[str, Floats]:
        """Each output by name, NaN where it has no value. Leading axes of `sums` are resamples.

        Unless a metric says otherwise, its rows come from `mean_rows`.
        """
        return {o.name: ratio(sums[..., i], sums[..., -1]) for i, o in enumerate(self.outputs)}


class DirectMetric(Metric, Counter):
    """A metric that has nothing to prepare."""

    def prepare(self, references: References) -> Counter:
        return self


def mean_rows(*columns: Floats | Sequence[float]) -> Floats:
    """The rows for scores that are means over images: a column for each output, and a count."""
    return np.column_stack([*columns, np.ones(len(columns[0]))])


def ratio(numerator: Floats, denominator: Floats, otherwise: float = np.nan) -> Floats:
    has_value = denominator > 1e-9
    return np.where(has_value, numerator / np.where(has_value, denominator, 1), otherwise)
