"""The figures of the blind experiment."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from blindcap.rendering.cells import number, percentage
from blindcap.rendering.drawing import (
    BLUE,
    GREY,
    ON_WHITE,
    ORANGE,
    SMALL_LABEL,
    line_style,
    point,
    shortened,
    stand_ins,
    style,
    whisker,
)
from blindcap.rendering.prose import sentences, when
from blindcap.scoring.output import Output
from blindcap.studies.blind.result import (
    LADDER,
    Blind,
    blind_parts,
    rung_name,
    sighted,
)
from blindcap.studies.core import ranking
from blindcap.studies.core.figure_names import NOT_COMPARABLE, FigureNames
from blindcap.studies.core.results import Results, SystemResult


def recovery_figure(results: Results, panels: Sequence[str]) -> Figure:
    """Each system beside its blind translation ("scores"), and what that recovers ("share")."""
    names = FigureNames(results)
    output = ranking.lead_output(results)
    blinds = blind_parts(results)
    systems = [name for name in reversed(ranking.ranked_names(results)) if name in blinds]
    entries = [(results.systems[name], blinds[name]) for name in systems]
    with style():
        size = 1.4 + 4 * len(panels), 1.4 + 0.36 * len(systems)
        figure = Figure(figsize=size, layout="constrained")
        grid = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        for axes, panel in zip(grid, panels, strict=True):
            axes.grid(axis="x")
            if panel == "scores":
                _scores_panel(axes, entries, output)
                axes.set_xlabel(names.axis(output))
            else:
                _share_panel(axes, [blind for _, blind in entries], output)
                axes.set_xlabel(f"% of {names.short(output.label)} that survives blind")
        grid[0].set_yticks(range(len(systems)), list(map(names.label, systems)))
        grid[0].set_ylim(-0.6, len(systems) - 0.3)
        if ranking.comparability(results):
            figure.supxlabel(NOT_COMPARABLE, fontsize=8.5, color=GREY)
    return figure


def _scores_panel(
    axes: Axes, entries: Sequence[tuple[SystemResult, Blind]], output: Output
) -> None:
    own_scores = [point(number(sighted(entry, blind), output)) for entry, blind in entries]
    blind_scores = [point(number(blind.scores, output)) for _, blind in entries]
    rows = range(len(entries))
    axes.hlines(rows, blind_scores, own_scores, color=GREY, linewidth=1)
    axes.plot(own_scores, rows, "o", color=BLUE, markersize=8, label="system")
    axes.plot(blind_scores, rows, "D", color=ORANGE, markersize=5, label="its blind translation")
    axes.update_datalim([(0, 0)])
    axes.autoscale_view()
    axes.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))


def _share_panel(axes: Axes, blinds: Sequence[Blind], output: Output) -> None:
    axes.axvline(100, color="black", linestyle=":")
    at_the_left: Any = {"transform": axes.get_yaxis_transform(), "va": "center", "bbox": ON_WHITE}
    for row, blind in enumerate(blinds):
        share = percentage(blind.compared.recovered, output)
        if reason := blind.compared.no_share.get(output.name):
            axes.text(0.02, row, f"no share: {reason} explains it", fontsize=8.5, **at_the_left)
        elif share.value is not None:
            whisker(axes, row, share, ORANGE)
            axes.plot(point(share), row, "D", color=ORANGE, markersize=5)
            label = sentences(
                when(blind.weak_translator, "at least"),
                f"{point(share):.0f}",
                when(blind.at_equal_length, "at equal length"),
            )
            axes.annotate(label, (point(share), row), (0, 6), bbox=ON_WHITE, **SMALL_LABEL)


def ladder_figure(results: Results) -> Figure:
    """The score as the translator is shown more kinds of word, ending at the system itself."""
    names = FigureNames(results)
    output = ranking.lead_output(results)
    ladders = LADDER.by_system(results)
    with style():
        figure = Figure(figsize=(5.8, 4.2 + 0.12 * len(ladders)), layout="constrained")
        axes = figure.subplots()
        lines = []
        for index, (name, ladder) in enumerate(ladders.items()):
            entry = results.systems[name]
            steps = [*(rung.scores for rung in ladder), sighted(entry, ladder[-1])]
            lines += axes.plot([point(number(s, output)) for s in steps], **line_style(index))
        rungs = [rung_name(entry, rung) for rung in ladder]
        keys = stand_ins(rungs, "Model")
        labels = [shortened(keys.get(rung, rung), 70).replace(" + ", "\n+ ") for rung in rungs]
        axes.set_xticks(range(len(rungs) + 1), [*labels, "the system\nitself"], fontsize=9)
        axes.set_ylabel(names.axis(output))
        axes.grid(axis="y")
        names.add_legend(figure, lines, list(ladders))
    return figure
