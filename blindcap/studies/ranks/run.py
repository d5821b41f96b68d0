"""A system's best rank is one more than the systems that are clearly better. Its worst is the
number of systems, less those that are clearly worse.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import combinations

from blindcap.scoring.output import Output
from blindcap.scoring.statistics import Statistics
from blindcap.studies.core import ranking
from blindcap.studies.core.audit import Scored
from blindcap.studies.core.equal_length import differ_in_length, runs_at_shortest_length
from blindcap.studies.core.pairs import adjusted
from blindcap.studies.core.results import (
    Comparison,
    Results,
)
from blindcap.studies.core.runs import Runs, over_runs, paired_test
from blindcap.studies.core.study import Study
from blindcap.studies.ranks.result import AT_COMMON_LENGTH, RANK, AtCommonLength
from blindcap.studies.ranks.show import RanksView
from blindcap.support import progress


def _ranks(
    names: Sequence[str], pairs: Sequence[Comparison], output: Output
) -> dict[str, list[int]]:
    ranks = {name: [1, len(names)] for name in names}
    for pair in pairs:
        if pair.first in ranks and pair.second in ranks and pair.is_clear(output):
            better = pair.better_by(output)
            ranks[better][1] -= 1
            ranks[pair.second if better == pair.first else pair.first][0] += 1
    return ranks


def _only(runs: Runs, output: Output) -> Runs:
    """The rows of the metric that gives this output."""
    metric = next(m for m, rows in runs[0].rows.items() if output in m.outputs_of(rows))
    return [Statistics({metric: run.rows[metric]}, run.corpus_scores) for run in runs]


class RanksStudy(Study):
    view = RanksView

    def _groups_of_unequal_length(self) -> list[dict[str, Scored]]:
        groups = self.audit.by_image_set()
        return [group for group in groups if differ_in_length(*group.values())]

    @property
    def costly_calls(self) -> int:
        """Two systems were cut to the same length as a pair already."""
        groups = (group for group in self._groups_of_unequal_length() if len(group) > 2)
        return sum(len(run.rows) for g in groups for scored in g.values() for run in scored.runs)

    def _all_pairs(self, systems: Mapping[str, Runs], output: Output) -> list[Comparison]:
        names = list(combinations(systems, 2))
        estimator = self.audit.estimator
        tester = estimator.enough_for(len(names))
        runs = {name: _only(own, output) for name, own in systems.items()}
        tests = [paired_test(estimator, tester, runs[a], runs[b]) for a, b in names]
        p_values = adjusted([test.p_values for test in tests])
        return [
            Comparison(first, second, len(runs[first][0]), *test, adjusted_p_values)
            for (first, second), test, adjusted_p_values in zip(names, tests, p_values, strict=True)
        ]

    def conclude(self, results: Results) -> None:
        audit = self.audit
        output = ranking.lead_output(results)
        for group in audit.by_image_set() if results.resamples else []:
            if len(group) == 1 < len(results.systems):
                continue
            pairs = results.comparisons
            if results.baseline and len(group) > 2:  # The others were not compared so far.
                every = self._all_pairs({n: scored.of_runs for n, scored in group.items()}, output)
                pairs = pairs + [p for p in every if results.baseline not in (p.first, p.second)]
            for name, rank in _ranks(list(group), pairs, output).items():
                RANK.add(results.systems[name], rank)
        for group in self._groups_of_unequal_length():
            progress.step("Ranking at one length")
            cut = runs_at_shortest_length(audit, list(group.values()), counts_empty=False)
            by_name = dict(zip(group, cut, strict=True))
            ranks = (
                _ranks(list(group), self._all_pairs(by_name, output), output)
                if results.resamples
                else {}
            )
            for name, runs in by_name.items():
                scores = over_runs(audit.estimator, runs).scores
                AT_COMMON_LENGTH.add(results.systems[name], AtCommonLength(scores, ranks.get(name)))
