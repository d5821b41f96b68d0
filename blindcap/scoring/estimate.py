"""Corpus scores with their bootstrap resamples, and differences between two such."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from blindcap.scoring.contract import ratio
from blindcap.scoring.corpus import Floats
from blindcap.scoring.output import Output, Scores
from blindcap.scoring.resampling import interval, resampled_sums, swapped_sums
from blindcap.scoring.statistics import Statistics, on_common_answers
from blindcap.support.errors import BlindcapError, check_range

_FEWEST_RESAMPLES = 40  # With fewer, no resample lies outside a 95% interval.
_MOST_RESAMPLES = 100_000


@dataclass(frozen=True)
class Estimate:
    """Scores by name, and the same in each resample for those that have any."""

    outputs: Sequence[Output]
    values: Mapping[str, float]
    samples: Mapping[str, Floats]

    @property
    def scores(self) -> Scores:
        return Scores(self.values, interval(self.samples))

    def only(self, names: Sequence[str]) -> Estimate:
        values = {name: self.values[name] for name in names}
        return Estimate(
            self.outputs, values, {n: s for n, s in self.samples.items() if n in values}
        )

    def combined(self, other: Estimate, operation: Callable[[Floats, Floats], Floats]) -> Estimate:
        """An operation on the scores that both have, resample by resample."""
        outputs = [o for o in self.outputs if o.name in other.values and o.role != "fact"]
        values = {
            o.name: float(operation(np.array(self.values[o.name]), np.array(other.values[o.name])))
            for o in outputs
        }
        paired = [name for name in self.samples if name in other.samples]
        return Estimate(
            outputs, values, {n: operation(self.samples[n], other.samples[n]) for n in paired}
        )

    def __sub__(self, other: Estimate) -> Estimate:
        return self.combined(other, np.subtract)

    def __truediv__(self, other: Estimate) -> Estimate:
        """The ratio; 0 where `other` scores nothing."""
        return self.combined(
            other, lambda a, b: np.where(np.isnan(a), np.nan, ratio(a * np.sign(b), abs(b), 0.0))
        )


@dataclass(frozen=True)
class Estimator:
    """Turns per-image rows into estimates."""

    resamples: int = 1000
    seed: int = 0

    def __post_init__(self) -> None:
        is_enough = isinstance(self.resamples, Integral) and (
            self.resamples == 0 or _FEWEST_RESAMPLES <= self.resamples <= _MOST_RESAMPLES
        )
        if not is_enough:
            raise BlindcapError(
                f"Cannot use {self.resamples} resamples. Give 0 for no intervals, "
                f"or {_FEWEST_RESAMPLES} to 100,000."
            )
        check_range("--seed", self.seed, 0, 2**64 - 1)

    def enough_for(self, tests: int) -> Estimator:
        """With more resamples, if no p could be below 0.05 once adjusted for so many tests."""
        if not self.resamples or 20 * tests <= self.resamples:
            return self
        return replace(self, resamples=min(40 * tests, _MOST_RESAMPLES))

    def mean_difference(self, differences: Floats) -> tuple[list[float], float]:
        """The interval of the mean of paired differences, and its two-sided p-value."""
        column = differences[:, None]
        means = resampled_sums(column, self.resamples, self.seed)[:, 0] / len(differences)
        total = differences.sum()
        halves = np.concatenate(list(swapped_sums(column, self.resamples, self.seed)))
        swapped = total - 2 * halves[:, 0]
        extreme = np.abs(swapped) >= abs(total) - 1e-9
        return interval({"mean": means})["mean"], (int(extreme.sum()) + 1) / (self.resamples + 1)

    def estimate(self, statistics: Statistics) -> Estimate:
        return self.estimates([statistics])[0]

    def estimates(self, several: Sequence[Statistics]) -> list[Estimate]:
        """For statistics of the same images, resampled in one matrix product."""
        several = on_common_answers(several)
        # One image resamples only to itself, and an interval of no width would claim certainty.
        if not several or not self.resamples or len(several[0]) < 2:
            return [Estimate(one.outputs, one.totals(), {}) for one in several]
        tables = [rows for one in several for rows in one.rows.values()]
        sums = split_columns(resampled_sums(np.hstack(tables), self.resamples, self.seed), tables)
        estimates = []
        for one in several:
            samples, totals = one.by_name(lambda _: next(sums)), one.totals()
            sampled = {name: samples[name] for name in testable(one, totals)}
            estimates.append(Estimate(one.outputs, totals, sampled))
        return estimates


def split_columns(sums: Floats, tables: Sequence[Floats]) -> Iterator[Floats]:
    """The columns of `sums` that belong to each of the tables that were stacked for it."""
    return iter(np.hsplit(sums, np.cumsum([table.shape[1] for table in tables[:-1]], dtype=int)))


def testable(statistics: Statistics, totals: Mapping[str, float]) -> list[str]:
    """The names of the scores that get an interval and a test."""
    names = (output.name for output in statistics.outputs if output.role != "fact")
    return [n for n in names if n not in statistics.corpus_scores and not np.isnan(totals[n])]
