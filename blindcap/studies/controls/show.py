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
from blindcap.studies.blind.result import BLIND
from blindcap.studies.controls.result import CONTROLS
from blindcap.studies.core import ranking
from blindcap.studies.core.ranking import plural
from blindcap.studies.core.results import (
    Measured,
    Results,
    Versus,
)
from blindcap.studies.core.study import View


def _labels(words: str, item: str) -> dict[str, str]:
    """By the name of each control, in the order of the table."""
    return {
        "retrieval": f"the training caption with the most similar {words}",
        "bare_nouns": f"only the system's {words}, shuffled",
        "other_image": f"the blind translation for another {item}",
        "constant": f"the same caption for all {item}s",
        "system_on_fewer_references": "the system, against one reference fewer",
        "people": "one person, against the other references",
    }


def controls_table(results: Results, name: str) -> Table:
    entry = results.systems[name]
    outputs = ranking.key_outputs(results)
    lead = ranking.lead_output(results)
    item = results.item
    blind = BLIND.of(entry)
    controls = CONTROLS.of(entry) or {}
    table = Table(
        f"What other captions score in the place of {name}'s",
        ["Captions", *map(heading, outputs), f"{lead.label} gap"],
        note=sentences(
            "These rows show what a score is worth, by scoring captions that were made in simpler "
            f"ways. The gap is {name}'s {lead.label} minus that of the row, on the same {item}s "
            "and references.",
            when(
                "people" in controls,
                "A person cannot be scored against their own caption, so the last two rows have "
                "one reference fewer. Compare those two only with each other.",
            ),
            when(
                blind and blind.system,
                "The blind translations and the one caption for all are scored without the "
                f"{item}s that the translator was trained on.",
            ),
            direction_note(outputs),
        ),
    )
    words = plural(blind.keep if blind else ["noun"])
    rows = {
        "the system": Measured(entry.images, entry.first_run),
        f"the system, on the blind translation's {item}s": blind.system if blind else None,
        f"the blind translation of its {words}": blind,
    }
    rows |= {label: controls.get(key) for key, label in _labels(words, item).items()}
    for label, measured in rows.items():
        if measured:
            gap = difference(measured.gap, lead) if isinstance(measured, Versus) else ""
            scores = (number(measured.scores, output) for output in outputs)
            table.rows.append([label, *scores, gap])
    return table


class ControlsView(View):
    table_stems = ("controls-{system}",)
    place = 70

    def of_system(self, name: str) -> list[Block]:
        if not CONTROLS.of(self.results.systems[name]):
            return []
        return [replace(controls_table(self.results, name), stem=self.stem("controls", name))]
