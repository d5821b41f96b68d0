"""The tables about one system's word categories."""

from __future__ import annotations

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
from blindcap.studies.core.ranking import comparability
from blindcap.studies.core.results import (
    Results,
    SystemResult,
)
from blindcap.studies.core.study import View

BOUNDS_NOTE = (
    "Lower: none of the category's words matches. Upper: any of them matches any other. "
    "Loss and room are their distances from the score; clipping can make room negative."
)


def bounds_table(name: str, entry: SystemResult, outputs: Sequence[Output]) -> Table:
    columns = [f"{o.label} {side}" for o in outputs for side in ("lower", "upper", "loss", "room")]
    scores = ", ".join(f"{output.label} {number(entry.scores, output)}" for output in outputs)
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
        f"Each category of {name} on its own",
        ["Category", *map(heading, outputs)],
        [[category, *(number(one, o) for o in outputs)] for category, one in by_category.items()],
        "Precision: how well the references support the system's words of the category. "
        "Recall: how well the system covers the references' words of it. Synonyms count.",
    )


def categories_table(results: Results, name: str) -> Table:
    shares = ["% of predictions", "% of references", "Precision %"]
    table = Table(
        f"Words of {name}",
        ["Category", *shares, "Wrong most", "Missed most"],
        note="Wrong: predicted, but in none of the image's references. Missed: in at least one of "
        "them, but not predicted. The counts are images.",
    )
    for category, found in (WORD_ERRORS.of(results.systems[name]) or {}).items():
        numbers = found.share_of_predictions, found.share_of_references, found.precision
        lists = {"wrong": found.wrong, "missed": found.missed}
        words = [Words(name, category, kind, counts[:5]) for kind, counts in lists.items()]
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
        return [Section("", [self._words(subject)])]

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
            "The score when none of a category's words matches (lower bound), and when all do "
            "(upper bound).",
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
        return when(self.results.categories, "Word categories are model-labelled.")
