"""Where the leads come from, as a table and in sentences."""

from __future__ import annotations

from blindcap.rendering.cells import Number
from blindcap.rendering.prose import sentences, when, with_interval
from blindcap.rendering.table import Table
from blindcap.studies.causes.result import (
    EMPTY,
    EXTRA_WORDS,
    WORD_ORDER,
    CauseFindings,
    is_sizeable,
)
from blindcap.studies.core.overview import Lead, Overview, kinds_of_word
from blindcap.support.errors import listed

_EXTRA_WORDS_NOTE = (
    "Extra words are those that only the longer captions have. We do not call them length, "
    "because the lead stays when both captions are cut to the same length."
)


def _name(cause: str) -> str:
    names = {WORD_ORDER: "word order", EMPTY: "empty captions", EXTRA_WORDS: "extra words"}
    return names.get(cause) or kinds_of_word([cause])


def causes_table(overview: Overview, found: CauseFindings) -> Table | None:
    every = ((lead.comparison, found.pairs.get(lead.comparison.names)) for lead in overview.leads)
    explained = [(pair, one) for pair, one in every if one and one.shares and one.causes_of]
    if not explained:
        return None
    output = overview.output_named(explained[0][1].causes_of or "")
    causes = list(dict.fromkeys(share.cause for _, one in explained for share in one.shares or []))
    table = Table(
        f"How much of a lead in {output.label} each kind of difference explains, in %",
        ["Ahead", "Behind", *map(_name, causes)],
        explanation=sentences(
            "To see how much of A's lead over B comes from verbs, we give B's captions A's verbs, "
            "and the other way round. If that moves each score by 3 of the 10 points between them, "
            "verbs explain 30%. A share can be negative or over 100, and a row need not sum to "
            "100.",
            when(EXTRA_WORDS in causes, _EXTRA_WORDS_NOTE),
            "n/a means that the two systems hardly differ in that. Pairs whose lead is unclear or "
            "near zero are left out.",
        ),
        stem="causes",
    )
    for pair, one in explained:
        cells = {s.cause: Number(s.share, s.interval, digits=0) for s in one.shares or []}
        names = pair.names if pair.test.favours_first(output) else pair.names[::-1]
        table.rows.append([*names, *(cells.get(cause, Number(None)) for cause in causes)])
    return table


def causes_in_words(overview: Overview, found: CauseFindings, lead: Lead) -> str:
    explanation = found.pairs.get(lead.comparison.names)
    if not explanation or not explanation.causes_of:
        return ""
    output = overview.output_named(explanation.causes_of)
    whose = f"the lead of {lead.comparison.better_by(output)} in {output.label}"
    if not explanation.shares:
        return f"We do not divide {whose} among causes, since it is too near zero for that."
    extra = [part for part in explanation.shares if part.cause == EXTRA_WORDS and is_sizeable(part)]
    parts = [
        f"{_name(cause.cause)} {with_interval(Number(cause.share, cause.interval, digits=0), '%')}"
        for cause in [*explanation.causes, *extra]
    ]
    if not parts:
        return f"No one kind of difference clearly explains as much as a fifth of {whose}."
    return sentences(
        f"The main causes of {whose}: {listed(parts)}.", when(extra, _EXTRA_WORDS_NOTE)
    )
