"""The tables of the audit of hallucination."""

from __future__ import annotations

from blindcap.rendering.cells import Cell, Number, Words, count
from blindcap.rendering.table import Table
from blindcap.studies.core import ranking as layout
from blindcap.studies.core.results import Results

_LISTED_OBJECTS = 15
_LISTED_SENTENCES = 8


def by_sentence_table(results: Results) -> Table:
    found = {name: one.hallucination for name, one in results.systems.items() if one.hallucination}
    size = min(_LISTED_SENTENCES, max(len(one.by_sentence) for one in found.values()))
    table = Table(
        "CHAIRi ↓ in each sentence",
        ["System", *(f"Sentence {number}" for number in range(1, size + 1))],
        note="The share of a sentence's mentions that are hallucinated. Fewer captions have the "
        "later sentences, so those figures are less sure.",
    )
    for name, one in found.items():
        values = [*(sentence.chair_i for sentence in one.by_sentence), *[None] * size][:size]
        table.rows.append([layout.labels(results)[name], *map(Number, values)])
    return table


def by_object_table(results: Results, name: str) -> Table:
    found = results.systems[name].hallucination
    assert found
    table = Table(
        f"The objects that {name} hallucinates most",
        ["Object", "Hallucinated", "Mentions", "Hallucinated %"],
        note="Synonyms count together. The figures are mentions, so a caption may have several.",
    )
    for word, counts in list(found.by_object.items())[:_LISTED_OBJECTS]:
        if counts.hallucinated:
            row: list[Cell] = [Words(name, "", "object", [(word, None)])]
            row += count(counts.hallucinated), count(counts.mentions)
            table.rows.append([*row, Number(counts.hallucinated / counts.mentions)])
    return table
