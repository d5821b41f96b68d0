"""The tables of `blindcap probe`."""

from __future__ import annotations

from dataclasses import replace

from blindcap.rendering.cells import Cell, count, number, percentage
from blindcap.rendering.prose import sentences, when
from blindcap.rendering.table import Table
from blindcap.studies.probe.result import ProbeResults
from blindcap.support.errors import listed

_TRAINED = "†"


def probe_table(results: ProbeResults) -> Table:
    yardstick = results.kinds["object"].cost
    table = Table(
        "What each kind of edit costs, in % of what a wrong object costs",
        ["Edit", "Captions", *(output.label for output in results.outputs)],
        sets_note=True,
    )
    for kind, found in results.kinds.items():
        row: list[Cell] = [kind.replace("_", " "), count(found.edited)]
        for output in results.outputs:
            mark = when(output.key in found.trained_against, _TRAINED)
            row.append(replace(percentage(found.share, output), digits=0, mark=mark))
        table.rows.append(row)
    costs = [f"{number(yardstick, output)} {output.label}" for output in results.outputs]
    table.note = sentences(
        f"A wrong object costs a caption {listed(costs)} on average.",
        "The harmless edit should cost nothing, and every other something.",
        when(
            any(found.trained_against for found in results.kinds.values()),
            f"{_TRAINED}: the metric was trained against such edits, so the figure proves less.",
        ),
    )
    return table


def examples_table(results: ProbeResults) -> Table:
    table = Table("One example of each", ["Edit", "Caption"])
    for kind, found in results.kinds.items():
        table.rows.append([kind.replace("_", " "), found.example.before])
        table.rows.append(["", f"-> {found.example.after}"])
    return table
