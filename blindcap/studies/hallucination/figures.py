"""CHAIRi against object recall, as each system is cut sentence by sentence."""

from __future__ import annotations

from matplotlib.figure import Figure

from blindcap.rendering.drawing import (
    line_style,
    style,
)
from blindcap.studies.core.figure_names import FigureNames
from blindcap.studies.core.overview import Overview
from blindcap.studies.hallucination.result import HallucinationFindings


def curves_figure(overview: Overview, findings: HallucinationFindings) -> Figure:
    by_system = {name: findings.systems[name].hallucination for name in overview.labels}
    with style():
        figure = Figure(figsize=(5.8, 4.2 + 0.12 * len(by_system)), layout="constrained")
        axes = figure.subplots()
        lines = []
        for index, found in enumerate(by_system.values()):
            recall = [100 * cut.scores.values["object_recall"] for cut in found.when_cut]
            chair_i = [100 * cut.scores.values["chair_i"] for cut in found.when_cut]
            lines += axes.plot(recall, chair_i, markersize=4, **line_style(index))
            axes.plot(recall[-1], chair_i[-1], markersize=9, **line_style(index))
        axes.set(xlabel="Object recall", ylabel="CHAIRi (lower is better)")
        axes.set_title("Each system cut sentence by sentence; the large mark is the whole", size=10)
        axes.set_ylim(bottom=0)
        axes.grid()
        FigureNames(overview).add_legend(figure, lines, list(by_system))
    return figure
