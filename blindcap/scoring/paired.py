"""Paired tests between systems that share their images, each of which may have several runs.

Single runs get a randomization test. With several, such as with different seeds, a system's score
is their mean. Each resample then also draws how far the mean of so few runs could lie from that of
all possible runs. Drawing the runs themselves again would make that far too little for two or
three, so the distance comes from Student's t with the runs' own variance.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import TypeVar

import numpy as np

from blindcap.scoring.estimate import Estimate, Estimator, split_columns, testable
from blindcap.scoring.output import Output, Scores
from blindcap.scoring.resampling import holm, swapped_sums
from blindcap.scoring.statistics import Statistics, on_common_answers

SIGNIFICANT = 0.05  # A p-value below this makes a difference clear, in tables and in sentences.

Runs = Sequence[Statistics]  # Of the same images.
Pair = tuple[str, str]  # Two systems' names.
Key = TypeVar("Key")


@dataclass(frozen=True)
class Test:
    """First minus second."""

    __test__ = False  # For pytest.

    difference: Scores
    p_values: Scores
    adjusted_p_values: Scores = field(default_factory=Scores)

    def is_clear(self, output: Output) -> bool:
        """Allowing for the number of tests, as every verdict and every mark does."""
        return self.adjusted_p_values.values.get(output.name, 1) < SIGNIFICANT

    def favours_first(self, output: Output) -> bool:
        return self.difference.values[output.name] * output.direction >= 0


def adjusted(tests: Mapping[Key, Test]) -> dict[Key, Test]:
    """With Holm's adjustment over all these tests, for each output on its own."""
    values: dict[Key, dict[str, float]] = {key: {} for key in tests}
    for name in dict.fromkeys(name for test in tests.values() for name in test.p_values.values):
        keys = [key for key, test in tests.items() if name in test.p_values.values]
        for key, p in zip(keys, holm([tests[k].p_values.values[name] for k in keys]), strict=True):
            values[key][name] = p
    return {key: replace(tests[key], adjusted_p_values=Scores(values[key])) for key in tests}


def _mean(runs: Sequence[Estimate]) -> Estimate:
    first = runs[0]
    sampled = [name for name in first.samples if all(name in run.samples for run in runs)]
    return Estimate(
        first.outputs,
        {name: float(np.mean([run.values[name] for run in runs])) for name in first.values},
        {name: np.mean([run.samples[name] for run in runs], axis=0) for name in sampled},
    )


def variances(runs: Sequence[Estimate]) -> dict[str, float]:
    return {n: float(np.var([run.values[n] for run in runs], ddof=1)) for n in runs[0].values}


def _range(output: Output, sides: Sequence[Sequence[Estimate]]) -> tuple[float, float]:
    """Of a score, or of the difference of two. A user's metric may leave the usual range."""
    seen = np.concatenate([run.samples[output.name] for runs in sides for run in runs])
    low = 0.0 if np.nanmin(seen) >= 0 else -np.inf
    high = output.highest if np.nanmax(seen) <= output.highest + 1e-9 else np.inf
    return (low, high) if len(sides) == 1 else (low - high, high - low)


def _with_luck(estimate: Estimate, seed: int, sides: Sequence[Sequence[Estimate]]) -> Estimate:
    """Add to its resamples what luck in the runs of one or two systems could do to it."""
    several = [runs for runs in sides if len(runs) > 1]
    spreads = list(map(variances, several))
    sizes = np.array(list(map(len, several)))
    samples = dict(estimate.samples)
    for output in (output for output in estimate.outputs if output.name in samples):
        parts = np.array([spread[output.name] for spread in spreads]) / sizes
        if len(several) < len(sides):  # A single run is taken to vary as much as the other's do.
            parts *= 1 + sizes[0]
        if parts.sum() > 0:
            freedom = parts.sum() ** 2 / (parts**2 / (sizes - 1)).sum()  # As in Welch's test.
            # With the sign, exchanging two systems mirrors the resamples, and p stays as it is.
            spread = np.copysign(np.sqrt(parts.sum()), estimate.values[output.name])
            values = samples[output.name]
            luck = spread * np.random.default_rng([seed, 2]).standard_t(freedom, len(values))
            samples[output.name] = np.clip(values + luck, *_range(output, sides))
    return replace(estimate, samples=samples)


