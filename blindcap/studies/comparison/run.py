"""The controls of a lead: both systems at equal length, and the search for its causes."""

from __future__ import annotations

from blindcap.studies.comparison.causes import explain
from blindcap.studies.comparison.equal_length import at_equal_length, differ_in_length
from blindcap.studies.comparison.result import (
    AT_EQUAL_LENGTH,
    EXPLANATION,
)
from blindcap.studies.comparison.show import ComparisonView
from blindcap.studies.core.audit import Scored
from blindcap.studies.core.results import (
    Comparison,
)
from blindcap.studies.core.study import Study


class ComparisonStudy(Study):
    view = ComparisonView

    def add_to_pair(self, pair: Comparison, first: Scored, second: Scored) -> None:
        audit = self.audit
        if differ_in_length(first, second) or any(m.rewards_saying_less for m in audit.metrics):
            AT_EQUAL_LENGTH.add(pair, at_equal_length(audit, first, second))
        if audit.with_controls and audit.categories:
            EXPLANATION.add(pair, explain(audit, pair, first, second))
