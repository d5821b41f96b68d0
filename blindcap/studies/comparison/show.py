"""What the page and the terminal say of each pair of systems."""

from __future__ import annotations

from functools import partial
from itertools import pairwise

from blindcap.rendering.blocks import Block, Drawing, Note, Section
from blindcap.rendering.prose import (
    sentences,
    when,
)
from blindcap.rendering.table import Table
from blindcap.studies.blind.result import BLIND_LEAD
from blindcap.studies.comparison.result import (
    EXPLANATION,
    EXTRA_WORDS,
    EXTRA_WORDS_NOTE,
)
from blindcap.studies.comparison.tables import (
    causes_table,
    comparisons_table,
    leads_table,
    pair_table,
)
from blindcap.studies.comparison.verdicts import verdict
from blindcap.studies.core import ranking
from blindcap.studies.core.ranking import Lead
from blindcap.studies.core.study import View
from blindcap.support.files import file_stems

_MOST_PRINTED_PAIRS = 3
_MOST_FIGURES = 45  # All pairs of ten systems. With more, neighbours in a ranking get one.


class ComparisonView(View):
    table_stems = ("comparisons", "equal-length", "causes", "leads")
    figure_stems = ("lead-*-over-*",)
    place = 20

    def of_pair(self, lead: Lead) -> str:
        return verdict(self.results, lead)

    def beside_pair(self, lead: Lead) -> list[Block]:
        from blindcap.studies.comparison.figures import lead_figure

        table = pair_table(self.results, lead)
        neighbours = {pair for names in ranking.rankings(self.results) for pair in pairwise(names)}
        if len(self.results.comparisons) > _MOST_FIGURES and lead[:2] not in neighbours:
            return [table, Note("With so many pairs, only neighbours in the ranking get a figure.")]
        stems = file_stems(self.results.systems)
        explanation = EXPLANATION.of(lead.comparison)
        causes = [cause.cause for cause in (explanation and explanation.shares) or []]
        description = sentences(
            f"The lead of {lead.ahead} in {lead.output.label}, with 95% intervals.",
            when(
                BLIND_LEAD.of(lead.comparison),
                "The blind lead is between captions that a model wrote from each system's nouns.",
            ),
            when(
                causes, "Each grey point is how much of the lead one kind of difference explains."
            ),
            when(EXTRA_WORDS in causes, EXTRA_WORDS_NOTE),
        )
        stem = f"lead-{stems[lead.ahead]}-over-{stems[lead.behind]}"
        return [table, Drawing(stem, description, partial(lead_figure, self.results, lead))]

    def _tests(self) -> list[Table]:
        tables = (comparisons_table(self.results, is_cut) for is_cut in (False, True))
        return [table for table in tables if table.rows]

    def of_all_pairs(self) -> list[Block]:
        more: list[Block] = [causes_table(self.results), leads_table(self.results)]
        folded = Section("Where the leads come from", more) if any(more) else None
        return [*self._tests(), folded]

    def printed(self, command: str) -> list[Table | str]:
        pairs = len(self.results.comparisons)
        if command != "score":
            return []
        if pairs > _MOST_PRINTED_PAIRS:
            return [f"--json and `blindcap report` have the paired tests of all {pairs} pairs."]
        return [*self._tests()]

    def remarks_on_pairs(self, command: str) -> bool:
        return command != "score"
