"""The paper's Figures 3 and 4: each category's reach above and below the system's score."""

from __future__ import annotations

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from blindcap.rendering.cells import Number, number
from blindcap.rendering.drawing import (
    BLUE,
    ORANGE,
    SMALL_LABEL,
    at_the_top,
    inches,
    point,
    style,
    with_margins,
)
from blindcap.scoring.output import Output
from blindcap.studies.bounds.result import (
    BOUNDS,
)
from blindcap.studies.core.figure_names import FigureNames
from blindcap.studies.core.results import Results, SystemResult


def bounds_figure(results: Results, system: str, outputs: Sequence[Output]) -> Figure:
    names = FigureNames(results)
    entry = results.systems[system]
    columns = min(2, len(outputs))
    rows = -(-len(outputs) // columns)
    with style():
        labels = [names.short(category, 20) for category in BOUNDS.of(entry) or {}]
        left = max(0.75, 0.77 * inches(labels[:1]) - 0.15)  # The labels slant by 40 degrees.
        size = max(4.9, 0.5 * len(labels)), 4.0
        figure = with_margins(size, left, 0.3 + 0.65 * inches(labels), 0.35, (rows, columns))
        for place, output in enumerate(outputs, 1):
            axes = figure.add_subplot(rows, columns, place)
            _panel(axes, entry, output, labels)
            axes.set_ylabel(names.axis(output))
        title = f"{names.short(system, 36)}, {entry.images:,} {names.item}s"
        figure.suptitle(title, **at_the_top(figure))
    return figure


def _panel(axes: Axes, entry: SystemResult, output: Output, labels: Sequence[str]) -> None:
    categories = BOUNDS.of(entry) or {}
    score = point(number(entry.first_run, output))
    places = range(len(categories))
    for side, colour, marker in (("upper", BLUE, "^"), ("lower", ORANGE, "v")):
        sides = (getattr(bounds, side) for bounds in categories.values())
        ends = [point(number(bound.scores, output)) for bound in sides]
        axes.vlines(places, score, ends, color=colour, linewidth=3)
        axes.plot(places, ends, marker, color=colour, markersize=6, label=f"{side} bound")
        for place, end in zip(places, ends, strict=True):
            anchor, offset = (max(end, score), 6) if side == "upper" else (min(end, score), -14)
            change = Number(end - score, signed=True, scale=1)
            axes.annotate(str(change), (place, anchor), (0, offset), **SMALL_LABEL)
    axes.axhline(score, color="black", linestyle=":", label=f"system: {score:.1f}")
    axes.set_xticks(places, labels, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_xlim(-0.7, len(categories) - 0.3)
    axes.margins(y=0.12)
    axes.set_yticks([tick for tick in axes.get_yticks()[1:-1] if tick >= 0])
    axes.grid(axis="y")
    axes.legend(fontsize=8.5, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), columnspacing=1)
