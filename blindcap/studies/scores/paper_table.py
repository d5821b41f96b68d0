"""The table to paste into a paper: the best in bold, and marks against a baseline."""

from __future__ import annotations

from dataclasses import replace

from blindcap.rendering.cells import (
    Cell,
    Number,
    count,
    number,
)
from blindcap.rendering.prose import (
    direction_note,
    heading,
    sentences,
    when,
)
from blindcap.rendering.table import Table
from blindcap.scoring.output import Output
from blindcap.studies.core import ranking
from blindcap.studies.core.results import (
    SIGNIFICANT,
    Comparison,
    Results,
)

BETTER = "†"
WORSE = "‡"
_MIXED_NOTE = (
    "Systems with different letters were scored on different images and are not comparable."
)


def _in_usual_order(results: Results) -> list[Output]:
    outputs = results.outputs_with("headline", "score")
    return sorted(outputs, key=lambda output: output.place_in_papers)


def _against_baseline(results: Results) -> dict[str, Comparison]:
    baseline = results.baseline
    pairs = results.comparisons if baseline else []
    return {pair.second if pair.first == baseline else pair.first: pair for pair in pairs}


def _mark(name: str, pair: Comparison | None, output: Output) -> str:
    adjusted = pair.adjusted_p_values.of(output) if pair else None
    if pair is None or adjusted is None or adjusted >= SIGNIFICANT:
        return ""
    is_higher = (pair.difference.values[output.name] > 0) == (pair.first == name)
    return BETTER if is_higher == output.higher_is_better else WORSE


def _best(results: Results, output: Output) -> set[str]:
    """Of each set of images that has several systems. Those that print alike are equally best."""
    best: set[str] = set()
    for names in ranking.image_sets(results):
        cells = {name: number(results.systems[name].scores, output) for name in names}
        values = {name: cell.value for name, cell in cells.items() if cell.value is not None}
        if len(values) > 1:
            top = (max if output.higher_is_better else min)(values, key=values.__getitem__)
            best |= {name for name in values if str(cells[name]) == str(cells[top])}
    return best


def _marks_note(results: Results) -> str:
    tests = len(_against_baseline(results))
    resamples = results.swaps
    if not results.baseline:
        return ""
    if not tests or tests / (resamples + 1) >= SIGNIFICANT:
        return f"There are too few resamples or images to test against {results.baseline}."
    return (
        f"{BETTER} marks a score that is clearly better than that of the baseline, "
        f"{results.baseline}, and {WORSE} one that is clearly worse, on the images that both have. "
        f"Clearly means p < {SIGNIFICANT} in a paired test with {resamples:,} resamples, after "
        "Holm's adjustment for the number of systems in that column."
    )


def paper_table(results: Results, with_p_values: bool = False, has_bold: bool = True) -> Table:
    """CSV can hold no marks, and gets the adjusted p-values in columns of their own."""
    outputs = _in_usual_order(results)
    pairs = _against_baseline(results)
    best = {output: _best(results, output) for output in outputs}
    sizes = [results.systems[names[0]].images for names in ranking.image_sets(results)]
    is_mixed = len(sizes) > 1
    tested = outputs if with_p_values and pairs else []
    header = ["System", "Images"] if is_mixed else ["System"]
    header += [*map(heading, outputs), "Length"]
    header += [f"Holm p ({output.label})" for output in tested]
    table = Table("Scores", header, sets_note=True, stem="paper")
    for name, label in ranking.labels(results).items():
        entry = results.systems[name]
        pair = pairs.get(name)
        row: list[Cell] = [label, count(entry.images)] if is_mixed else [label]
        for output in outputs:
            cell = number(entry.scores, output, bare=True)
            row.append(replace(cell, is_best=name in best[output], mark=_mark(name, pair, output)))
        row.append(number(entry.scores, ranking.length_output(results)))
        row += [ranking.adjusted_p_cell(results, pair, o) if pair else Number(None) for o in tested]
        table.rows.append(row)
    table.note = sentences(
        when(not is_mixed, f"On {sizes[0]:,} images."),
        "Length is the mean number of words.",
        when(is_mixed, _MIXED_NOTE),
        when(
            has_bold and any(best.values()),
            "Bold marks the best score in each column" + when(is_mixed, " for each letter") + ".",
        ),
        ranking.fewer_images_note(results),
        direction_note(outputs),
        _marks_note(results),
    )
    return table
