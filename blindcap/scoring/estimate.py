"""Corpus scores with their bootstrap resamples, and differences between two such."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from blindcap.errors import BlindcapError
from blindcap.scoring.bleu import COLUMNS, bleu_from_counts
from blindcap.scoring.corpus import Floats
from blindcap.scoring.ngrams import ORDERS
from blindcap.scoring.resampling import interval, paired_p_values, resampled_sums
from blindcap.scoring.scorer import ImageScores

_FEWEST_RESAMPLES = 40  # With fewer, no resample lies outside a 95% interval.
_PLACES: dict[str, slice | int] = {
    "precisions": slice(0, ORDERS),
    "bleu": slice(ORDERS, 2 * ORDERS),
    "rouge_l": 2 * ORDERS,
    "cider_d": 2 * ORDERS + 1,
}


def by_name(values: Sequence[Any]) -> dict[str, Any]:
    """A vector of scores (P-1..4, BLEU-1..4, then maybe ROUGE-L and CIDEr-D) as a dict."""
    return {
        name: values[place]
        for name, place in _PLACES.items()
        if isinstance(place, slice) or place < len(values)
    }


@dataclass(frozen=True)
class Estimate:
    """A vector of scores, and the same vector in each resample, if there are any."""

    value: Floats
    samples: Floats | None

    def as_json(self) -> dict[str, Any]:
        result = by_name(self.value.tolist())
        if self.samples is not None:
            result["intervals"] = by_name(interval(self.samples))
        return result

    def _combined(self, other: Estimate, operation: Any) -> Estimate:
        width = min(len(self.value), len(other.value))
        value = operation(self.value[:width], other.value[:width])
        if self.samples is None or other.samples is None:
            return Estimate(value, None)
        return Estimate(value, operation(self.samples[:, :width], other.samples[:, :width]))

    def __sub__(self, other: Estimate) -> Estimate:
        return self._combined(other, np.subtract)

    def __truediv__(self, other: Estimate) -> Estimate:
        """The ratio; 0 where `other` scores nothing."""
        return self._combined(other, lambda a, b: np.where(b > 1e-9, a / np.maximum(b, 1e-9), 0.0))


@dataclass(frozen=True)
class Estimator:
    """Turns per-image rows into estimates."""

    brevity_penalty: bool = True
    resamples: int = 1000
    seed: int = 0

    def __post_init__(self) -> None:
        if self.resamples != 0 and not _FEWEST_RESAMPLES <= self.resamples <= 100_000:
            raise BlindcapError(
                f"Cannot use {self.resamples} resamples. Give 0 for no intervals, "
                f"or {_FEWEST_RESAMPLES} to 100,000."
            )
        if self.seed < 0:
            raise BlindcapError(f"The seed {self.seed} is negative. Give 0 or more.")

    @staticmethod
    def _rows(scores: ImageScores) -> Floats:
        means = [scores.rouge_l] + ([] if scores.cider_d is None else [scores.cider_d])
        return np.column_stack([scores.counts, np.column_stack(means) / len(scores.counts)])

    def _scores(self, sums: Floats) -> Floats:
        bleu = bleu_from_counts(sums, self.brevity_penalty)
        return np.concatenate([bleu.precisions, bleu.bleu, sums[..., COLUMNS:]], axis=-1)

    def _estimates(self, tables: Sequence[Floats]) -> list[Estimate]:
        values = [self._scores(table.sum(axis=0)) for table in tables]
        # One image resamples only to itself, and an interval of no width would claim certainty.
        if not self.resamples or len(tables[0]) < 2:
            return [Estimate(value, None) for value in values]
        sums = np.hsplit(resampled_sums(np.hstack(tables), self.resamples, self.seed), len(tables))
        return [Estimate(v, self._scores(s)) for v, s in zip(values, sums, strict=True)]

    def all_scores(self, scores: ImageScores) -> Estimate:
        return self._estimates([self._rows(scores)])[0]

    def bleu_only(self, counts: Sequence[Floats]) -> list[Estimate]:
        return self._estimates(counts)

    def p_values(self, first: ImageScores, second: ImageScores) -> dict[str, Any]:
        rows = self._rows(first), self._rows(second)
        return by_name(paired_p_values(*rows, self._scores, self.resamples, self.seed).tolist())
