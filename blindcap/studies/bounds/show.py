"""The tables about one system: its categories, its room against people, and the controls."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from blindcap.rendering.cells import Cell, Number, Words, difference, number
from blindcap.rendering.table import Table
from blindcap.studies.core import ranking as layout
from blindcap.studies.core.ranking import heading, sentences, when
from blindcap.studies.core.results import Output, Results, SystemResult, Versus
from blindcap.studies.hallucination.show import by_object_table

_CONTROLS = {
    "retrieval": "retrieved training caption",
    "bare_nouns": "bare {words}",
    "other_image": "blind, another image's {words}",
    "constant": "one caption for all images",
    "system_on_fewer_references": "system, one reference fewer",
    "people": "people, one against the others",
}
BOUNDS_NOTE = (
    "Lower: none of the category's words matches. Upper: any of them matches any other. "
    "Loss and room are their distances from the score; clipping can make room negative."
)


def bounds_table(name: str, entry: SystemResult, outputs: Sequence[Output]) -> Table:
    columns = [f"{o.label} {side}" for o in outputs for side in ("lower", "upper", "loss", "room")]
    scores = ", ".join(f"{output.label} {number(entry.scores, output)}" for output in outputs)
    table = Table(
        f"Bounds of {name}: {scores}, {entry.images:,} images",
        ["Category", *columns],
        note=BOUNDS_NOTE,
    )
    for category, bounds in (entry.bounds or {}).items():
        row: list[Cell] = [category]
        sides = bounds.lower, bounds.upper
        for output in outputs:
            row += [number(side.scores, output, bare=True) for side in sides]
            row += [number(side.distance, output, signed=True) for side in sides]
        table.rows.append(row)
    return table


def by_category_table(results: Results, name: str) -> Table:
    by_category = results.systems[name].by_category or {}
    shown = results.outputs_with("headline", "score")
    outputs = [o for o in shown if any(one.of(o) is not None for one in by_category.values())]
    return Table(
        f"Each category of {name} on its own",
        ["Category", *map(heading, outputs)],
        [[category, *(number(one, o) for o in outputs)] for category, one in by_category.items()],
        "Precision: how well the references support the system's words of the category. "
        "Recall: how well the system covers the references' words of it. Synonyms count.",
    )


def room_table(results: Results, name: str) -> Table:
    entry = results.systems[name]
    outputs = [o for o in layout.masked_outputs(results, entry) if o.role == "headline"]
    sides = ("system", "people", "excess")
    table = Table(
        f"Room of {name}, against a person's",
        ["Category", *(f"{output.label} {side}" for output in outputs for side in sides)],
        note="Room is what the score gains when all of a category's words count as right. One "
        "reference is held out as a person's caption, and both are scored on the others. Excess "
        "is the system's room minus the person's. †: clear of zero, allowing for the number of "
        "categories.",
    )
    for category, room in (entry.room or {}).items():
        row: list[Cell] = [category]
        for output in outputs:
            row += [
                number(side, output, signed=True, bare=True) for side in (room.system, room.people)
            ]
            mark = when(output.name in room.clear, "†")
            row.append(replace(number(room.excess, output, signed=True), mark=mark))
        table.rows.append(row)
    return table


def controls_table(results: Results, name: str) -> Table:
    entry, outputs = results.systems[name], layout.key_outputs(results)
    lead, blind = layout.lead_output(results), entry.blind
    table = Table(
        f"Controls for {name}",
        ["Captions", *map(heading, outputs), f"{lead.label} gap"],
        note=sentences(
            "Gap: the system minus these captions, on the same images and references. People and "
            "the row above them have one reference fewer, so compare only those two.",
            when(
                blind and blind.system, "Blind and constant captions leave out the training images."
            ),
            layout.direction_note(outputs),
        ),
    )
    words, controls = layout.plural(blind.keep if blind else ["noun"]), entry.controls or {}
    rows = {"system": entry, "system, on the blind part's images": blind.system if blind else None}
    rows[f"blind, from its {words}"] = blind
    rows |= {text.replace("{words}", words): controls.get(key) for key, text in _CONTROLS.items()}
    for label, found in rows.items():
        if found:
            gap = difference(found.gap, lead) if isinstance(found, Versus) else ""
            table.rows.append([label, *(number(found.scores, output) for output in outputs), gap])
    return table


def categories_table(results: Results, name: str) -> Table:
    shares = ["% of predictions", "% of references", "Precision %"]
    table = Table(
        f"Words of {name}",
        ["Category", *shares, "Wrong most", "Missed most"],
        note="Wrong: predicted, but in none of the image's references. Missed: in at least one of "
        "them, but not predicted. The counts are images.",
    )
    for category, found in (results.systems[name].categories or {}).items():
        numbers = found.share_of_predictions, found.share_of_references, found.precision
        lists = {"wrong": found.wrong, "missed": found.missed}
        words = [Words(name, category, kind, counts[:5]) for kind, counts in lists.items()]
        table.rows.append([category, *map(Number, numbers), *words])
    return table


def system_tables(results: Results, name: str) -> dict[str, Table]:
    """By the key of the results that each shows, which is also how its files' names start."""
    entry = results.systems[name]
    makers = {
        "hallucination": by_object_table,
        "room": room_table,
        "bounds": lambda *_: bounds_table(name, entry, layout.masked_outputs(results, entry)),
        "by_category": by_category_table,
        "controls": controls_table,
        "categories": categories_table,
    }
    return {key: make(results, name) for key, make in makers.items() if getattr(entry, key)}
