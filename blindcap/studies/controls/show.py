"""The table of one system's controls."""

from __future__ import annotations

from dataclasses import replace

from blindcap.rendering.blocks import Block
from blindcap.rendering.cells import (
    difference,
    number,
)
from blindcap.rendering.prose import (
    direction_note,
    heading,
    sentences,
    when,
)
from blindcap.rendering.table import Table
from blindcap.studies.blind.result import (
    BLIND,
)
from blindcap.studies.controls.result import CONTROLS
from blindcap.studies.core import ranking
from blindcap.studies.core.ranking import plural
from blindcap.studies.core.results import (
    Results,
    Versus,
)
from blindcap.studies.core.study import View

_CONTROLS = {
    "retrieval": "retrieved training caption",
    "bare_nouns": "bare {words}",
    "other_image": "blind, another image's {words}",
    "constant": "one caption for all images",
    "system_on_fewer_references": "system, one reference fewer",
    "people": "people, one against the others",
}


def controls_table(results: Results, name: str) -> Table:
    entry = results.systems[name]
    outputs = ranking.key_outputs(results)
    lead = ranking.lead_output(results)
    blind = BLIND.of(entry)
    table = Table(
        f"Controls for {name}",
        ["Captions", *map(heading, outputs), f"{lead.label} gap"],
        note=sentences(
            "Gap: the system minus these captions, on the same images and references. People and "
            "the row above them have one reference fewer, so compare only those two.",
            when(
                blind and blind.system, "Blind and constant captions leave out the training images."
            ),
            direction_note(outputs),
        ),
    )
    words = plural(blind.keep if blind else ["noun"])
    controls = CONTROLS.of(entry) or {}
    rows = {"system": entry, "system, on the blind part's images": blind.system if blind else None}
    rows[f"blind, from its {words}"] = blind
    rows |= {text.replace("{words}", words): controls.get(key) for key, text in _CONTROLS.items()}
    for label, found in rows.items():
        if found:
            gap = difference(found.gap, lead) if isinstance(found, Versus) else ""
            table.rows.append([label, *(number(found.scores, output) for output in outputs), gap])
    return table


class ControlsView(View):
    table_stems = ("controls-{system}",)
    place = 70

    def of_system(self, name: str) -> list[Block]:
        if not CONTROLS.of(self.results.systems[name]):
            return []
        return [replace(controls_table(self.results, name), stem=self.stem("controls", name))]
