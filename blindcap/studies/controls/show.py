"""The tables of the controls."""

from __future__ import annotations

from blindcap.rendering.cells import Cell, difference, number, percentage
from blindcap.rendering.prose import direction_note, heading, sentences, when
from blindcap.rendering.table import Table
from blindcap.scoring.output import Scores
from blindcap.studies.blind.result import BlindFindings, sighted
from blindcap.studies.controls.result import ControlFindings
from blindcap.studies.core.overview import Overview, having, kinds_of_word
from blindcap.studies.core.results import Measured, Versus
from blindcap.support.errors import listed


def _rows(
    overview: Overview, found: ControlFindings, blind: BlindFindings, name: str
) -> dict[str, Measured | None]:
    entry, controls = overview.systems[name], found.systems[name].controls
    own = blind.systems[name].blind if name in blind.systems else None
    words = kinds_of_word(own.keep if own else ["noun"])
    return {
        "the system": Measured(entry.images, entry.first_run),
        f"the system, on the blind translation's {overview.items}": own.system if own else None,
        f"the blind translation of its {words}": own,
        f"the training caption with the most similar {words}": controls.get("retrieval"),
        f"only the system's {words}, shuffled": controls.get("bare_nouns"),
        "“There is a …” for each of the system's nouns": controls.get("noun_list"),
        f"the blind translation for another {overview.item}": controls.get("other_image"),
        f"the same caption for all {overview.items}": controls.get("constant"),
        "the system, against one reference fewer": controls.get("system_on_fewer_references"),
        "one person, against the other references": controls.get("people"),
    }


def controls_table(
    overview: Overview, found: ControlFindings, blind: BlindFindings
) -> Table | None:
    if not found.systems:
        return None
    outputs, lead = overview.key_outputs, overview.lead
    table = Table(
        "What simpler captions score in a system's place",
        ["System", "Captions", *map(heading, outputs), f"{lead.label} gap"],
        note=sentences(direction_note(outputs), _skipped(overview, blind)),
        explanation=sentences(
            "These rows show what a score is worth, by scoring captions that were made in simpler "
            f"ways. The gap is the system's {lead.label} minus that of the row, on the same "
            f"{overview.items} and references.",
            when(
                any("people" in one.controls for one in found.systems.values()),
                "A person cannot be scored against their own caption, so a system's last two rows "
                "have one reference fewer. Compare those two only with each other.",
            ),
        ),
        stem="controls",
        is_by_system=True,
    )
    for name in overview.labels:
        for label, measured in _rows(overview, found, blind, name).items():
            if measured:
                gap = difference(measured.gap, lead) if isinstance(measured, Versus) else ""
                table.rows.append(
                    [name, label, *(number(measured.scores, o) for o in outputs), gap]
                )
    return table


def _skipped(overview: Overview, blind: BlindFindings) -> str:
    return when(
        any(one.blind.system for one in blind.systems.values()),
        f"The blind translations and the one caption for all are scored without the "
        f"{overview.items} that the translator was trained on.",
    )


def floor_table(overview: Overview, found: ControlFindings, blind: BlindFindings) -> Table | None:
    """The share that survives, counted from what captions score that know nothing of the image."""
    item = overview.item
    weak = [name for name, one in blind.systems.items() if one.blind.weak_translator]
    table = Table(
        "How much survives blind, beyond what any caption scores",
        ["System", "Score", "Survives beyond the floor %", "System's", "Blind"]
        + [f"Wrong {item}", "Same for all"],
        note=sentences(
            when(weak, f"The translator is weak on {listed(weak)}: the truth may be much higher."),
            _skipped(overview, blind),
        ),
        explanation=f"Even a caption that has nothing to do with the {item} scores above zero. "
        f"“Wrong {item}” scores the blind caption of another {item}, and “Same for all” scores "
        f"one typical caption for every {item}. The higher of these two is the floor. We take it "
        "off both the system's score and the blind one, and then divide. If the system has 40, "
        "the blind captions 34 and the wrong ones 10, then 24 of 30 points survive, or 80%. “n/a” "
        "stands where the percentage would reflect length or style, or where the system's score "
        "is too near zero.",
        stem="floor",
        is_by_system=True,
    )
    for name in (name for name in overview.labels if name in blind.systems and found.systems):
        own, controls = blind.systems[name].blind, found.systems[name]
        shares = controls.recovered_above_floor or Scores()
        for output in having(overview.outputs_with("headline"), shares):
            floors = [controls.controls[key].scores for key in ("other_image", "constant")]
            scores = [sighted(overview.systems[name], own), own.scores, *floors]
            reason = own.no_share.get(output.name)
            share: Cell = f"n/a ({reason})" if reason else percentage(shares, output)
            cells = (number(each, output, bare=True) for each in scores)
            table.rows.append([name, output.label, share, *cells])
    return table if table.rows else None
