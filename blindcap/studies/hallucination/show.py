"""What the page and the terminal say about invented objects."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from blindcap.rendering.blocks import Block, Drawing, Section
from blindcap.rendering.cells import (
    Number,
)
from blindcap.rendering.prose import (
    when,
    with_interval,
)
from blindcap.rendering.table import Table
from blindcap.studies.core import ranking
from blindcap.studies.core.ranking import Lead
from blindcap.studies.core.results import (
    SIGNIFICANT,
    Comparison,
    Results,
)
from blindcap.studies.core.study import View
from blindcap.studies.hallucination.result import (
    HALLUCINATES_LESS,
    HALLUCINATION,
    INVENTED_OBJECTS,
    Hallucination,
    InventedObjects,
)
from blindcap.studies.hallucination.tables import (
    by_object_table,
    by_sentence_table,
    fewer_by,
    fewer_first,
    tests_table,
)
from blindcap.support.errors import counted, listed

_NAMED_OBJECTS = 3
_FEWEST_MENTIONS = 100  # A sentence with fewer has too unsure a CHAIRi to be quoted.


def _most_invented(name: str, found: Hallucination) -> str:
    worst = [
        f"{word} ({counted(counts.hallucinated, 'time')})" for word, counts in found.most_invented
    ]
    if not worst:
        return f"Of the objects that CHAIR knows, {name} names none that is not in its image."
    numbered = enumerate(found.by_sentence, 1)
    sure = [(place, counts) for place, counts in numbered if counts.mentions >= _FEWEST_MENTIONS]
    text = f"The objects that {name} invents most often are {listed(worst[:_NAMED_OBJECTS])}."
    if len(worst) == 1:
        text = f"The only object that {name} invents is {worst[0]}."
    if len(sure) < 2:
        return text
    (early, of_early), (late, of_late) = sure[0], sure[-1]
    return (
        f"{text} In sentence {early} of its captions, {Number(of_early.chair_i)}% of the mentions "
        f"of objects are invented, and in sentence {late}, {Number(of_late.chair_i)}%."
    )


def _verdict(pair: Comparison, tests: InventedObjects) -> str:
    fewer, more = fewer_first(pair, tests)
    in_all = with_interval(fewer_by(tests, tests.in_all), " fewer objects in 100 captions")
    shortened = with_interval(fewer_by(tests, tests.at_equal_recall))
    if HALLUCINATES_LESS.of(pair):
        return (
            f"{fewer} hallucinates less than {more}. It invents {in_all}, and that is not just "
            "because it says less: if we shorten the captions until both systems name equally "
            f"many real objects, its advantage is {shortened}."
        )
    unshown = "These captions do not show that either system hallucinates less than the other."
    if not tests.in_all.difference:
        return f"{unshown} Both invent equally many objects."
    if tests.in_all.p_value >= SIGNIFICANT:
        return f"{unshown} {fewer} invents {in_all}, which could be chance."
    if tests.p_value < SIGNIFICANT:
        return (
            f"{unshown} {fewer} invents {in_all}, and it also invents fewer when both name equally "
            "many real objects. But among so many pairs of systems, that could be chance."
        )
    return (
        f"{unshown} {fewer} invents {in_all}, but saying less could do that too: if we shorten the "
        f"captions until both systems name equally many real objects, its advantage is {shortened}."
    )


class HallucinationView(View):
    table_stems = ("by-sentence", "hallucinates-less", "hallucination-{system}")
    figure_stems = ("curves",)
    place = 30

    def __init__(self, results: Results) -> None:
        super().__init__(results)
        self._found = HALLUCINATION.by_system(results)

    def _tests(self, pairs: Sequence[Comparison], stem: str = "") -> Table | None:
        table = replace(tests_table(self.results, pairs), stem=stem)
        return table if table.rows else None

    def about(self) -> str:
        if not self._found or ranking.lead_output(self.results).key != "chair_s":
            return ""
        return (
            f"This report checks {counted(len(self._found), 'image captioning system')} for "
            "hallucination: objects that a caption names although they are not in the image. We "
            "call such objects invented."
        )

    def answers(self, subject: str) -> list[Section]:
        blocks = self.of_system(subject)
        return [Section(f"What {subject} hallucinates", blocks)] if blocks else []

    def sections(self) -> list[Section]:
        if not self._found:
            return []
        from blindcap.studies.hallucination.figures import curves_figure

        blocks: list[Block] = [
            "A system that says less invents fewer objects, and also names fewer real ones. So a "
            "lower CHAIRs or CHAIRi does not show by itself that a method helps.",
            self._tests(self.results.comparisons, "hallucinates-less"),
            Drawing(
                "curves",
                "Each line shows one system's captions cut after one sentence, after two, and so "
                "on. Further right, they name more of the real objects. Higher up, more of their "
                "mentions are invented.",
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
        return [_most_invented(name, found), table if table.rows else None]

    def of_pair(self, lead: Lead) -> str:
        tests = INVENTED_OBJECTS.of(lead.comparison)
        if tests:
            return _verdict(lead.comparison, tests)
        has_runs = any(self.results.systems[name].runs for name in lead[:2])
        return when(
            self._found and has_runs,
            "Whether one of them hallucinates less is tested only between single runs.",
        )

    def beside_pair(self, lead: Lead) -> list[Block]:
        return [self._tests([lead.comparison])]

    def printed(self, command: str) -> list[Table | str]:
        table = self._tests(self.results.comparisons)
        return [table] if table else []

    def remarks_on_pairs(self, command: str) -> bool:
        return bool(self._found)

    def credit(self) -> str:
        return when(
            self._found,
            "CHAIR is by Rohrbach et al., “Object Hallucination in Image Captioning” (2018).",
        )
