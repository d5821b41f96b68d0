"""The tables of the subsets."""

from __future__ import annotations

from collections.abc import Sequence

from blindcap.rendering.blocks import Block, Section
from blindcap.rendering.cells import (
    Cell,
    count,
    number,
)
from blindcap.rendering.prose import (
    direction_note,
    heading,
    sentences,
    when,
)
from blindcap.rendering.table import Table
from blindcap.studies.core import ranking
from blindcap.studies.core.ranking import Lead, labels
from blindcap.studies.core.results import (
    Results,
)
from blindcap.studies.core.study import View
from blindcap.studies.subsets.result import GROUPS, PAIR_GROUPS, UNLABELLED
from blindcap.support.errors import counted

_MOST_PRINTED_TESTS = 12


def subsets_table(results: Results) -> Table:
    outputs = results.outputs_with("headline", "score")
    by_system = GROUPS.by_system(results)
    unlabelled = max(UNLABELLED.by_system(results).values())
    table = Table(
        "The scores on each subset",
        ["Subset", "System", "Images", *map(heading, outputs), "Length"],
        note=sentences(
            when(
                "subset_document_frequencies" in results.signature,
                "A score that weighs words by how rare they are, as CIDEr-D does, uses the "
                "document frequencies of all the scored images, and not those of the subset.",
            ),
            when(unlabelled, f"Left out for lack of a label: {counted(unlabelled, 'image')}."),
            direction_note(outputs),
        ),
        stem="subsets",
    )
    for label in sorted({label for groups in by_system.values() for label in groups}):
        for name, groups in by_system.items():
            if group := groups.get(label):
                scores = [
                    number(group.scores, o) for o in [*outputs, ranking.length_output(results)]
                ]
                table.rows.append([label, labels(results)[name], count(group.images), *scores])
    return table


def tests_table(results: Results, leads: Sequence[Lead], stem: str = "") -> Table | None:
    outputs = ranking.tested_outputs(results)
    table = Table(
        "The lead of the first system over the second, on each subset",
        ["First", "Second", "Subset", "Images"],
        note="A lead is positive where the first system is the better one. p is how often two "
        "equally good systems would differ so much by chance, and is adjusted for the number of "
        "pairs and subsets (Holm's method).",
        stem=stem,
    )
    table.header += [text for o in outputs for text in (o.label, f"p ({o.label})")]
    for lead in leads:
        for label, test in (PAIR_GROUPS.of(lead.comparison) or {}).items():
            row: list[Cell] = [lead.ahead, lead.behind, label, count(test.images)]
            for output in outputs:
                p_values = test.adjusted_p_values.of(output), test.p_values.of(output)
                row += lead.advantage(test.difference, output), ranking.p_cell(results, *p_values)
            table.rows.append(row)
    return table if table.rows else None


class SubsetsView(View):
    table_stems = ("subsets", "subset-comparisons")
    place = 25

    def _tables(self) -> list[Table]:
        if not GROUPS.by_system(self.results):
            return []
        tests = tests_table(self.results, ranking.leads(self.results), "subset-comparisons")
        return [subsets_table(self.results), *([tests] if tests else [])]

    def sections(self) -> list[Section]:
        tables = self._tables()
        return [Section("Subsets", tables, anchor="subsets", is_open=True)] if tables else []

    def beside_pair(self, lead: Lead) -> list[Block]:
        return [tests_table(self.results, [lead])]

    def printed(self, command: str) -> list[Table | str]:
        tables = self._tables()
        if len(tables) > 1 and len(tables[1].rows) > _MOST_PRINTED_TESTS:
            return [tables[0], "--json and `blindcap report` have the paired tests on each subset."]
        return [*tables]

    def in_notebook(self) -> list[Table]:
        return self._tables()[:1]
