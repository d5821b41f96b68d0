"""The controls of a lead: both systems at equal length, and the search for its causes."""

from __future__ import annotations

from blindcap.studies.comparison.causes import explain
from blindcap.studies.comparison.equal_length import at_equal_length, differ_in_length
from blindcap.studies.comparison.result import (
    AT_EQUAL_LENGTH,
    EXPLANATION,
    LENGTH,
)
from blindcap.studies.comparison.show import ComparisonView
from blindcap.studies.core.audit import Scored
from blindcap.studies.core.pairs import adjusted
from blindcap.studies.core.results import (
    Comparison,
    Results,
)
from blindcap.studies.core.study import Study


class ComparisonStudy(Study):
    view = ComparisonView

    def add_to_pair(self, pair: Comparison, first: Scored, second: Scored) -> None:
        audit = self.audit
        is_length_named = False
        if audit.with_controls and audit.categories:
            explanation = explain(audit, pair, first, second)
            EXPLANATION.add(pair, explanation)
            is_length_named = any(cause.cause == LENGTH for cause in explanation.causes)
        rewards_saying_less = any(metric.rewards_saying_less for metric in audit.metrics)
        if is_length_named or rewards_saying_less or differ_in_length(first, second):
            AT_EQUAL_LENGTH.add(pair, at_equal_length(audit, first, second))

    def conclude(self, results: Results) -> None:
        tests = list(filter(None, map(AT_EQUAL_LENGTH.of, results.comparisons)))
        for test, p_values in zip(tests, adjusted([t.p_values for t in tests]), strict=True):
            test.adjusted_p_values = p_values
