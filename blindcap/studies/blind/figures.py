"""The figures of the blind experiment."""

from __future__ import annotations

from matplotlib.figure import Figure

from blindcap.rendering.cells import Number, number
from blindcap.rendering.drawing import (
    BLUE,
    GREY,
    ORANGE,
    line_style,
    point,
    shortened,
    stand_ins,
    style,
)
from blindcap.studies.blind.result import BlindFindings, sighted
from blindcap.studies.blind.sentences import compared_scores, share_cell, step_name
from blindcap.studies.core.figure_names import NOT_COMPARABLE, FigureNames
from blindcap.studies.core.overview import Overview


def recovery_figure(overview: Overview, found: BlindFindings) -> Figure:
    """Each system beside its blind translation, and at the right the share that this recovers."""
    names, output = FigureNames(overview), overview.lead
    systems = [name for name in reversed(overview.labels) if name in found.systems]
    blinds = [found.systems[name].blind for name in systems]
    both = [compared_scores(overview, *pair) for pair in zip(systems, blinds, strict=True)]
    own, blind = ([point(number(scores[side], output)) for scores in both] for side in (0, 1))
    rows = range(len(systems))
    with style():
        figure = Figure(figsize=(6.4, 1.4 + 0.36 * len(systems)), layout="constrained")
        axes = figure.subplots()
        axes.hlines(rows, blind, own, color=GREY, linewidth=1)
        axes.plot(own, rows, "o", color=BLUE, markersize=8, label="system")
        axes.plot(blind, rows, "D", color=ORANGE, markersize=5, label="its blind translation")
        axes.update_datalim([(0, 0)])
        axes.autoscale_view()
        axes.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
        axes.grid(axis="x")
        axes.set(xlabel=names.axis(output), ylim=(-0.6, len(systems) - 0.4))
        axes.set_yticks(rows, list(map(names.label, systems)))
        if output.higher_is_better:
            cells = [share_cell(one, output) for one in blinds]
            shares = [
                f"{cell}{'%' * isinstance(cell, Number)}"
                + " at equal length" * bool(one.at_equal_length)
                for cell, one in zip(cells, blinds, strict=True)
            ]
            right = axes.secondary_yaxis("right")
            right.set_ticks(rows, shares)
            right.tick_params(length=0)
            right.spines["right"].set_visible(False)
            right.set_ylabel("Survives blind")
        if overview.comparability:
            figure.supxlabel(NOT_COMPARABLE, fontsize=8.5, color=GREY)
    return figure


def ladder_figure(overview: Overview, found: BlindFindings) -> Figure:
    """The score as the translator is shown more kinds of word, ending at the system itself."""
    names, output = FigureNames(overview), overview.lead
    ladders = {name: one.ladder for name, one in found.systems.items() if one.ladder}
    with style():
        figure = Figure(figsize=(5.8, 4.2 + 0.12 * len(ladders)), layout="constrained")
        axes = figure.subplots()
        lines = []
        for index, (name, ladder) in enumerate(ladders.items()):
            scores = [
                *(step.scores for step in ladder),
                sighted(overview.systems[name], ladder[-1]),
            ]
            lines += axes.plot([point(number(s, output)) for s in scores], **line_style(index))
        steps = [step_name(ladder, step) for step in ladder]
        keys = stand_ins(steps, "Model")
        labels = [shortened(keys.get(step, step), 70).replace(" + ", "\n+ ") for step in steps]
        axes.set_xticks(range(len(steps) + 1), [*labels, "the system\nitself"], fontsize=9)
        axes.set_ylabel(names.axis(output))
        axes.grid(axis="y")
        names.add_legend(figure, lines, list(ladders))
    return figure
