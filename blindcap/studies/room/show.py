"""Where a system has more room than a person, as a table and in sentences."""

from __future__ import annotations

from dataclasses import replace

from blindcap.rendering.blocks import Block, Section
from blindcap.rendering.cells import (
    Cell,
    number,
)
from blindcap.rendering.prose import (
    sentences,
    shows_above_zero,
    when,
    with_interval,
)
from blindcap.rendering.table import Table
from blindcap.studies.bounds.result import (
    bounded_outputs,
)
from blindcap.studies.core.ranking import plural
from blindcap.studies.core.results import (
    Results,
)
from blindcap.studies.core.study import View
from blindcap.studies.room.result import ROOM
from blindcap.support.errors import listed


def room_table(results: Results, name: str) -> Table:
    entry = results.systems[name]
    outputs = [o for o in bounded_outputs(results, entry) if o.role == "headline"]
    sides = ("system", "people", "excess")
    table = Table(
        f"The room that {name} has to improve, beside a person's",
        ["Category", *(f"{output.label} {side}" for output in outputs for side in sides)],
        note="A category's room is what the score would gain if all its words counted as right. "
        "Even a person's caption has room, so we take one reference of each image as a person's "
        "caption, and score both it and the system against the other references. The excess is "
        "the system's room minus the person's. † marks an excess that is clearly above zero, "
        "allowing for the number of categories.",
    )
    for category, room in (ROOM.of(entry) or {}).items():
        row: list[Cell] = [category]
        for output in outputs:
            row += [
                number(side, output, signed=True, bare=True) for side in (room.system, room.people)
            ]
            mark = when(output.name in room.clear, "†")
            row.append(replace(number(room.excess, output, signed=True), mark=mark))
        table.rows.append(row)
    return table


def room_sentences(results: Results, name: str) -> str:
    """Where one system has more room than a person has."""
    entry = results.systems[name]
    output = next((o for o in bounded_outputs(results, entry) if o.role == "headline"), None)
    if not output:
        return ""
    rooms = ROOM.of(entry)
    if not rooms:
        return (
            f"We cannot say where {name} has room to improve. That takes a person's caption to "
            "compare with, and so at least two references for an image."
        )
    excess = {c: number(r.excess, output, signed=True) for c, r in rooms.items()}
    if not any(cell.interval for cell in excess.values()):
        return (
            f"Without intervals, no category of {name} can be said to have more room than people's."
        )
    clear = [category for category in rooms if output.name in rooms[category].clear]
    clear = [
        c
        for c in clear
        if all(shows_above_zero(number(s, output)) for s in (rooms[c].excess, rooms[c].system))
    ]
    if not clear:
        return (
            f"By {output.label}, no word category stands out for {name}. If all the words of any "
            "one category were right, it would not clearly gain more than a person's caption would."
        )
    first, *rest = sorted(clear, key=lambda category: -(excess[category].value or 0))
    gains = [
        number(side, output, signed=True) for side in (rooms[first].system, rooms[first].people)
    ]
    others = [f"{plural([category])} ({excess[category]})" for category in rest]
    return sentences(
        f"{name} has more room than a person in {plural([first])}. If all of them were right, its "
        f"{output.label} would change by {gains[0]}, and that of a person's caption by {gains[1]}. "
        f"The difference, which we call the excess, is {with_interval(excess[first])}.",
        when(rest, f"There is also a clear excess in {listed(others)}."),
    )


class RoomView(View):
    table_stems = ("room-{system}",)
    place = 50

    def answers(self, subject: str) -> list[Section]:
        text = room_sentences(self.results, subject)
        return [Section(f"Where {subject} has room to improve", [text])] if text else []

    def of_system(self, name: str) -> list[Block]:
        table = replace(room_table(self.results, name), stem=self.stem("room", name))
        return [room_sentences(self.results, name), table if table.rows else None]
