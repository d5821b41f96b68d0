"""The paper's Figures 3 and 4: each category's reach above and below a system's score."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from blindcap.rendering.cells import number
from blindcap.rendering.drawing import SMALL_LABEL, line_style, point, style
from blindcap.scoring.output import Output
from blindcap.studies.bounds.result import Bounds, BoundsFindings
from blindcap.studies.core.figure_names import FigureNames
from blindcap.studies.core.overview import Overview

_MOST_WITH_NUMBERS = 2  # Systems.


def bounds_figure(
    overview: Overview, found: BoundsFindings, systems: Sequence[str], outputs: Sequence[Output]
) -> Figure:
    """A panel for each output, in which the systems stand side by side under each category."""
    by_system = [found.systems[name].bounds or {} for name in systems]
    names = FigureNames(overview, list(by_system[0]))
    labels = [names.short(category, 20) for category in by_system[0]]
    width = max(5.4, len(labels) * min(1.0, 0.2 + 0.32 * len(systems)))
    with style():
        figure = Figure(figsize=(width, 1.3 + 2.6 * len(outputs)), layout="constrained")
        panels = figure.subplots(len(outputs), sharex=True, squeeze=False)[:, 0]
        for axes, output in zip(panels, outputs, strict=True):
            lines = [
                _bars(axes, list(bounds.values()), output, place, len(systems))
                for place, bounds in enumerate(by_system)
            ]
            axes.axhline(0, color="black", linestyle=":")
            axes.set_ylabel(f"Change in {names.short(output.label)}")
            axes.margins(y=0.12)
            axes.grid(axis="y")
        panels[0].set_title("Up: all its words right. Down: all its words wrong.", size=10)
        axes.set_xticks(range(len(labels)), labels, rotation=30, ha="right", rotation_mode="anchor")
        names.add_legend(figure, lines, systems)
    return figure


def _bars(axes: Axes, bounds: Sequence[Bounds], output: Output, place: int, systems: int) -> Any:
    look = line_style(place)
    across = np.arange(len(bounds)) + 0.8 * ((place + 0.5) / systems - 0.5)
    gains = [number(one.upper.distance, output, signed=True) for one in bounds]
    losses = [number(one.lower.distance, output, signed=True) for one in bounds]
    highs, lows = (list(map(point, side)) for side in (gains, losses))
    is_roomy = systems <= _MOST_WITH_NUMBERS
    tops = np.maximum(highs, 0)
    axes.vlines(across, lows, tops, color=look["color"], linewidth=3 if is_roomy else 1.5)
    for cells, heights, offset in ((gains, tops, 6), (losses, lows, -14)) if is_roomy else ():
        for cell, x, y in zip(cells, across, heights, strict=True):
            axes.annotate(str(cell), (x, y), (0, offset), **SMALL_LABEL)
    ends = [*across, *across], [*highs, *lows]
    return axes.plot(*ends, linestyle="", markersize=6 if is_roomy else 3.5, **look)[0]
