"""The tables and the figure of the word categories."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

from blindcap.rendering.blocks import Drawing
from blindcap.rendering.cells import Cell, Number, Words, number
from blindcap.rendering.prose import heading
from blindcap.rendering.table import Table
from blindcap.scoring.output import Output
from blindcap.studies.bounds.result import Bounds, BoundsFindings, bounded_outputs
from blindcap.studies.core.overview import Overview

_EXPLANATION = (
    "The lower bound is the score if every word of the category were wrong, and the loss is how "
    "far that lies from the real score. The upper bound is the score if any word of the category "
    "matched any other, and the gain is how far that lies from it. A gain can be negative, since "
    "a word is credited only as often as one reference has it."
)


def _columns(outputs: Sequence[Output]) -> list[str]:
    return [f"{o.label} {side}" for o in outputs for side in ("lower", "upper", "loss", "gain")]


def _cells(bounds: Bounds, outputs: Sequence[Output]) -> list[Cell]:
    cells: list[Cell] = []
    for output in outputs:
        cells += [number(side.scores, output, bare=True) for side in (bounds.lower, bounds.upper)]
        cells += [number(s.distance, output, signed=True) for s in (bounds.lower, bounds.upper)]
    return cells


def system_bounds_table(
    overview: Overview, found: BoundsFindings, name: str, outputs: Sequence[Output]
) -> Table:
    entry = overview.systems[name]
    scores = ", ".join(f"{output.label} {number(entry.first_run, output)}" for output in outputs)
    by_category = found.systems[name].bounds or {}
    return Table(
        f"Bounds of {name}: {scores}, {overview.counted(entry.images)}",
        ["Category", *_columns(outputs)],
        [[category, *_cells(bounds, outputs)] for category, bounds in by_category.items()],
        explanation=_EXPLANATION,
    )


def bounds_table(overview: Overview, found: BoundsFindings) -> Table | None:
    outputs = sorted(bounded_outputs(overview, found), key=lambda output: output != overview.lead)
    table = Table(
        "The score if one category's words were all wrong, or all right",
        ["System", "Category", *_columns(outputs)],
        explanation=_EXPLANATION,
        stem="bounds",
        is_by_system=True,
    )
    for name in overview.labels if outputs else []:
        for category, bounds in (found.systems[name].bounds or {}).items():
            table.rows.append([name, category, *_cells(bounds, outputs)])
    return table if table.rows else None


def by_category_table(overview: Overview, found: BoundsFindings, name: str) -> Table | None:
    by_category = found.systems[name].by_category
    if not by_category:
        return None
    shown = overview.outputs_with("headline", "score")
    outputs = [o for o in shown if any(one.of(o) is not None for one in by_category.values())]
    return Table(
        f"The scores of {name}, counting only one category of words at a time",
        ["Category", *map(heading, outputs)],
        [[category, *(number(one, o) for o in outputs)] for category, one in by_category.items()],
        explanation="Precision is how well the references support the system's words of the "
        "category. Recall is how well the system covers the references' words of it. Synonyms "
        "count as matches.",
    )


def _real_words(counts: Sequence[tuple[str, int]]) -> list[tuple[str, int]]:
    """Without tokens such as `-lrb-`, which stand for brackets."""
    return [(word, images) for word, images in counts if not re.fullmatch("-[lr][rsc]b-", word)]


def words_table(overview: Overview, found: BoundsFindings) -> Table | None:
    shares = ["% of its words", "% of references' words", "% matched"]
    table = Table(
        "The words that a system gets wrong or misses",
        ["System", "Category", *shares, "Wrong most", "Missed most"],
        explanation="The first two numbers show how much of each side's text is of that category, "
        "and the third how many of the system's words in it a reference has too. A word is wrong "
        f"if none of the {overview.item}'s references has it, and missed if one has it and the "
        f"system does not. The number after a word counts {overview.items}.",
        stem="categories",
        is_by_system=True,
    )
    for name in overview.labels if found.systems else []:
        for category, errors in (found.systems[name].categories or {}).items():
            numbers = errors.share_of_predictions, errors.share_of_references, errors.precision
            lists = {"wrong": errors.wrong, "missed": errors.missed}
            words = [Words(name, category, kind, _real_words(c)[:5]) for kind, c in lists.items()]
            table.rows.append([name, category, *map(Number, numbers), *words])
    return table if table.rows else None


def bounds_drawing(
    overview: Overview,
    found: BoundsFindings,
    systems: Sequence[str],
    outputs: Sequence[Output],
    stem: str,
) -> Drawing | None:
    from blindcap.studies.bounds.figures import bounds_figure

    if not outputs:
        return None
    return Drawing(
        stem,
        "How far a score would fall if every word of one category were wrong, and how far it "
        "would rise if every one were right.",
        partial(bounds_figure, overview, found, systems, outputs),
    )
