"""The tables of `blindcap probe`."""

from __future__ import annotations

from dataclasses import replace

from blindcap.rendering.cells import Cell, count, difference, number, percentage
from blindcap.rendering.prose import direction_note, heading, is_clear, sentences, when
from blindcap.rendering.table import Table
from blindcap.scoring.output import Output
from blindcap.studies.probe.descriptions import shared_opening
from blindcap.studies.probe.result import YARDSTICK, EditExample, ProbeResults
from blindcap.support.errors import listed

_TRAINED = "†"
_MOST_WORDS = 25
_WORDS_BEFORE_CHANGE = 5


def probe_table(results: ProbeResults) -> Table:
    yardstick = results.kinds[YARDSTICK].cost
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
        when("harmless" in results.kinds, "The harmless edit should cost nothing."),
        "No edit should earn anything.",
        "A negative figure is a gain.",
        when(
            any(found.trained_against for found in results.kinds.values()),
            f"{_TRAINED}: the metric was trained against such edits, so the figure proves less.",
        ),
    )
    return table


def changes_table(results: ProbeResults) -> Table:
    table = Table(
        "How each kind of edit changes a caption's score, in points",
        ["Edit", *map(heading, results.outputs)],
    )
    for kind, edit in results.kinds.items():
        changes = [difference(edit.cost, output, -output.direction) for output in results.outputs]
        table.rows.append([kind.replace("_", " "), *changes])
    gains = (_gains(results, output) for output in results.outputs)
    table.note = sentences(*gains, direction_note(results.outputs))
    return table


def _gains(results: ProbeResults, output: Output) -> str:
    """A sentence that names the edits that clearly improve this score, if there are any."""
    costs = {kind: number(edit.cost, output) for kind, edit in results.kinds.items()}
    rewarded = [
        kind.replace("_", " ")
        for kind, cost in costs.items()
        if is_clear(cost) and round((cost.value or 0) * cost.scale, cost.digits) < 0
    ]
    return when(rewarded, f"{output.label} rewards these edits: {listed(rewarded)}.")


def _around_change(example: EditExample) -> tuple[str, str]:
    """A description is shown from a few words before the edit."""
    before = example.before.split()
    after = example.after.split()
    if len(before) <= _MOST_WORDS:
        return example.before, example.after
    start = max(0, shared_opening(before, after) - _WORDS_BEFORE_CHANGE)

    def shortened(words: list[str]) -> str:
        end = start + _MOST_WORDS
        shown = " ".join(words[start:end])
        return sentences(when(start, "..."), shown, when(end < len(words), "..."))

    return shortened(before), shortened(after)


def examples_table(results: ProbeResults) -> Table:
    table = Table("One example of each", ["Edit", "Caption"])
    for kind, edit in results.kinds.items():
        before, after = _around_change(edit.example)
        table.rows.append([kind.replace("_", " "), before])
        table.rows.append(["", f"-> {after}"])
    return table


def probe_tables(results: ProbeResults) -> list[Table]:
    return [probe_table(results), changes_table(results), examples_table(results)]
