"""The tables about one system's word categories."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from blindcap.rendering.blocks import Block, Drawing, Section
from blindcap.rendering.cells import (
    Cell,
    Number,
    Words,
    number,
)
from blindcap.rendering.prose import (
    heading,
    when,
)
from blindcap.rendering.table import Table
from blindcap.scoring.output import Output
from blindcap.studies.bounds.result import (
    BOUNDS,
    BY_CATEGORY,
    WORD_ERRORS,
    bounded_outputs,
)
from blindcap.studies.core.fitness import LONG
from blindcap.studies.core.ranking import comparability
from blindcap.studies.core.results import (
    Results,
    SystemResult,
)
from blindcap.studies.core.study import View

BOUNDS_NOTE = (
    "The lower bound is the score if every word of the category were wrong, and the loss is how "
    "far that lies from the real score. The upper bound is the score if any word of the category "
    "matched any other, and the gain is how far that lies from it. A gain can be negative, since "
    "a word is credited only as often as one reference has it."
)


def bounds_table(name: str, entry: SystemResult, outputs: Sequence[Output]) -> Table:
    columns = [f"{o.label} {side}" for o in outputs for side in ("lower", "upper", "loss", "gain")]
    scores = ", ".join(f"{output.label} {number(entry.first_run, output)}" for output in outputs)
    table = Table(
        f"Bounds of {name}: {scores}, {entry.images:,} images",
        ["Category", *columns],
        note=BOUNDS_NOTE,
    )
    for category, bounds in (BOUNDS.of(entry) or {}).items():
        row: list[Cell] = [category]
        sides = bounds.lower, bounds.upper
        for output in outputs:
            row += [number(side.scores, output, bare=True) for side in sides]
            row += [number(side.distance, output, signed=True) for side in sides]
        table.rows.append(row)
    return table


def by_category_table(results: Results, name: str) -> Table:
    by_category = BY_CATEGORY.of(results.systems[name]) or {}
    shown = results.outputs_with("headline", "score")
    outputs = [o for o in shown if any(one.of(o) is not None for one in by_category.values())]
    return Table(
        f"The scores of {name}, counting only one category of words at a time",
        ["Category", *map(heading, outputs)],
        [[category, *(number(one, o) for o in outputs)] for category, one in by_category.items()],
        "Precision is how well the references support the system's words of the category. Recall "
        "is how well the system covers the references' words of it. Synonyms count as matches.",
    )


def _real_words(counts: Sequence[tuple[str, int]]) -> list[tuple[str, int]]:
    """Without tokens such as `-lrb-`, which stand for brackets."""
    return [(word, images) for word, images in counts if not re.fullmatch("-[lr][rsc]b-", word)]


def categories_table(results: Results, name: str) -> Table:
    shares = ["% of its words", "% of references' words", "% matched"]
    table = Table(
        f"The words that {name} gets wrong or misses",
        ["Category", *shares, "Wrong most", "Missed most"],
        note="The first two columns show how much of each side's text is of that category, and the "
        "third how many of the system's words in it a reference has too. A word is wrong if none "
        "of the image's references has it, and missed if one has it and the system does not. The "
        "number after a word counts images.",
    )
    for category, found in (WORD_ERRORS.of(results.systems[name]) or {}).items():
        numbers = found.share_of_predictions, found.share_of_references, found.precision
        lists = {"wrong": found.wrong, "missed": found.missed}
        words = [
            Words(name, category, kind, _real_words(counts)[:5]) for kind, counts in lists.items()
        ]
        table.rows.append([category, *map(Number, numbers), *words])
    return table


class BoundsView(View):
    table_stems = ("bounds-{system}", "by_category-{system}", "categories-{system}")
    figure_stems = ("bounds-{system}",)
    place = 60

    def _named(self, kind: str, name: str, table: Table) -> Table | None:
        return replace(table, stem=self.stem(kind, name)) if table.rows else None

    def _words(self, name: str) -> Table | None:
        return self._named("categories", name, categories_table(self.results, name))

    def answers(self, subject: str) -> list[Section]:
        """Single words say little about a long description."""
        is_long = self.results.systems[subject].length >= LONG
        return [] if is_long else [Section("", [self._words(subject)])]

    def of_system(self, name: str) -> list[Block]:
        entry = self.results.systems[name]
        outputs = bounded_outputs(self.results, entry)
        return [
            self._words(name),
            self._figure(name, outputs) if outputs else None,
            self._named("bounds", name, bounds_table(name, entry, outputs)),
            self._named("by_category", name, by_category_table(self.results, name)),
        ]

    def _figure(self, name: str, outputs: Sequence[Output]) -> Drawing:
        from blindcap.studies.bounds.figures import bounds_figure

        return Drawing(
            self.stem("bounds", name),
            "The score if every word of one category were wrong (the lower bound), and if every "
            "one were right (the upper bound). The numbers are the distances from the real score.",
            partial(bounds_figure, self.results, name, outputs),
            [partial(bounds_figure, self.results, name, [output]) for output in outputs],
        )

    def printed(self, command: str) -> list[Table | str]:
        if command != "bounds":
            return []
        blocks: list[Table | str] = []
        for name, entry in self.results.systems.items():
            outputs = bounded_outputs(self.results, entry)
            # Two outputs to a table, which then fits a terminal.
            tables = [
                bounds_table(name, entry, outputs[i : i + 2]) for i in range(0, len(outputs), 2)
            ]
            blocks += [replace(table, note="") for table in tables[:-1]] + tables[-1:]
            if BY_CATEGORY.of(entry):
                blocks.append(by_category_table(self.results, name))
        lengths = (f"{name} {entry.length:.1f}" for name, entry in self.results.systems.items())
        blocks.append(f"Length, in words: {', '.join(lengths)}.")
        if comparability(self.results):
            blocks.append("These systems were scored on different images and are not comparable.")
        return blocks

    def in_notebook(self) -> list[Table]:
        return [
            bounds_table(name, entry, bounded_outputs(self.results, entry))
            for name, entry in self.results.systems.items()
            if BOUNDS.of(entry)
        ]

    def credit(self) -> str:
        return when(
            self.results.categories, "The words' categories are model-labelled, by a tagger."
        )
