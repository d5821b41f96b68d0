"""One system's lead over another: as it is, under its controls, and by its causes."""

from __future__ import annotations

from dataclasses import replace

from matplotlib.figure import Figure

from blindcap.rendering.cells import Number
from blindcap.rendering.drawing import (
    BLUE,
    GREY,
    ORANGE,
    at_the_top,
    inches,
    point,
    shortened,
    style,
    whisker,
    with_margins,
)
from blindcap.scoring.output import Scores
from blindcap.studies.blind.result import BLIND_LEAD
from blindcap.studies.comparison.result import (
    AT_EQUAL_LENGTH,
    EXPLANATION,
    cause_name,
)
from blindcap.studies.core import ranking
from blindcap.studies.core.figure_names import FigureNames
from blindcap.studies.core.results import Results


def _rows(names: FigureNames, lead: ranking.Lead) -> list[tuple[str, Number, str]]:
    """Each with its label, its value and its colour."""
    pair = lead.comparison
    parts: list[tuple[str, Scores | None, str]] = [("the lead", pair.difference, BLUE)]
    if blind := BLIND_LEAD.of(pair):
        parts.append((f"on {blind.blind_images:,} {names.item}s", blind.sighted_difference, BLUE))
        parts.append(("the blind lead", blind.blind_difference, ORANGE))
    if cut := AT_EQUAL_LENGTH.of(pair):
        parts.append(("at equal length", cut.difference, ORANGE))
    rows = [(label, lead.advantage(s, lead.output), colour) for label, s, colour in parts]
    whole = rows[0][1]
    explanation = EXPLANATION.of(pair)
    if explanation and explanation.causes_of == lead.output.name:
        for cause in explanation.shares or []:
            name = names.keys.get(cause.cause) or shortened(cause_name(cause.cause), 16)
            worth = replace(whole, value=cause.points, interval=cause.points_interval)
            rows.append((f"from {name}", worth, GREY))
    return [row for row in rows if row[1].value is not None]


def lead_figure(results: Results, lead: ranking.Lead) -> Figure:
    names = FigureNames(results)
    rows = _rows(names, lead)[::-1]
    with style():
        labels = [f"{label}  {cell}" for label, cell, _ in rows]
        figure = with_margins((5.4, 1 + 0.27 * len(rows)), 0.2 + inches(labels), 0.55, 0.05)
        axes = figure.subplots()
        axes.axvline(0, color="black", linestyle=":")
        for place, (_, cell, colour) in enumerate(rows):
            whisker(axes, place, cell, colour)
            axes.plot(point(cell), place, "o", color=colour, markersize=5)
        axes.set_yticks(range(len(rows)), labels)
        axes.set_ylim(-0.6, len(rows) - 0.4)
        axes.set_xlabel(f"{names.short(lead.output.label)} points (95% interval)")
        axes.grid(axis="x")
        both = f"{names.short(lead.ahead, 20)} over {names.short(lead.behind, 20)}"
        title = f"{both}, {lead.comparison.images:,} {names.item}s"
        figure.suptitle(title, fontsize=10.5, **at_the_top(figure))
    return figure
