"""The table to paste into a paper: the best in bold, and marks against a baseline."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from blindcap.rendering.cells import Cell, Number, count, number
from blindcap.rendering.prose import direction_note, heading, sentences, when
from blindcap.rendering.table import Table
from blindcap.scoring.output import Output
from blindcap.scoring.paired import SIGNIFICANT
from blindcap.studies.core.overview import Comparison, Overview, images_behind
from blindcap.studies.scores.show import Column, caveats, facts

BETTER = "†"
WORSE = "‡"


def _against_baseline(overview: Overview) -> dict[str, Comparison]:
    leads = overview.leads if overview.baseline else []
    return {
        lead.behind if lead.ahead == overview.baseline else lead.ahead: lead.comparison
        for lead in leads
    }


def _mark(overview: Overview, name: str, pair: Comparison | None, output: Output) -> str:
    """A difference too small to show in the table gets none."""
    if pair is None or not pair.test.is_clear(output):
        return ""
    if len({str(number(overview.systems[both].scores, output)) for both in pair.names}) == 1:
        return ""
    return BETTER if pair.better_by(output) == name else WORSE


def _best(overview: Overview, output: Output) -> set[str]:
    """Of each set of images that has several systems. Those that print alike are equally best."""
    best: set[str] = set()
    for names in overview.rankings:
        ranked = filter(overview.is_ranked, names)
        cells = {name: number(overview.systems[name].scores, output) for name in ranked}
        values = {name: cell.value for name, cell in cells.items() if cell.value is not None}
        if len(values) > 1:
            top = (max if output.higher_is_better else min)(values, key=values.__getitem__)
            best |= {name for name in values if str(cells[name]) == str(cells[top])}
    return best


def _marks_note(overview: Overview) -> str:
    if not overview.baseline or not overview.is_ranked(overview.baseline):
        return ""
    tests = len(_against_baseline(overview))
    if not tests or tests / (overview.swaps + 1) >= SIGNIFICANT:
        return (
            f"There are too few resamples or {overview.items} to test against {overview.baseline}."
        )
    return (
        f"{BETTER} marks a score that is clearly better than that of the baseline, "
        f"{overview.baseline}, and {WORSE} one that is clearly worse, on the {overview.items} "
        f"that both have. Clearly means p < {SIGNIFICANT} in a paired test with "
        f"{overview.swaps:,} resamples, after Holm's adjustment for the number of systems in that "
        "column."
    )


def paper_table(
    overview: Overview,
    verdicts: Sequence[Column] = (),
    verdicts_note: str = "",
    with_p_values: bool = False,
    has_bold: bool = True,
) -> Table:
    """CSV can hold neither marks nor a note, so `with_p_values` it gets columns in their place."""
    systems = overview.systems
    outputs = sorted(overview.outputs_with("headline", "score"), key=lambda o: o.place_in_papers)
    pairs = _against_baseline(overview)
    best = {output: _best(overview, output) for output in outputs}
    is_mixed = bool(overview.comparability)
    is_partial = any(entry.scored_images for entry in systems.values())
    tested = outputs if with_p_values and pairs else []
    after = [*facts(overview), *verdicts]
    has_sizes = is_mixed or (with_p_values and is_partial)

    header = ["System", overview.items.capitalize()] if has_sizes else ["System"]
    header += [*map(heading, outputs), *(column.header for column in after)]
    header += [f"Holm p ({output.label})" for output in tested]
    table = Table("Scores", header, sets_note=True, is_one_piece=True, stem="paper")
    for name, label in overview.labels.items():
        entry, pair = systems[name], pairs.get(name)
        size = max((images_behind(entry, output) for output in outputs), default=entry.images)
        row: list[Cell] = [label, count(size)] if has_sizes else [label]
        for output in outputs:
            cell = number(entry.scores, output, bare=True)
            is_best = name in best[output]
            row.append(replace(cell, is_best=is_best, mark=_mark(overview, name, pair, output)))
        row += [column.cell(name) for column in after]
        row += [overview.adjusted_p_cell(pair.test, o) if pair else Number(None) for o in tested]
        table.rows.append(row)
    table.note = sentences(
        when(not is_mixed, f"On {overview.counted(size)}."),
        "Length is the mean number of words.",
        overview.comparability,
        when(
            has_bold and any(best.values()),
            "Bold marks the best score in each column" + when(is_mixed, " for each letter") + ".",
        ),
        direction_note(outputs),
        _marks_note(overview),
        verdicts_note,
        caveats(overview),
        overview.advice,
    )
    return table
