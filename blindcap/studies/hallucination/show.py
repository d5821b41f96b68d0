"""The tables of the audit of hallucination."""

from __future__ import annotations

from functools import partial

from blindcap.rendering.blocks import Block, Drawing, Section
from blindcap.rendering.cells import (
    Cell,
    Number,
    Words,
    count,
    difference,
)
from blindcap.rendering.prose import (
    is_clear,
    sentences,
    when,
    with_interval,
)
from blindcap.rendering.table import Table
from blindcap.scoring.output import Output
from blindcap.studies.core import ranking
from blindcap.studies.core.ranking import Lead
from blindcap.studies.core.results import (
    Results,
)
from blindcap.studies.core.study import View
from blindcap.studies.hallucination.result import (
    AT_EQUAL_RECALL,
    HALLUCINATION,
    Hallucination,
)
from blindcap.support.errors import counted, listed

_LISTED_OBJECTS = 15
_LISTED_SENTENCES = 8
_NAMED_OBJECTS = 3
_FEWEST_MENTIONS = 100  # A sentence with fewer has too unsure a CHAIRi to be quoted.


def by_sentence_table(results: Results) -> Table:
    found = HALLUCINATION.by_system(results)
    size = min(_LISTED_SENTENCES, max(len(one.by_sentence) for one in found.values()))
    table = Table(
        "CHAIRi ↓ in each sentence",
        ["System", *(f"Sentence {number}" for number in range(1, size + 1))],
        note="The share of a sentence's mentions that are hallucinated. Fewer captions have the "
        "later sentences, so those figures are less sure.",
        stem="by-sentence",
    )
    for name, one in found.items():
        values = [*(sentence.chair_i for sentence in one.by_sentence), *[None] * size][:size]
        table.rows.append([ranking.labels(results)[name], *map(Number, values)])
    return table


def by_object_table(name: str, found: Hallucination, stem: str) -> Table:
    table = Table(
        f"The objects that {name} hallucinates most",
        ["Object", "Hallucinated", "Mentions", "Hallucinated %"],
        note="Synonyms count together. The figures are mentions, so a caption may have several.",
        stem=stem,
    )
    for word, counts in list(found.by_object.items())[:_LISTED_OBJECTS]:
        if counts.hallucinated:
            row: list[Cell] = [Words(name, "", "object", [(word, None)])]
            row += count(counts.hallucinated), count(counts.mentions)
            table.rows.append([*row, Number(counts.hallucinated / counts.mentions)])
    return table


def _most_hallucinated(name: str, found: Hallucination) -> str:
    """Which objects one system hallucinates most, and how that changes along its captions."""
    worst = [
        f"{word} ({one.hallucinated:,})"
        for word, one in found.by_object.items()
        if one.hallucinated
    ]
    if not worst:
        return f"{name} names no object that is not in its image."
    sure = [
        (n, one) for n, one in enumerate(found.by_sentence, 1) if one.mentions >= _FEWEST_MENTIONS
    ]
    along = [f"{Number(one.chair_i)} in sentence {n}" for n, one in sure[:1] + sure[1:][-1:]]
    return sentences(
        f"The objects that {name} hallucinates most, with the mentions: "
        f"{listed(worst[:_NAMED_OBJECTS])}.",
        when(len(along) > 1, f"Its CHAIRi is {listed(along)}."),
    )


def _equal_recall(lead: Lead) -> str:
    pair, chair_i = lead.comparison, Output("chair_i", "CHAIRi", higher_is_better=False)
    gap = difference(AT_EQUAL_RECALL.of(pair), chair_i, 1 if lead.ahead == pair.first else -1)
    if gap.value is None:
        return (
            "Their curves of CHAIRi against object recall do not overlap, so they are not compared."
        )
    found = f"At equal object recall, the CHAIRi of {lead.ahead} differs by {with_interval(gap)}"
    if not is_clear(gap):
        return f"{found}: it does not clearly leave the curve of {lead.behind} cut short."
    side = "fewer" if gap.value < 0 else "more"
    return f"{found}: it leaves the curve of {lead.behind}, with {side} hallucinations."


class HallucinationView(View):
    table_stems = ("by-sentence", "hallucination-{system}")
    figure_stems = ("curves",)
    place = 30

    def __init__(self, results: Results) -> None:
        super().__init__(results)
        self._found = HALLUCINATION.by_system(results)
        self._ranks = bool(self._found) and ranking.lead_output(results).key == "chair_s"

    def about(self) -> str:
        systems = counted(len(self._found), "image captioning system")
        return when(
            self._ranks,
            f"This report finds the objects that are named but not there, for {systems}.",
        )

    def answers(self, subject: str) -> list[Section]:
        blocks = self.of_system(subject)
        return [Section(f"What {subject} hallucinates", blocks)] if blocks else []

    def sections(self) -> list[Section]:
        if not self._found:
            return []
        from blindcap.studies.hallucination.figures import curves_figure

        blocks: list[Block] = [
            "A system that says less hallucinates less, and also finds fewer objects. So a method "
            "helps only if it lies below the curve that its baseline traces when that is simply "
            "cut short.",
            Drawing(
                "curves",
                "CHAIRi against object recall, as each system is cut sentence by sentence.",
                partial(curves_figure, self.results),
            ),
            by_sentence_table(self.results),
        ]
        return [Section("Hallucination", blocks, anchor="hallucination", is_open=True)]

    def of_system(self, name: str) -> list[Block]:
        if name not in self._found:
            return []
        found = self._found[name]
        table = by_object_table(name, found, self.stem("hallucination", name))
        return [_most_hallucinated(name, found), table]

    def of_pair(self, lead: Lead) -> str:
        return _equal_recall(lead) if self._ranks else ""

    def printed(self, command: str) -> list[Table | str]:
        return [by_sentence_table(self.results)] if self._found and command == "score" else []

    def remarks_on_pairs(self, command: str) -> bool:
        return bool(self._found)
