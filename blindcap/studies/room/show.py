"""Where a system has more room than a person, as a table and in sentences."""

from __future__ import annotations

from dataclasses import replace

from blindcap.rendering.cells import Cell, number
from blindcap.rendering.prose import sentences, shows_above_zero, when
from blindcap.rendering.table import Table
from blindcap.studies.bounds.result import BoundsFindings, bounded_outputs
from blindcap.studies.core.overview import Overview, kinds_of_word
from blindcap.studies.room.result import RoomFindings
from blindcap.support.errors import listed


def room_table(overview: Overview, found: RoomFindings, bounds: BoundsFindings) -> Table | None:
    outputs = [o for o in bounded_outputs(overview, bounds) if o.role == "headline"]
    sides = ("excess", "system", "people")
    table = Table(
        "The room to improve, beside a person's",
        ["System", "Category", *(f"{o.label} {side}" for o in outputs for side in sides)],
        note="† marks an excess that is clearly above zero, allowing for the number of categories.",
        explanation="A category's room is what the score would gain if all its words counted as "
        "right. Even a person's caption has room, so we take one reference of each "
        f"{overview.item} as a person's caption, and score both it and the system against the "
        "other references. With one reference fewer, the system's room differs a little from its "
        "gain in the table of bounds. The excess is the system's room minus the person's.",
        stem="room",
        is_by_system=True,
    )
    for name in (name for name in overview.labels if name in found.systems):
        for category, room in (found.systems[name].room or {}).items():
            row: list[Cell] = [name, category]
            for output in outputs:
                mark = when(output.name in room.clear, "†")
                row.append(replace(number(room.excess, output, signed=True), mark=mark))
                row += [
                    number(s, output, signed=True, bare=True) for s in (room.system, room.people)
                ]
            table.rows.append(row)
    return table if table.rows else None


def room_in_words(
    overview: Overview, found: RoomFindings, bounds: BoundsFindings, name: str
) -> str:
    """The gain is that of the bounds, so that sentence and figure agree."""
    output = next((o for o in bounded_outputs(overview, bounds) if o.role == "headline"), None)
    if not output:
        return ""
    rooms = found.systems[name].room if name in found.systems else None
    if not rooms:
        return (
            f"We cannot say for {name}. That takes a person's caption to compare with, and so at "
            f"least two references for each {overview.item}."
        )
    excess = {category: number(room.excess, output) for category, room in rooms.items()}
    if not any(cell.interval for cell in excess.values()):
        return f"Without intervals, no kind of word can be said to stand out for {name}."
    clear = [
        category
        for category, room in rooms.items()
        if output.name in room.clear
        and all(shows_above_zero(number(side, output)) for side in (room.excess, room.system))
    ]
    if not clear:
        return (
            f"No kind of word stands out for {name}: by {output.label}, getting all of one kind "
            "right would not clearly help it more than it would help a person's caption."
        )
    first, *rest = sorted(clear, key=lambda category: -(excess[category].value or 0))
    gain = number((bounds.systems[name].bounds or {})[first].upper.distance, output)
    others = [f"{kinds_of_word([category])} ({excess[category]})" for category in rest]
    return sentences(
        f"Beside a person, {name} has the most room in {kinds_of_word([first])}. If all were "
        f"right, its {output.label} would rise by {gain}. Scored on equal terms, it gains "
        f"{excess[first]} more from them than a person's caption does.",
        when(rest, f"It also gains clearly more from {listed(others)}."),
    )
