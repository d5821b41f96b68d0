"""The tables with a row for each pair of systems."""

from __future__ import annotations

from blindcap.rendering.cells import (
    Cell,
    Number,
    count,
    difference,
    p_value,
)
from blindcap.rendering.prose import (
    direction_note,
    heading,
    sentences,
    when,
)
from blindcap.rendering.table import Table
from blindcap.scoring.output import Scores
from blindcap.studies.blind.result import BLIND_LEAD
from blindcap.studies.bounds.result import MASKED
from blindcap.studies.comparison.result import (
    AT_EQUAL_LENGTH,
    EXPLANATION,
    cause_name,
)
from blindcap.studies.core import ranking
from blindcap.studies.core.results import (
    Results,
)


def comparisons_table(results: Results, at_equal_length: bool = False) -> Table:
    outputs = ranking.tested_outputs(results)
    where = (
        "with both cut to the shorter one's words"
        if at_equal_length
        else "on the images that both have"
    )
    table = Table(
        f"Paired differences, first minus second, {where}",
        ["First", "Second", "Images"],
        stem="equal-length" if at_equal_length else "comparisons",
        note=sentences(
            "p is the chance of so large a difference between equally good systems, from a paired "
            "randomization test. It is not adjusted for the number of pairs.",
            when(at_equal_length, "A difference that goes away here came from length."),
            direction_note(outputs),
        ),
    )
    table.header += [text for o in outputs for text in (heading(o), f"p ({o.label})")]
    for pair in results.comparisons:
        tested = AT_EQUAL_LENGTH.of(pair) if at_equal_length else pair
        if not tested:
            continue
        row: list[Cell] = [pair.first, pair.second, count(pair.images)]
        for output in outputs:
            p = tested.p_values.of(output)
            row += (
                difference(tested.difference, output),
                p_value(p, ranking.is_at_floor(results, p)),
            )
        table.rows.append(row)
    return table


def causes_table(results: Results) -> Table | None:
    explained = [
        (pair, explanation.causes_of, explanation.shares)
        for pair in results.comparisons
        if (explanation := EXPLANATION.of(pair)) and explanation.shares and explanation.causes_of
    ]
    if not explained:
        return None
    output = results.output_named(explained[0][1])
    causes = list(dict.fromkeys(share.cause for _, _, shares in explained for share in shares))
    table = Table(
        f"What each kind of difference explains of a clear lead in {output.label}, in %",
        ["Ahead", "Behind", *map(cause_name, causes)],
        note="Each share is what it is worth to swap that difference between the two systems' "
        "captions. Shares need not sum to 100. n/a: the captions hardly differ in that.",
        stem="causes",
    )
    for pair, _, shares in explained:
        cells = {share.cause: Number(share.share, share.interval, digits=0) for share in shares}
        names = sorted((pair.first, pair.second), key=lambda name: name != pair.better_by(output))
        table.rows.append([*names, *(cells.get(cause, Number(None)) for cause in causes)])
    return table


def leads_table(results: Results) -> Table | None:
    """For every pair and main score: the lead, the lead blind, and its change under each mask."""
    pairs = results.comparisons
    categories = list(MASKED.of(pairs[0]) or {})
    has_blind = any(map(BLIND_LEAD.of, pairs))
    if not categories and not has_blind:
        return None
    header = ["First", "Second", "Score", "Images", "Difference"] + (["Blind"] if has_blind else [])
    table = Table(
        "Each difference blind and under a mask, first minus second",
        [*header, *categories],
        stem="leads",
        note=sentences(
            when(has_blind, "Blind: the difference between the two systems' blind captions."),
            when(
                categories,
                "A category's column is the change in the difference when all its words count as "
                "one and the same word, in captions and references alike. That is no measure of "
                "a cause.",
            ),
        ),
    )
    for pair in pairs:
        for output in results.outputs_with("headline"):
            parts: list[Scores | None] = [pair.difference]
            if has_blind:
                blind = BLIND_LEAD.of(pair)
                parts.append(blind.blind_difference if blind else None)
            parts += [masked.change for masked in (MASKED.of(pair) or {}).values()]
            names: list[Cell] = [pair.first, pair.second, heading(output)]
            table.rows.append([*names, count(pair.images), *(difference(p, output) for p in parts)])
    return table
