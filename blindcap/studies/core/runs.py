"""Systems with several runs, such as with different seeds. A system's score is their mean.

Each resample draws the images as usual, and then draws how far the mean of so few runs could lie
from that of all possible runs. Drawing the runs themselves again would make that far too little
for two or three, so the distance comes from Student's t with the runs' own variance.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from blindcap.scoring.estimate import Estimate, Estimator
from blindcap.scoring.output import Scores
from blindcap.scoring.statistics import Statistics

Runs = Sequence[Statistics]  # Of the same images.


class Tested(NamedTuple):
    """First minus second."""

    difference: Scores
    p_values: Scores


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


def _with_luck(
    estimate: Estimate, estimator: Estimator, sides: Sequence[Sequence[Estimate]], images: int
) -> Estimate:
    """Add to its resamples what luck in the runs of one or two systems could do to it."""
    several = [runs for runs in sides if len(runs) > 1]
    samples = {}
    for name, values in estimate.samples.items():
        parts = np.array([variances(runs)[name] / len(runs) for runs in several])
        freedoms = np.array([len(runs) - 1 for runs in several])
        if len(several) < len(sides):  # A single run is taken to vary as much as the other's do.
            parts *= 1 + len(several[0])
        generator = np.random.default_rng([estimator.seed, 2])
        # The bootstrap of few images is a little narrow too, and is widened to Student's t.
        widening = np.sqrt(images / generator.chisquare(images - 1, len(values)))
        centre = estimate.values[name]
        samples[name] = centre + (values - centre) * widening
        if parts.sum() > 0:
            freedom = parts.sum() ** 2 / (parts**2 / freedoms).sum()  # As in Welch's test.
            # With the sign, exchanging two systems mirrors the resamples, and p stays as it is.
            spread = np.copysign(np.sqrt(parts.sum()), centre)
            samples[name] += spread * generator.standard_t(freedom, len(values))
    return Estimate(estimate.outputs, estimate.values, samples)


def over_runs(estimator: Estimator, runs: Runs) -> Estimate:
    estimates = estimator.estimates(runs)
    if len(runs) == 1:
        return estimates[0]
    mean = _mean(estimates)
    samples = dict(_with_luck(mean, estimator, [estimates], len(runs[0])).samples)
    for name, values in samples.items():
        if all(run.samples[name].min() >= 0 for run in estimates):
            samples[name] = np.maximum(values, 0)  # Luck cannot make such a score negative.
    return Estimate(mean.outputs, mean.values, samples)


def paired_test(estimator: Estimator, tester: Estimator, first: Runs, second: Runs) -> Tested:
    """`tester` may have more resamples. Single runs get the paired randomization test."""
    if len(first) == len(second) == 1:
        of_first, of_second = estimator.estimates([first[0], second[0]])
        return Tested((of_first - of_second).scores, Scores(tester.p_values(first[0], second[0])))
    estimates = tester.estimates([*first, *second])
    sides = estimates[: len(first)], estimates[len(first) :]
    difference = _with_luck(_mean(sides[0]) - _mean(sides[1]), tester, sides, len(first[0]))
    p_values = {}
    for name, samples in difference.samples.items():
        rarer_side = min(int((~(samples > 0)).sum()), int((~(samples < 0)).sum()))
        p_values[name] = min(1.0, (2 * rarer_side + 1) / (len(samples) + 1))
    return Tested(difference.scores, Scores(p_values))
