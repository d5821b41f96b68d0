"""The tables about pairs of systems. As in the sentences, the system that is ahead comes first,
and a lead is positive where that system is the better one.
"""

from __future__ import annotations

from blindcap.rendering.cells import (
    Cell,
    Number,
    count,
    number,
)
from blindcap.rendering.prose import (
    heading,
    sentences,
    when,
)
from blindcap.rendering.table import Table
from blindcap.scoring.output import Output, Scores
from blindcap.studies.blind.result import BLIND_LEAD
from blindcap.studies.bounds.result import MASKED
from blindcap.studies.comparison.result import (
    AT_EQUAL_LENGTH,
    EXPLANATION,
    EXTRA_WORDS,
    EXTRA_WORDS_NOTE,
    EqualLength,
    cause_name,
)
from blindcap.studies.core import ranking
from blindcap.studies.core.ranking import Lead
from blindcap.studies.core.results import (
    SIGNIFICANT,
    Comparison,
    Results,
)
from blindcap.support.errors import counted

_LEAD_NOTE = "A lead is positive where the first system is the better one"
_P_NOTE = "p is how often two equally good systems would differ so much by chance."
_EQUAL_LENGTH_NOTE = (
    "At equal length, the longer of an image's two captions is cut to as many words as the shorter "
    "one has. If a lead goes away then, it came from saying more or less."
)


def _tests_note(results: Results) -> str:
    outputs = ranking.tested_outputs(results)
    pairs = len(results.comparisons)
    has_errors = not all(output.higher_is_better for output in outputs)
    return sentences(
        f"{_LEAD_NOTE}{when(has_errors, ', also for a score where lower is better')}.",
        _P_NOTE,
        when(pairs > 1, "It is adjusted for the number of pairs that were tested (Holm's method)."),
        f"Below {SIGNIFICANT}, we call a lead clear.",
    )


def _test_cells(
    results: Results, lead: Lead, tested: Comparison | EqualLength, output: Output
) -> list[Cell]:
    p = ranking.p_cell(results, tested.adjusted_p_values.of(output), tested.p_values.of(output))
    return [lead.advantage(tested.difference, output), p]


def comparisons_table(results: Results, at_equal_length: bool = False) -> Table:
    outputs = ranking.tested_outputs(results)
    where = "at equal length" if at_equal_length else "on the images that both have"
    table = Table(
        f"The lead of the first system over the second, {where}",
        ["First", "Second", "Images"],
        note=sentences(when(at_equal_length, _EQUAL_LENGTH_NOTE), _tests_note(results)),
        stem="equal-length" if at_equal_length else "comparisons",
    )
    table.header += [text for o in outputs for text in (o.label, f"p ({o.label})")]
    for lead in ranking.leads(results):
        tested = AT_EQUAL_LENGTH.of(lead.comparison) if at_equal_length else lead.comparison
        if tested:
            cells = [cell for o in outputs for cell in _test_cells(results, lead, tested, o)]
            table.rows.append([lead.ahead, lead.behind, count(lead.comparison.images), *cells])
    return table


def pair_table(results: Results, lead: Lead) -> Table:
    """One pair, with a row for each score."""
    pair = lead.comparison
    cut = AT_EQUAL_LENGTH.of(pair)
    # A system's own score is of all its images, and cannot stand beside a lead on fewer.
    names = [lead.ahead, lead.behind]
    if any(results.systems[name].images != pair.images for name in names):
        names = []
    table = Table(
        f"The lead of {lead.ahead} over {lead.behind}, on {counted(pair.images, 'image')}",
        ["Score", *names, "Lead", "p", *(["Lead at equal length", "p"] if cut else [])],
        note=sentences(_tests_note(results), when(cut, _EQUAL_LENGTH_NOTE)),
    )
    for output in ranking.tested_outputs(results):
        row: list[Cell] = [heading(output)]
        row += [number(results.systems[name].scores, output, bare=True) for name in names]
        row += _test_cells(results, lead, pair, output)
        table.rows.append(row + (_test_cells(results, lead, cut, output) if cut else []))
    return table


def causes_table(results: Results) -> Table | None:
    pairs = [lead.comparison for lead in ranking.leads(results)]
    explained = [
        (pair, explanation.causes_of, explanation.shares)
        for pair in pairs
        if (explanation := EXPLANATION.of(pair)) and explanation.shares and explanation.causes_of
    ]
    if not explained:
        return None
    output = results.output_named(explained[0][1])
    causes = list(dict.fromkeys(share.cause for _, _, shares in explained for share in shares))
    table = Table(
        f"How much of a lead in {output.label} each kind of difference explains, in %",
        ["Ahead", "Behind", *map(cause_name, causes)],
        note=sentences(
            "To see how much of A's lead over B comes from verbs, we give B's captions A's verbs, "
            "and the other way round. If that moves each score by 3 of the 10 points between them, "
            "verbs explain 30%. A share can be negative or over 100, and a row need not sum to "
            "100.",
            when(EXTRA_WORDS in causes, EXTRA_WORDS_NOTE),
            "n/a means that the two systems hardly differ in that. Pairs whose lead is unclear or "
            "near zero are left out.",
        ),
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
    categories = next((list(masks) for masks in map(MASKED.of, pairs) if masks), [])
    has_blind = any(map(BLIND_LEAD.of, pairs))
    if not categories and not has_blind:
        return None
    header = ["First", "Second", "Score", "Images", "Lead"] + (["Blind lead"] if has_blind else [])
    table = Table(
        "How each lead changes without sight, or if one word category always counts as right",
        [*header, *categories],
        stem="leads",
        note=sentences(
            f"{_LEAD_NOTE}.",
            when(
                has_blind,
                "The blind lead is the one between the two systems' blind translations, which a "
                "model wrote from their nouns alone.",
            ),
            when(
                categories,
                "Under a category stands how much the lead grows or shrinks if any word of that "
                "category matches any other. That does not show what caused the lead.",
            ),
        ),
    )
    for lead in ranking.leads(results):
        pair = lead.comparison
        blind = BLIND_LEAD.of(pair)
        masks = MASKED.of(pair)
        parts: list[Scores | None] = [pair.difference]
        if has_blind:
            parts.append(blind.blind_difference if blind else None)
        parts += [masks[category].change if masks else None for category in categories]
        for output in results.outputs_with("headline"):
            names: list[Cell] = [lead.ahead, lead.behind, output.label, count(pair.images)]
            table.rows.append([*names, *(lead.advantage(part, output) for part in parts)])
    return table
