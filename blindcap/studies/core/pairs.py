"""Every two systems on the images that both have: their difference, and its paired test."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from blindcap.scoring.corpus import Ints
from blindcap.scoring.output import Scores
from blindcap.scoring.resampling import holm
from blindcap.studies.core.audit import Audit, Scored
from blindcap.studies.core.results import Comparison
from blindcap.support.notices import warn


class Pair(NamedTuple):
    comparison: Comparison
    first: Scored
    second: Scored


def common_rows(first: Scored, second: Scored) -> Ints:
    return np.intersect1d(first.rows, second.rows, assume_unique=True)


def _by_common_images(audit: Audit) -> list[list[tuple[str, str]]]:
    """Every two systems, or else each with the baseline. Pairs with the same images come together,
    so that those images are prepared once."""
    groups: dict[bytes, list[tuple[str, str]]] = {}
    apart = []
    for first, second in combinations(audit.scored, 2):
        if audit.options.baseline not in (None, first, second):
            continue
        rows = common_rows(audit.scored[first], audit.scored[second])
        if len(rows) > 1:
            groups.setdefault(rows.tobytes(), []).append((first, second))
        else:
            apart.append(f"{first} and {second}")
    if apart:
        warn(f"{'; '.join(apart)} share too few images to compare.")
    return list(groups.values())


def tested_pairs(audit: Audit) -> list[Pair]:
    """Those with the same images stay together."""
    pairs = []
    for group in _by_common_images(audit):
        rows = common_rows(*(audit.scored[name] for name in group[0]))
        names = dict.fromkeys(name for both in group for name in both)
        narrowed = {name: audit.narrow(audit.scored[name], rows) for name in names}
        for first, second in group:
            tested = audit.tested(narrowed[first].of_runs, narrowed[second].of_runs)
            scored = narrowed[first].statistics.scored_images()
            comparison = Comparison(first, second, len(rows), *tested, Scores(), scored)
            pairs.append(Pair(comparison, narrowed[first], narrowed[second]))
    comparisons = [pair.comparison for pair in pairs]
    for comparison, p_values_of_pair in zip(
        comparisons, adjusted([comparison.p_values for comparison in comparisons]), strict=True
    ):
        comparison.adjusted_p_values = p_values_of_pair
    return pairs


def adjusted(p_values: Sequence[Scores]) -> list[Scores]:
    """Holm's adjustment over the pairs, for each output on its own."""
    by_pair: list[dict[str, float]] = [{} for _ in p_values]
    for name in {name for of_pair in p_values for name in of_pair.values}:
        tested = [place for place, of_pair in enumerate(p_values) if name in of_pair.values]
        values = holm([p_values[place].values[name] for place in tested])
        for place, value in zip(tested, values, strict=True):
            by_pair[place][name] = value
    return list(map(Scores, by_pair))
