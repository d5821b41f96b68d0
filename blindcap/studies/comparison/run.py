"""The controls of a lead: both systems at equal length, and the search for its causes."""

from __future__ import annotations

from itertools import combinations

from blindcap.studies.comparison.causes import explain
from blindcap.studies.comparison.result import (
    AT_EQUAL_LENGTH,
    EXPLANATION,
    LENGTH,
    EqualLength,
)
from blindcap.studies.comparison.show import ComparisonView
from blindcap.studies.comparison.verdicts import has_too_few_runs
from blindcap.studies.core import ranking
from blindcap.studies.core.audit import Scored
from blindcap.studies.core.equal_length import differ_in_length, runs_at_shortest_length
from blindcap.studies.core.pairs import adjusted, common_rows
from blindcap.studies.core.results import (
    Comparison,
    Results,
)
from blindcap.studies.core.study import Study
from blindcap.support.notices import warn


class ComparisonStudy(Study):
    view = ComparisonView
    handles_runs = True

    @property
    def costly_calls(self) -> int:
        """Of two single runs' captions, only the longer one is cut."""
        baseline = self.audit.options.baseline
        calls = 0
        for (first, one), (second, other) in combinations(self.audit.scored.items(), 2):
            rows = common_rows(one, other)
            if baseline in (None, first, second) and len(rows):
                both = [self.audit.narrow(scored, rows) for scored in (one, other)]
                if differ_in_length(*both) or self._always_cuts:
                    calls += len(rows) * (len(one.runs) + len(other.runs) - 1)
        return calls if self.audit.estimator.resamples else 0

    @property
    def _always_cuts(self) -> bool:
        return any(metric.rewards_saying_less for metric in self.audit.metrics)

    def add_to_pair(self, pair: Comparison, first: Scored, second: Scored) -> None:
        audit = self.audit
        is_length_named = False
        if audit.with_controls and audit.categories and not (first.more_runs or second.more_runs):
            explanation = explain(audit, pair, first, second)
            EXPLANATION.add(pair, explanation)
            is_length_named = any(cause.cause == LENGTH for cause in explanation.causes)
        if is_length_named or self._always_cuts or differ_in_length(first, second):
            shortened = runs_at_shortest_length(audit, [first, second])
            AT_EQUAL_LENGTH.add(pair, EqualLength(*audit.tested(*shortened)))

    def conclude(self, results: Results) -> None:
        tests = list(filter(None, map(AT_EQUAL_LENGTH.of, results.comparisons)))
        for test, p_values in zip(tests, adjusted([t.p_values for t in tests]), strict=True):
            test.adjusted_p_values = p_values
        output = ranking.lead_output(results)
        untold = [
            f"{pair.first} and {pair.second}"
            for pair in results.comparisons
            if has_too_few_runs(results, pair) and not pair.is_clear(output)
        ]
        if untold:
            warn(
                f"There are too few runs to tell these apart by {output.label}: "
                f"{'; '.join(untold)}. Two or three runs say little about how much a seed can "
                "change a score, so add more."
            )
