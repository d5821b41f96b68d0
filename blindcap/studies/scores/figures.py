"""The paper's Figure 2."""

from __future__ import annotations

from matplotlib.figure import Figure

from blindcap.rendering.cells import number
from blindcap.rendering.drawing import (
    line_style,
    point,
    style,
)
from blindcap.studies.core.figure_names import FigureNames
from blindcap.studies.core.overview import Overview


def systems_figure(overview: Overview) -> Figure:
    """A series of scores such as BLEU-1..4 across the systems, or else their main scores."""
    names = FigureNames(overview)
    in_lists = [o for o in overview.outputs_with("headline", "score") if o.position is not None]
    series = [output for output in in_lists if output.key == in_lists[0].key]
    outputs = series or overview.outputs_with("headline")
    with style():
        figure = Figure(figsize=(5.8, 4.0 + 0.12 * len(overview.systems)), layout="constrained")
        axes = figure.subplots()
        lines = []
        for index, entry in enumerate(map(overview.systems.__getitem__, overview.labels)):
            scores = [point(number(entry.scores, output)) for output in outputs]
            lines += axes.plot(scores, linestyle="-" if series else "", **line_style(index))
        axes.set_xticks(range(len(outputs)), list(map(names.axis, outputs)))
        axes.set(ylabel="Score", xlim=(-0.4, len(outputs) - 0.6))
        axes.set_ylim(bottom=min(0, axes.get_ylim()[0]))
        axes.grid(axis="y")
        names.add_legend(figure, lines, list(overview.labels))
    return figure
