"""The ranking at one common length."""

from __future__ import annotations

from blindcap.rendering.cells import Cell, number
from blindcap.rendering.prose import heading, sentences, when
from blindcap.rendering.table import Table
from blindcap.studies.core.overview import Overview
from blindcap.studies.ranks.result import RankFindings, with_rank


def common_length_table(overview: Overview, found: RankFindings) -> Table | None:
    """For the sets of images whose systems differ in length by over a tenth. There is none for a
    score that counts errors, where a system that opens with filler would come first."""
    lead, *others = overview.tested_outputs or [overview.lead]
    cut = {
        name: one.at_common_length for name, one in found.systems.items() if one.at_common_length
    }
    groups = [g for g in overview.rankings if g[0] in cut and sum(map(overview.is_ranked, g)) > 1]
    if not groups or not lead.higher_is_better:
        return None
    table = Table(
        f"Ranked by {lead.label} at one common length",
        ["System", heading(lead), *map(heading, others), "Length"],
        note=when(len(groups) > 1, overview.comparability),
        explanation=sentences(
            "These systems differ in length, which alone moves a score. So here, for each "
            f"{overview.item}, every caption is cut to as many words as the shortest one has. One "
            "very short system thus shortens all others, which can hide a real lead between them.",
            when(
                any(entry.empty_predictions for entry in overview.systems.values()),
                "An empty caption shortens no other here, so it still costs its system.",
            ),
        ),
        stem="common-length",
    )
    beside = [*others, overview.output_named("length")]
    for names in groups:
        for name in sorted(names, key=lambda name: -(cut[name].scores.of(lead) or 0)):
            row: list[Cell] = [with_rank(overview.labels[name], cut[name].rank)]
            row.append(number(cut[name].scores, lead))
            table.rows.append(row + [number(cut[name].scores, o, bare=True) for o in beside])
    return table
