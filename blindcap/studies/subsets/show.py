"""The tables of the subsets."""

from __future__ import annotations

from blindcap.rendering.cells import Cell, count, number
from blindcap.rendering.prose import direction_note, heading, sentences, when
from blindcap.rendering.table import Table
from blindcap.studies.core.overview import Overview
from blindcap.studies.subsets.result import WHOLE_SET, SubsetFindings


def subsets_table(overview: Overview, found: SubsetFindings) -> Table | None:
    if not found.systems:
        return None
    outputs = [*overview.outputs_with("headline", "score"), overview.output_named("length")]
    unlabelled = max(one.images_without_label for one in found.systems.values())
    table = Table(
        "The scores on each subset",
        ["Subset", "System", overview.items.capitalize(), *map(heading, outputs)],
        note=sentences(
            when(
                WHOLE_SET in found.signature,
                "A score that weighs words by how rare they are, as CIDEr-D does, uses the "
                f"document frequencies of all the scored {overview.items}, and not those of the "
                "subset.",
            ),
            when(unlabelled, f"Left out for lack of a label: {overview.counted(unlabelled)}."),
            direction_note(outputs),
            overview.comparability,
        ),
        stem="subsets",
    )
    for subset in sorted({label for one in found.systems.values() for label in one.groups}):
        for name, label in overview.labels.items():
            if group := found.systems[name].groups.get(subset):
                scores = (number(group.scores, output) for output in outputs)
                table.rows.append([subset, label, count(group.images), *scores])
    return table


def subset_tests_table(overview: Overview, found: SubsetFindings) -> Table | None:
    outputs = overview.tested_outputs
    header = [text for output in outputs for text in (output.label, f"p ({output.label})")]
    table = Table(
        "The lead of the first system over the second, on each subset",
        ["First", "Second", "Subset", *header, overview.items.capitalize()],
        note="A lead is positive where the first system is the better one.",
        explanation="p is how often two equally good systems would differ so much by chance, and "
        "is adjusted for the number of pairs and subsets (Holm's method).",
        stem="subset-comparisons",
        kept_with_previous=range(4, 3 + len(header), 2),
    )
    for lead in (lead for lead in overview.leads if lead.comparison.names in found.pairs):
        for label, subset in found.pairs[lead.comparison.names].groups.items():
            row: list[Cell] = [lead.ahead, lead.behind, label]
            for output in outputs:
                row.append(lead.advantage(subset.test.difference, output))
                row.append(overview.adjusted_p_cell(subset.test, output))
            table.rows.append([*row, count(subset.images)])
    return table if table.rows else None
