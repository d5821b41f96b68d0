"""One system against another: the lead, its controls and its causes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from blindcap.scoring.corpus import Ints
from blindcap.scoring.estimate import Estimate
from blindcap.scoring.resampling import holm
from blindcap.studies.comparison.causes import add_causes
from blindcap.studies.comparison.equal_length import at_equal_length, differ_in_length
from blindcap.studies.core.audit import Audit, Scored
from blindcap.studies.core.results import Comparison, Masked, Scores
from blindcap.studies.hallucination.run import Audited, at_equal_recall
from blindcap.support import progress
from blindcap.support.notices import warn
from blindcap.tagging.categories import Category

Pair = tuple[str, str]


@dataclass(frozen=True)
class Versions:
    """One system as it is, blind, and with each category masked on both sides."""

    sighted: Scored
    blind: Scored | None = None
    masked: Mapping[str, Scored] = field(default_factory=dict)
    hallucination: Audited | None = None


def _by_common_images(
    pairs: list[Pair], scored: Mapping[str, Scored]
) -> list[tuple[Ints, list[Pair]]]:
    """Pairs that share the same images together, so that those are prepared once."""
    groups: dict[bytes, tuple[Pair, list[Pair]]] = {}

    def common(pair: Pair) -> Ints:
        return np.intersect1d(scored[pair[0]].rows, scored[pair[1]].rows, assume_unique=True)

    for pair in pairs:
        if pair[0] in scored and pair[1] in scored and len(rows := common(pair)) > 1:
            groups.setdefault(rows.tobytes(), (pair, []))[1].append(pair)
    return [(common(first_pair), members) for first_pair, members in groups.values()]


def compare(
    audit: Audit,
    systems: Mapping[str, Versions],
    baseline: str | None,
    causes: Sequence[Category] = (),
) -> list[Comparison]:
    """Every two systems, or else each with the baseline, on the images that both have.

    A lead's causes are looked for if there are categories for them.
    """
    pairs = [pair for pair in combinations(systems, 2) if baseline is None or baseline in pair]
    found: dict[Pair, Comparison] = {}
    for rows, members in _by_common_images(pairs, {n: v.sighted for n, v in systems.items()}):
        sighted, estimates = {}, {}
        for name in {name for pair in members for name in pair}:
            sighted[name] = audit.narrow(systems[name].sighted, rows)
            masked = [audit.narrow(one, rows).statistics for one in systems[name].masked.values()]
            estimates[name] = audit.estimator.estimates([sighted[name].statistics, *masked])
        for first, second in members:
            lead, *masked_leads = map(Estimate.__sub__, estimates[first], estimates[second])
            progress.step(f"Comparing {first} and {second}", 1 / len(systems))
            both = sighted[first], sighted[second]
            p_values = Scores(audit.estimator.p_values(*(one.statistics for one in both)))
            masks = {
                category: Masked(one.scores, (one - lead).scores)
                for category, one in zip(systems[first].masked, masked_leads, strict=True)
            }
            found[first, second] = comparison = Comparison(
                first, second, len(rows), lead.scores, p_values, Scores(), masks or None
            )
            one, other = systems[first].hallucination, systems[second].hallucination
            if one and other:
                comparison.at_equal_recall = at_equal_recall(audit, one, other, rows)
            if one or differ_in_length(*both):
                comparison.at_equal_length = at_equal_length(audit, *both)
            if causes:
                add_causes(audit, comparison, *both, causes)
    for first, second in (pair for pair in pairs if pair not in found):
        warn(f"{first} and {second} share too few images to compare.")
    for pair, adjusted in _adjusted({p: one.p_values.values for p, one in found.items()}).items():
        found[pair].adjusted_p_values = Scores(adjusted)
    for pair, (images, blind, sighted_lead) in _blind_leads(audit, systems, list(found)).items():
        found[pair].blind_images, found[pair].blind_difference = images, blind.scores
        if images < found[pair].images:
            found[pair].sighted_difference = sighted_lead.scores
    return [found[pair] for pair in pairs if pair in found]


def _adjusted(p_values: Mapping[Pair, Mapping[str, float]]) -> dict[Pair, dict[str, float]]:
    """Holm's adjustment over the pairs, for each output on its own."""
    adjusted: dict[Pair, dict[str, float]] = {pair: {} for pair in p_values}
    for name in {name for values in p_values.values() for name in values}:
        tested = [pair for pair, values in p_values.items() if name in values]
        for pair, value in zip(tested, holm([p_values[p][name] for p in tested]), strict=True):
            adjusted[pair][name] = value
    return adjusted


def _blind_leads(
    audit: Audit, systems: Mapping[str, Versions], pairs: list[Pair]
) -> dict[Pair, tuple[int, Estimate, Estimate]]:
    """For each pair: how many images have both blind captions, and on them both leads."""
    blind = {name: versions.blind for name, versions in systems.items() if versions.blind}
    leads = {}
    for rows, members in _by_common_images(pairs, blind):
        estimates = {
            name: audit.estimator.estimates(
                [audit.narrow(one, rows).statistics for one in (blind[name], systems[name].sighted)]
            )
            for name in {name for pair in members for name in pair}
        }
        for first, second in members:
            blind_lead, sighted_lead = map(Estimate.__sub__, estimates[first], estimates[second])
            leads[first, second] = len(rows), blind_lead, sighted_lead
    return leads
