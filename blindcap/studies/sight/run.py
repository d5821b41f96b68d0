"""Each captioner's bits with their intervals, and the paired test of every two."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from blindcap.scoring.corpus import Floats
from blindcap.scoring.estimate import Estimator
from blindcap.scoring.output import Scores
from blindcap.scoring.paired import Pair, Test, adjusted, paired_tests
from blindcap.scoring.statistics import Statistics
from blindcap.studies.core.results import Findings
from blindcap.studies.sight.measure import Measurement
from blindcap.studies.sight.result import (
    Amounts,
    CategoryBits,
    Difference,
    Intervals,
    PairSight,
    PositionBits,
    Sight,
    SightFindings,
    SystemSight,
)
from blindcap.studies.sight.sums import POSITIONS, WHOLE, Sums, images_with, name_of

VERSION = 1  # For the signature.

_MAIN = ("bits", "beyond_objects")
_FEWEST_IMAGES = 5  # Of those that have words of a category, or at a position.

Labels = Mapping[str, str]


def _value(scores: Scores, amount: str, part: int = WHOLE) -> float | None:
    value = scores.values[name_of(amount, part)]
    return None if math.isnan(value) else value


def _intervals(scores: Scores, amounts: Sequence[str], part: int = WHOLE) -> Intervals:
    found = {amount: scores.intervals.get(name_of(amount, part)) for amount in amounts}
    return {amount: ends for amount, ends in found.items() if ends and np.isfinite(ends).all()}


def _amounts(scores: Scores, images: int) -> Amounts:
    bits, beyond = scores.values["bits"], _value(scores, "beyond_objects")
    return Amounts(images, bits, beyond, _intervals(scores, _MAIN))


def _category(scores: Scores, rows: Floats, part: int) -> CategoryBits:
    has_shares = scores.intervals.get("bits", [scores.values["bits"]])[0] > 0
    # A word of one image alone would be the same in every resample, and look certain.
    counts = zip(_MAIN, images_with(rows, part), strict=True)
    of_words = [f"{amount}_per_word" for amount, images in counts if images >= _FEWEST_IMAGES]
    return CategoryBits(
        words=scores.values[name_of("words", part)],
        bits=scores.values[name_of("bits", part)],
        bits_per_word=_value(scores, "bits_per_word", part),
        share=_value(scores, "share", part) if has_shares else None,
        beyond_objects=_value(scores, "beyond_objects", part),
        beyond_objects_per_word=_value(scores, "beyond_objects_per_word", part),
        intervals=_intervals(scores, [*_MAIN, *of_words, *["share"] * has_shares], part),
    )


def _positions(scores: Scores, one: Measurement) -> list[PositionBits]:
    found = []
    for part, (first, last) in enumerate(POSITIONS, 1 + len(one.task.setting.categories)):
        if images_with(one.rows, part)[0] >= min(_FEWEST_IMAGES, len(one.rows)):
            bits = scores.values[name_of("bits_per_word", part)]
            found.append(
                PositionBits(first, last, bits, _intervals(scores, ["bits_per_word"], part))
            )
    return found


def _statistics(sums: Sums, one: Measurement, images: Sequence[str]) -> Statistics:
    row_of = {image: row for row, image in enumerate(one.per_image)}
    return Statistics({sums: one.rows[[row_of[image] for image in images]]})


def _by_label(images: Sequence[str], labels: Labels) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for image in filter(labels.get, images):
        groups.setdefault(labels[image], []).append(image)
    return dict(sorted(groups.items()))


def _sight(one: Measurement, sums: Sums, estimator: Estimator, labels: Labels) -> Sight:
    def scores_on(images: Sequence[str]) -> Scores:
        return estimator.estimate(_statistics(sums, one, images)).scores

    images = list(one.per_image)
    scores, categories = scores_on(images), one.task.setting.categories
    groups = _by_label(images, labels)
    return Sight(
        **vars(_amounts(scores, len(images))),
        read=one.task.whose,
        twins=one.task.twins,
        by_category={
            c.name: _category(scores, one.rows, part) for part, c in enumerate(categories, 1)
        },
        by_position=_positions(scores, one),
        captioner=one.captioner,
        groups={label: _amounts(scores_on(own), len(own)) for label, own in groups.items()} or None,
    )


def _difference(test: Test, images: int) -> Difference:
    def main(scores: Scores) -> dict[str, float]:
        return {name: scores.values[name] for name in _MAIN if name in test.p_values.values}

    return Difference(
        images,
        main(test.difference),
        _intervals(test.difference, _MAIN),
        main(test.p_values),
        main(test.adjusted_p_values),
    )


def _differences(
    found: Mapping[str, Measurement],
    sums: Sums,
    estimator: Estimator,
    sets: Mapping[tuple[Pair, str], Sequence[str]],
) -> dict[tuple[Pair, str], Difference]:
    """For each pair on some images, adjusted over all of these."""
    tester, tests = estimator.enough_for(len(sets)), {}
    for (pair, label), images in sets.items():
        if len(images) > 1:
            runs = {name: [_statistics(sums, found[name], images)] for name in pair}
            tests[pair, label] = paired_tests(estimator, tester, runs, [pair])[pair]
    return {key: _difference(test, len(sets[key])) for key, test in adjusted(tests).items()}


def _pairs(
    found: Mapping[str, Measurement],
    sums: Sums,
    estimator: Estimator,
    labels: Labels,
    baseline: str | None,
) -> dict[Pair, PairSight]:
    """Bits grow with a caption's length, so only readers of the same captions are compared."""
    shared = {
        (first, second): list(found[first].per_image)
        for first, second in combinations(found, 2)
        if found[first].task is found[second].task and baseline in (None, first, second)
    }
    whole = _differences(found, sums, estimator, {(pair, ""): on for pair, on in shared.items()})
    subsets = {
        (p, label): own for p in shared for label, own in _by_label(shared[p], labels).items()
    }
    parts = _differences(found, sums, estimator, subsets)
    pairs = {}
    for (pair, _), difference in whole.items():
        groups = {label: part for (own, label), part in parts.items() if own == pair}
        pairs[pair] = PairSight(replace(difference, groups=groups or None))
    return pairs


def sight(
    found: Mapping[str, Measurement],
    estimator: Estimator,
    labels: Labels,
    baseline: str | None = None,
    with_each_image: bool = False,
) -> SightFindings:
    if not found:
        return Findings()
    sums = Sums(len(next(iter(found.values())).task.setting.categories))
    systems = {}
    for name, one in found.items():
        entry = _sight(one, sums, estimator, labels)
        entry = replace(entry, per_image=one.per_image if with_each_image else None)
        systems[name] = SystemSight(entry, one.shades)
    pairs = _pairs(found, sums, estimator, labels, baseline) if estimator.resamples else {}
    return Findings(systems, pairs, {"sight": str(VERSION)})
