"""What the page and the terminal say of each pair of systems."""

from __future__ import annotations

from functools import partial
from itertools import pairwise

from blindcap.rendering.blocks import Block, Drawing, Section
from blindcap.rendering.table import Table
from blindcap.studies.comparison.tables import causes_table, comparisons_table, leads_table
from blindcap.studies.comparison.verdicts import verdict
from blindcap.studies.core import ranking
from blindcap.studies.core.ranking import Lead
from blindcap.studies.core.study import View
from blindcap.support.files import file_stems

_MOST_FIGURES = 45  # All pairs of ten systems. With more, neighbours in a ranking get one.


class ComparisonView(View):
    table_stems = ("comparisons", "equal-length", "causes", "leads")
    figure_stems = ("lead-*-over-*",)
    place = 20

    def of_pair(self, lead: Lead) -> str:
        return verdict(self.results, lead)

    def figures_of_pair(self, lead: Lead) -> list[Drawing]:
        from blindcap.studies.comparison.figures import lead_figure

        neighbours = {pair for names in ranking.rankings(self.results) for pair in pairwise(names)}
        if len(self.results.comparisons) > _MOST_FIGURES and lead[:2] not in neighbours:
            return []
        stems = file_stems(self.results.systems)
        return [
            Drawing(
                f"lead-{stems[lead.ahead]}-over-{stems[lead.behind]}",
                "The lead, what is left of it under each control, and what each kind of difference "
                "adds to it.",
                partial(lead_figure, self.results, lead),
            )
        ]

    def _tests(self) -> list[Table]:
        tables = (comparisons_table(self.results, is_cut) for is_cut in (False, True))
        return [table for table in tables if table.rows]

    def of_all_pairs(self) -> list[Block]:
        more: list[Block] = [causes_table(self.results), leads_table(self.results)]
        folded = Section("Causes, blind leads and masks of all pairs", more) if any(more) else None
        return [*self._tests(), folded]

    def printed(self, command: str) -> list[Table | str]:
        return [*self._tests()] if command == "score" else []

    def remarks_on_pairs(self, command: str) -> bool:
        return command != "score"