def over_runs(estimator: Estimator, runs: Runs) -> Estimate:
    estimates = estimator.estimates(runs)
    if len(runs) == 1:
        return estimates[0]
    return _with_luck(_mean(estimates), estimator.seed, [estimates])


def _swap_tests(
    tester: Estimator, systems: Mapping[str, Statistics], pairs: Sequence[Pair]
) -> dict[Pair, Scores]:
    """Two-sided: swap two systems' rows for a random half of the images. Ties count as extreme,
    so identical systems get exactly 1. Each system's halves are summed once, for all its pairs."""
    systems = dict(zip(systems, on_common_answers(list(systems.values())), strict=True))
    totals = {name: statistics.totals() for name, statistics in systems.items()}
    having = {name: testable(statistics, totals[name]) for name, statistics in systems.items()}
    tables = {(name, m): rows for name, one in systems.items() for m, rows in one.rows.items()}
    wholes = {key: rows.sum(axis=0) for key, rows in tables.items()}
    extreme: dict[Pair, Counter[str]] = {pair: Counter() for pair in pairs}
    for batch in swapped_sums(np.hstack(list(tables.values())), tester.resamples, tester.seed):
        halves = dict(zip(tables, split_columns(batch, list(tables.values())), strict=True))
        for first, second in pairs:
            for metric in systems[first].rows:
                moved = halves[second, metric] - halves[first, metric]
                one = metric.scores(wholes[first, metric] + moved)
                other = metric.scores(wholes[second, metric] - moved)
                for name in (n for n in one if n in having[first] and n in having[second]):
                    observed = abs(totals[first][name] - totals[second][name])
                    is_extreme = np.abs(one[name] - other[name]) >= observed - 1e-12
                    extreme[first, second][name] += int(np.count_nonzero(is_extreme))
    return {
        pair: Scores({name: (n + 1) / (tester.resamples + 1) for name, n in counts.items()})
        for pair, counts in extreme.items()
    }


def _test_of_runs(first: Sequence[Estimate], second: Sequence[Estimate], seed: int) -> Test:
    difference = _with_luck(_mean(first) - _mean(second), seed, [first, second])
    p_values = {}
    for name, samples in difference.samples.items():
        rarer_side = min(int((~(samples > 0)).sum()), int((~(samples < 0)).sum()))
        p_values[name] = min(1.0, (2 * rarer_side + 1) / (len(samples) + 1))
    return Test(difference.scores, Scores(p_values))


def _estimates(
    estimator: Estimator, systems: Mapping[str, Runs], pairs: Sequence[Pair]
) -> dict[str, list[Estimate]]:
    """Of each run of the systems in these pairs."""
    names = dict.fromkeys(chain.from_iterable(pairs))
    every = iter(estimator.estimates([run for name in names for run in systems[name]]))
    return {name: list(islice(every, len(systems[name]))) for name in names}


def paired_tests(
    estimator: Estimator, tester: Estimator, systems: Mapping[str, Runs], pairs: Sequence[Pair]
) -> dict[Pair, Test]:
    """All systems have the same images. `tester` may have more resamples than `estimator`."""
    tests = {}
    if single := [pair for pair in pairs if all(len(systems[name]) == 1 for name in pair)]:
        estimates = _estimates(estimator, systems, single)
        p_values = _swap_tests(tester, {name: systems[name][0] for name in estimates}, single)
        for first, second in single:
            difference = estimates[first][0] - estimates[second][0]
            tests[first, second] = Test(difference.scores, p_values[first, second])
    with_runs = [pair for pair in pairs if pair not in tests]
    estimates = _estimates(tester, systems, with_runs)
    for first, second in with_runs:
        tests[first, second] = _test_of_runs(estimates[first], estimates[second], tester.seed)
    return {pair: tests[pair] for pair in pairs}
