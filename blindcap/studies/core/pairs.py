"""Every two systems on the images that both have: their difference, and its paired test."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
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


def _on_common_images(
    audit: Audit, groups: Sequence[Sequence[tuple[str, str]]]
) -> Iterator[tuple[tuple[str, str], Scored, Scored]]:
    """One group after the other, since all pairs' captions at once could fill the memory."""
    for group in groups:
        rows = common_rows(*(audit.scored[name] for name in group[0]))
        names = dict.fromkeys(name for both in group for name in both)
        narrowed = {name: audit.narrow(audit.scored[name], rows) for name in names}
        for first, second in group:
            yield (first, second), narrowed[first], narrowed[second]


def tested_pairs(audit: Audit) -> Iterator[Pair]:
    """All are tested before the first is given, since each p is adjusted for the others."""
    groups = _by_common_images(audit)
    comparisons = {}
    for names, first, second in _on_common_images(audit, groups):
        tested = audit.tested(first.of_runs, second.of_runs)
        scored = first.statistics.scored_images()
        comparisons[names] = Comparison(*names, len(first.rows), *tested, Scores(), scored)
    p_values = adjusted([comparison.p_values for comparison in comparisons.values()])
    for comparison, of_pair in zip(comparisons.values(), p_values, strict=True):
        comparison.adjusted_p_values = of_pair
    for names, first, second in _on_common_images(audit, groups):
        yield Pair(comparisons[names], first, second)


def adjusted(p_values: Sequence[Scores]) -> list[Scores]:
    """Holm's adjustment over the pairs, for each output on its own."""
    by_pair: list[dict[str, float]] = [{} for _ in p_values]
    for name in {name for of_pair in p_values for name in of_pair.values}:
        tested = [place for place, of_pair in enumerate(p_values) if name in of_pair.values]
        values = holm([p_values[place].values[name] for place in tested])
        for place, value in zip(tested, values, strict=True):
            by_pair[place][name] = value
    return list(map(Scores, by_pair))
