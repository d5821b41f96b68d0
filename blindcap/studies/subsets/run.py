"""Every score and every paired test again, for the images of each label."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from blindcap.reading.labels import read_labels
from blindcap.scoring.corpus import Ints
from blindcap.scoring.statistics import Statistics
from blindcap.studies.core.audit import Audit, Scored
from blindcap.studies.core.pairs import adjusted
from blindcap.studies.core.results import (
    Comparison,
    Measured,
    Results,
    SystemResult,
)
from blindcap.studies.core.runs import over_runs, paired_test
from blindcap.studies.core.study import Study
from blindcap.studies.subsets.result import GROUPS, PAIR_GROUPS, UNLABELLED, SubsetComparison
from blindcap.studies.subsets.show import SubsetsView
from blindcap.support import progress
from blindcap.support.errors import BlindcapError, excerpt
from blindcap.support.notices import warn

_MOST_SUBSETS = 200


class SubsetsStudy(Study):
    view = SubsetsView
    handles_runs = True
    steps = 1

    def __init__(self, audit: Audit, earlier: Sequence[Study] = ()) -> None:
        super().__init__(audit, earlier)
        known = read_labels(audit.options.by, audit.truth)
        images = audit.references.image_ids
        # Where the images are known by position, so are their labels, counted from 1.
        self._labels = np.array(
            [known.get(i) or known.get(i.removeprefix("line-"), "") for i in images]
        )
        self._names = sorted(set(self._labels.tolist()) - {""})
        if not self._names:
            raise BlindcapError(
                f"--by has no label for any scored image (such as {images[0]}). Give the labels "
                "under the same ids as the references have."
            )
        if len(self._names) > _MOST_SUBSETS:
            raise BlindcapError(
                f"--by gives {len(self._names):,} different labels, such as "
                f"{excerpt(self._names[0])}. Name a column with at most {_MOST_SUBSETS}."
            )
        if unlabelled := int((self._labels == "").sum()):
            warn(
                f"--by: {unlabelled:,} of the {len(images):,} images have no label. They count in "
                "the whole scores, and in no subset."
            )

    @classmethod
    def is_wanted(cls, audit: Audit) -> bool:
        return audit.options.by is not None

    @property
    def signature(self) -> Mapping[str, str]:
        is_weighed = any(metric.depends_on_set for metric in self.audit.metrics)
        return {"subset_document_frequencies": "whole_set"} if is_weighed else {}

    def _subsets(self, scored: Scored) -> dict[str, list[Statistics]]:
        """Each subset that the system has images of, with each of its runs."""
        subsets = {}
        for label in self._names:
            places = np.flatnonzero(self._labels[scored.rows] == label)
            if len(places):
                subsets[label] = [self._part(run, places) for run in scored.runs]
        return subsets

    def _part(self, run: Scored, places: Ints) -> Statistics:
        part = run.statistics.take(places)
        if not run.statistics.corpus_scores:
            return part
        # A score that is no sum over images can only be taken anew.
        anew = self.audit.narrow(run, run.rows[places]).statistics
        return replace(part, corpus_scores=anew.corpus_scores)

    def add_to_system(self, name: str, entry: SystemResult) -> None:
        progress.step(f"Subsets of {name}", 1)
        scored = self.audit.scored[name]
        groups = {
            label: Measured(len(runs[0]), over_runs(self.audit.estimator, runs).scores)
            for label, runs in self._subsets(scored).items()
        }
        GROUPS.add(entry, groups)
        UNLABELLED.add(entry, int((self._labels[scored.rows] == "").sum()))

    def add_to_pair(self, pair: Comparison, first: Scored, second: Scored) -> None:
        estimator = self.audit.estimator
        tester = estimator.enough_for(self.audit.pairs * len(self._names))
        of_second = self._subsets(second)
        groups = {
            label: SubsetComparison(
                len(runs[0]), *paired_test(estimator, tester, runs, of_second[label])
            )
            for label, runs in self._subsets(first).items()
            if len(runs[0]) > 1
        }
        PAIR_GROUPS.add(pair, groups)

    def conclude(self, results: Results) -> None:
        tests = [t for pair in results.comparisons for t in (PAIR_GROUPS.of(pair) or {}).values()]
        for test, p_values in zip(tests, adjusted([t.p_values for t in tests]), strict=True):
            test.adjusted_p_values = p_values
