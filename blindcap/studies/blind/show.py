"""Where the blind experiment's tables, figures and sentences stand."""

from __future__ import annotations

from functools import partial

from blindcap.rendering.blocks import Block, Drawing, Section
from blindcap.rendering.cells import Cell
from blindcap.rendering.prose import when
from blindcap.rendering.table import Table
from blindcap.studies.blind.result import LADDER, blind_parts
from blindcap.studies.blind.sentences import (
    blind_lead,
    introduction,
    needs_translator_column,
    recovery,
    share_terms,
)
from blindcap.studies.blind.tables import (
    blind_table,
    floor_table,
    ladder_table,
    share_cell,
    translator_cell,
)
from blindcap.studies.core import ranking
from blindcap.studies.core.ranking import Lead
from blindcap.studies.core.results import Results
from blindcap.studies.core.study import Column, View
from blindcap.support.errors import counted


class BlindView(View):
    table_stems = ("blind", "recovered", "floor")
    figure_stems = ("recovered", "ladder")
    place = 40

    def __init__(self, results: Results) -> None:
        super().__init__(results)
        self._blind = blind_parts(results)
        self._lead = ranking.lead_output(results)

    def about(self) -> str:
        item = self.results.item
        systems = counted(len(self.results.systems), "captioning system")
        return when(
            self._blind,
            f"This report scores {systems} against captions that people wrote for the same {item}s "
            f"(the references). It also shows how much of a score a model can earn that gets a few "
            f"of a system's words, and never the {item}.",
        )

    def ranking_columns(self) -> list[Column]:
        def share(name: str) -> Cell:
            blind = self._blind.get(name)
            return share_cell(blind, self._lead) if blind else "none"

        def translator(name: str) -> Cell:
            blind = self._blind.get(name)
            return translator_cell(blind) if blind else "none"

        if not self._blind or not self._lead.higher_is_better:
            return []
        columns = [Column("Survives blind %", share)]
        if needs_translator_column(self._blind.values()):
            columns.append(Column("Translator", translator))
        return columns

    def terms(self) -> str:
        return share_terms(self.results)

    def answers(self, subject: str) -> list[Section]:
        if subject not in self._blind:
            return []
        return [Section("What survives blind", self.of_system(subject))]

    def sections(self) -> list[Section]:
        if not self._blind:
            return []
        from blindcap.studies.blind.figures import ladder_figure, recovery_figure

        results = self.results
        panels = ["scores", "share"] if self._lead.higher_is_better else ["scores"]
        recovered = Drawing(
            "recovered",
            f"The {self._lead.label} of each system, and of the captions that a blind translator "
            "wrote from some of that system's words.",
            partial(recovery_figure, results, panels),
            [partial(recovery_figure, results, [panel]) for panel in panels],
        )
        ladder = Drawing(
            "ladder",
            f"The {self._lead.label} of the blind captions with each translator, and at the right "
            "that of the system itself.",
            partial(ladder_figure, results),
        )
        floor = floor_table(results)
        blocks: list[Block] = [
            introduction(results),
            recovered,
            ladder_table(results),
            ladder if LADDER.by_system(results) else None,
            floor if floor.rows else None,
            blind_table(results),
        ]
        return [Section("Without sight", blocks, anchor="blind")]

    def of_system(self, name: str) -> list[Block]:
        return [recovery(self.results, name)]

    def of_pair(self, lead: Lead) -> str:
        return blind_lead(self.results, lead)

    def printed(self, command: str) -> list[Table | str]:
        return [blind_table(self.results), ladder_table(self.results)] if command == "blind" else []

    def in_notebook(self) -> list[Table]:
        return [ladder_table(self.results)] if self._blind else []

    def credit(self) -> str:
        return "Method: Heuer et al., “Generating captions without looking beyond objects” (2016)."
