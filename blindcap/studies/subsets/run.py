"""Every score and every paired test again, for the images of each label."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from blindcap.scoring.corpus import Ints
from blindcap.scoring.meter import Meter, Scored
from blindcap.scoring.paired import Pair, Runs, adjusted, over_runs, paired_tests
from blindcap.scoring.statistics import Statistics
from blindcap.studies.core.inputs import Rows
from blindcap.studies.core.overview import Overview
from blindcap.studies.core.results import Findings, Measured
from blindcap.studies.subsets.result import (
    WHOLE_SET,
    PairGroups,
    SubsetComparison,
    SubsetFindings,
    SystemGroups,
)
from blindcap.support import progress
from blindcap.support.errors import BlindcapError, excerpt
from blindcap.support.notices import warn

_MOST_SUBSETS = 200


def checked_labels(known: Mapping[str, str], images: Sequence[str]) -> list[str]:
    """For each image its label, or ""."""
    # Where the images are known by position, so are their labels, counted from 1.
    labels = [known.get(i) or known.get(i.removeprefix("line-"), "") for i in images]
    names = sorted(set(labels) - {""})
    if not names:
        raise BlindcapError(
            f"--by has no label for any scored image (such as {images[0]}). Give the labels "
            "under the same ids as the references have."
        )
    if len(names) > _MOST_SUBSETS:
        raise BlindcapError(
            f"--by gives {len(names):,} different labels, such as {excerpt(names[0])}. Name a "
            f"column with at most {_MOST_SUBSETS}."
        )
    if unlabelled := labels.count(""):
        warn(
            "--by: {unlabelled} of the {images:image} have no label. They count in the whole "
            "scores, and in no subset.",
            unlabelled=unlabelled,
            images=len(labels),
        )
    return labels


def _part(meter: Meter, run: Scored, places: Ints) -> Statistics:
    part = run.statistics.take(places)
    if not run.statistics.corpus_scores:
        return part
    # A score that is no sum over images can only be taken anew.
    return replace(part, corpus_scores=meter.narrow(run, run.rows[places]).statistics.corpus_scores)


def _by_label(
    meter: Meter, systems: Mapping[str, Scored], labels: Sequence[str]
) -> Iterator[tuple[str, int, dict[str, Runs]]]:
    """For systems with the same images: each label that those have, its images, and their runs."""
    own = np.array(labels)[next(iter(systems.values())).rows]
    for label in sorted(set(own.tolist()) - {""}):
        places = np.flatnonzero(own == label)
        runs: dict[str, Runs] = {
            name: [_part(meter, run, places) for run in scored.runs]
            for name, scored in systems.items()
        }
        yield label, len(places), runs


def _pairs(rows: Rows, overview: Overview, labels: Sequence[str]) -> dict[Pair, PairGroups]:
    tester = rows.estimator.enough_for(len(overview.comparisons) * len(set(labels) - {""}))
    tests, sizes = {}, {}
    for pairs, systems in rows.on_common_images(overview.comparisons):
        for label, images, runs in _by_label(rows.meter, systems, labels):
            if images > 1:
                for pair, test in paired_tests(rows.estimator, tester, runs, pairs).items():
                    tests[pair, label], sizes[pair, label] = test, images
    groups: dict[Pair, dict[str, SubsetComparison]] = {pair: {} for pair in overview.comparisons}
    for (pair, label), test in adjusted(tests).items():
        groups[pair][label] = SubsetComparison(sizes[pair, label], test)
    return {pair: PairGroups(found) for pair, found in groups.items()}


def subsets(rows: Rows, overview: Overview, labels: Sequence[str]) -> SubsetFindings:
    systems = {}
    for name, scored in rows.systems.items():
        progress.step(f"Subsets of {name}", 0.2)
        groups = {
            label: Measured(images, over_runs(rows.estimator, runs[name]).scores)
            for label, images, runs in _by_label(rows.meter, {name: scored}, labels)
        }
        unlabelled = len(scored.rows) - sum(group.images for group in groups.values())
        systems[name] = SystemGroups(groups, unlabelled)
    is_weighed = any(metric.depends_on_set for metric in rows.meter.metrics)
    signature = {WHOLE_SET: "whole_set"} if is_weighed else {}
    return Findings(systems, _pairs(rows, overview, labels), signature)
