"""The ranking at one common length, and what a range of ranks means."""

from __future__ import annotations

from blindcap.rendering.cells import (
    Cell,
    number,
)
from blindcap.rendering.prose import (
    heading,
    sentences,
    when,
)
from blindcap.rendering.table import Table
from blindcap.studies.core import ranking
from blindcap.studies.core.results import (
    Results,
)
from blindcap.studies.core.study import View
from blindcap.studies.ranks.result import AT_COMMON_LENGTH, RANK, rank_in_words


def ranks_note(results: Results) -> str:
    return when(
        any(best < worst for best, worst in RANK.by_system(results).values()),
        "A rank such as 2–4 means that the tests cannot tell which of those places it has.",
    )


def common_length_tables(results: Results) -> list[Table]:
    """One for each set of images whose systems differ in length by over a tenth. There is none
    for a score that counts errors, where a system that opens with filler would come first."""
    lead = ranking.lead_output(results)
    if not lead.higher_is_better:
        return []
    others = [output for output in ranking.tested_outputs(results) if output != lead]
    length = ranking.length_output(results)
    cut = AT_COMMON_LENGTH.by_system(results)
    tables: list[Table] = []
    for names in (names for names in ranking.rankings(results) if names[0] in cut):
        table = Table(
            f"Ranked by {lead.label} at one common length",
            ["System", heading(lead), *map(heading, others), "Length"],
            note=sentences(
                "These systems differ in length, which alone moves a score. So here, for each "
                "image, every caption is cut to as many words as the shortest one has. One very "
                "short system thus shortens all others, which can hide a real lead between them.",
                when(
                    any(results.systems[name].empty_predictions for name in names),
                    "An empty caption shortens no other here, so it still costs its system.",
                ),
            ),
            stem=f"common-length-{len(tables) + 1}",
        )
        for name in sorted(names, key=lambda n: -lead.direction * (cut[n].scores.of(lead) or 0)):
            rank = cut[name].rank
            row: list[Cell] = [f"{rank_in_words(rank)}. {name}" if rank else name]
            row.append(number(cut[name].scores, lead))
            row += [number(cut[name].scores, output, bare=True) for output in [*others, length]]
            table.rows.append(row)
        tables.append(table)
    return tables


class RanksView(View):
    table_stems = ("common-length-[0-9]*",)
    place = 15

    def terms(self) -> str:
        return ranks_note(self.results)

    def more_rankings(self) -> list[Table]:
        return common_length_tables(self.results)

    def printed(self, command: str) -> list[Table | str]:
        """Two systems have their test at equal length, which says the same."""
        is_shown = command == "score" and len(self.results.systems) > 2
        return [*common_length_tables(self.results)] if is_shown else []

    def in_notebook(self) -> list[Table]:
        return common_length_tables(self.results)
