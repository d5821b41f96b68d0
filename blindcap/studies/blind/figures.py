"""The figures of a set of results."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from blindcap.rendering.cells import Number, difference, number, percentage
from blindcap.rendering.drawing import (
    BLUE,
    GREY,
    ORANGE,
    PALETTE,
    inches,
    shortened,
    stand_ins,
    style,
    with_margins,
)
from blindcap.rendering.table import Table
from blindcap.studies.core import ranking as layout
from blindcap.studies.core.results import Blind, Output, Results, Scores, SystemResult

_MIXED = "Systems with different letters are not comparable"
_MARKERS = "osD^vP*X<>"
_LABEL: Any = {"textcoords": "offset points", "ha": "center", "fontsize": 8.5}
_CLEAR = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}


def _point(score: Number) -> float:
    return float("nan") if score.value is None else score.scale * score.value


def _whisker(axes: Axes, row: float, score: Number, color: str) -> None:
    if score.interval:
        ends = [score.scale * end for end in score.interval]
        axes.plot(ends, [row, row], color=color, linewidth=1.5)


def _title(figure: Figure) -> dict[str, Any]:
    return {"y": 1 - 0.06 / figure.get_figheight()}


def _line_style(index: int) -> dict[str, Any]:
    return {"color": PALETTE[index % 10], "marker": _MARKERS[(index + index // 10) % 10]}


class Figures:
    def __init__(self, results: Results) -> None:
        self._results, self._systems = results, results.systems
        self._lead, self._suffixes = layout.lead_output(results), layout.set_suffixes(results)
        categories = next(iter(self._systems.values())).bounds or {}
        self._keys = {
            **stand_ins([output.label for output in results.outputs_with("headline")], "Score"),
            **stand_ins(categories, "Category"),
            **stand_ins(self._systems, "System"),
        }

    def key_table(self) -> Table:
        """It has rows only if the figures' font cannot draw some name."""
        return Table(
            "Key to the figures", ["In figures", "Name"], [[k, n] for n, k in self._keys.items()]
        )

    def _name(self, name: str, width: int = 30) -> str:
        return shortened(self._keys.get(name, name), width)

    def _label(self, system: str) -> str:
        return self._name(system, 26) + self._suffixes[system]

    def _axis(self, output: Output) -> str:
        name = self._name(output.label)
        return name if output.higher_is_better else f"{name} (lower is better)"

    def _legend(self, figure: Figure, lines: Sequence[Any], names: Sequence[str]) -> None:
        title = _MIXED if layout.comparability(self._results) else None
        labels = list(map(self._label, names))
        figure.legend(lines, labels, loc="outside lower center", ncols=2, title=title)

    def bounds(self, name: str, outputs: Sequence[Output]) -> Figure:
        """The paper's Figures 3 and 4: each category's reach above and below the system's score."""
        entry, columns = self._systems[name], min(2, len(outputs))
        rows = -(-len(outputs) // columns)
        with style():
            names = [self._name(category, 20) for category in entry.bounds or {}]
            left = max(0.75, 0.77 * inches(names[:1]) - 0.15)  # The names slant by 40 degrees.
            size = max(4.9, 0.5 * len(names)), 4.0
            figure = with_margins(size, left, 0.3 + 0.65 * inches(names), 0.35, (rows, columns))
            for place, output in enumerate(outputs, 1):
                self._bounds_panel(figure.add_subplot(rows, columns, place), entry, output)
            figure.suptitle(f"{self._name(name, 36)}, {entry.images:,} images", **_title(figure))
        return figure

    def _bounds_panel(self, axes: Axes, entry: SystemResult, output: Output) -> None:
        categories, score = entry.bounds or {}, _point(number(entry.scores, output))
        places = range(len(categories))
        for side, color, marker in (("upper", BLUE, "^"), ("lower", ORANGE, "v")):
            ends = [
                _point(number(getattr(bounds, side).scores, output))
                for bounds in categories.values()
            ]
            axes.vlines(places, score, ends, color=color, linewidth=3)
            axes.plot(places, ends, marker, color=color, markersize=6, label=f"{side} bound")
            for place, end in zip(places, ends, strict=True):
                anchor, offset = (max(end, score), 6) if side == "upper" else (min(end, score), -14)
                change = Number(end - score, signed=True, scale=1)
                axes.annotate(str(change), (place, anchor), (0, offset), **_LABEL)
        axes.axhline(score, color="black", linestyle=":", label=f"system: {score:.1f}")
        names = [self._name(category, 20) for category in categories]
        axes.set_xticks(places, names, rotation=40, ha="right", rotation_mode="anchor")
        axes.set(ylabel=self._axis(output), xlim=(-0.7, len(categories) - 0.3))
        axes.margins(y=0.12)
        axes.set_yticks([tick for tick in axes.get_yticks()[1:-1] if tick >= 0])
        axes.grid(axis="y")
        axes.legend(
            fontsize=8.5, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), columnspacing=1
        )

    def systems(self) -> Figure:
        """The paper's Figure 2, BLEU-1..4 across systems; without BLEU, the main scores."""
        shown = self._results.outputs_with("headline", "score")
        orders = [output for output in shown if output.key == "bleu"]
        outputs = orders or self._results.outputs_with("headline")
        with style():
            figure = Figure(figsize=(5.8, 4.0 + 0.12 * len(self._systems)), layout="constrained")
            axes, lines = figure.subplots(), []
            for index, entry in enumerate(self._systems.values()):
                scores = [_point(number(entry.scores, output)) for output in outputs]
                lines += axes.plot(scores, linestyle="-" if orders else "", **_line_style(index))
            axes.set_xticks(range(len(outputs)), list(map(self._axis, outputs)))
            axes.set(ylabel="Score", xlim=(-0.4, len(outputs) - 0.6))
            axes.set_ylim(bottom=min(0, axes.get_ylim()[0]))
            axes.grid(axis="y")
            self._legend(figure, lines, list(self._systems))
        return figure

    def recovery(self, panels: Sequence[str] = ("scores", "share")) -> Figure:
        """Each system beside its blind translation, and the share that this recovers."""
        ranked = [name for names in layout.rankings(self._results) for name in names]
        blinds = layout.blind_parts(self._results)
        names = [name for name in reversed(ranked) if name in blinds]
        with style():
            figure = Figure(
                figsize=(1.4 + 4 * len(panels), 1.4 + 0.36 * len(names)), layout="constrained"
            )
            grid = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
            for axes, panel in zip(grid, panels, strict=True):
                axes.grid(axis="x")
                draw = self._scores_panel if panel == "scores" else self._share_panel
                draw(axes, [(self._systems[name], blinds[name]) for name in names])
            grid[0].set_yticks(range(len(names)), list(map(self._label, names)))
            grid[0].set_ylim(-0.6, len(names) - 0.3)
            if layout.comparability(self._results):
                figure.supxlabel(_MIXED, fontsize=8.5, color=GREY)
        return figure

    def _scores_panel(self, axes: Axes, entries: Sequence[tuple[SystemResult, Blind]]) -> None:
        sighted = [_point(number(entry.sighted(blind), self._lead)) for entry, blind in entries]
        blind, rows = (
            [_point(number(blind.scores, self._lead)) for _, blind in entries],
            range(len(entries)),
        )
        axes.hlines(rows, blind, sighted, color=GREY, linewidth=1)
        axes.plot(sighted, rows, "o", color=BLUE, markersize=8, label="system")
        axes.plot(blind, rows, "D", color=ORANGE, markersize=5, label="blind")
        axes.update_datalim([(0, 0)])
        axes.autoscale_view()
        axes.set_xlabel(self._axis(self._lead))
        axes.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))

    def _share_panel(self, axes: Axes, entries: Sequence[tuple[SystemResult, Blind]]) -> None:
        axes.axvline(100, color="black", linestyle=":")
        for row, (_, blind) in enumerate(entries):
            share = percentage(blind.recovered, self._lead)
            if reason := blind.no_share.get(self._lead.name):
                place: Any = {
                    "transform": axes.get_yaxis_transform(),
                    "va": "center",
                    "bbox": _CLEAR,
                }
                axes.text(0.02, row, f"no share: {reason} explains it", fontsize=8.5, **place)
            elif share.value is not None:
                _whisker(axes, row, share, ORANGE)
                axes.plot(_point(share), row, "D", color=ORANGE, markersize=5)
                axes.annotate(
                    f"{_point(share):.0f}", (_point(share), row), (0, 6), bbox=_CLEAR, **_LABEL
                )
        axes.set_xlabel(f"% of {self._name(self._lead.label)} recovered (95% interval)")

    def ladder(self) -> Figure:
        """The score as the translator is shown more kinds of word, ending at the system itself."""
        entries = {name: entry for name, entry in self._systems.items() if entry.ladder}
        with style():
            figure = Figure(figsize=(5.8, 4.2 + 0.12 * len(entries)), layout="constrained")
            axes, lines = figure.subplots(), []
            for index, entry in enumerate(entries.values()):
                ladder = entry.ladder or []
                steps = [*(rung.scores for rung in ladder), entry.sighted(ladder[-1])]
                lines += axes.plot(
                    [_point(number(s, self._lead)) for s in steps], **_line_style(index)
                )
            rungs = [layout.rung_name(entry, rung) for rung in ladder]
            keys = stand_ins(rungs, "Model")
            labels = [shortened(keys.get(rung, rung), 70).replace(" + ", "\n+ ") for rung in rungs]
            axes.set_xticks(range(len(rungs) + 1), [*labels, "the system\nitself"], fontsize=9)
            axes.set_ylabel(self._axis(self._lead))
            axes.grid(axis="y")
            self._legend(figure, lines, list(entries))
        return figure

    def curves(self) -> Figure:
        """CHAIRi against object recall, as each system is cut sentence by sentence."""
        found = {name: e.hallucination for name, e in self._systems.items() if e.hallucination}
        with style():
            figure = Figure(figsize=(5.8, 4.2 + 0.12 * len(found)), layout="constrained")
            axes, lines = figure.subplots(), []
            for index, one in enumerate(found.values()):
                recall, chair_i = (
                    [100 * cut.scores.values[name] for cut in one.when_cut]
                    for name in ("object_recall", "chair_i")
                )
                lines += axes.plot(recall, chair_i, markersize=4, **_line_style(index))
                axes.plot(recall[-1], chair_i[-1], markersize=9, **_line_style(index))
            axes.set(xlabel="Object recall", ylabel="CHAIRi (lower is better)")
            axes.set_title(
                "Each system cut sentence by sentence; the large mark is the whole", size=10
            )
            axes.set_ylim(bottom=0)
            axes.grid()
            self._legend(figure, lines, list(found))
        return figure

    def lead(self, lead: layout.Lead) -> Figure:
        """One system's lead over another: as it is, under its controls, and by its causes."""
        pair = lead.comparison
        parts: list[tuple[str, Scores | None, str]] = [("the lead", pair.difference, BLUE)]
        if pair.sighted_difference:
            parts.append((f"on {pair.blind_images:,} images", pair.sighted_difference, BLUE))
        parts.append(("the lead, blind", pair.blind_difference, ORANGE))
        if pair.at_equal_length:
            parts.append(("at equal length", pair.at_equal_length.difference, ORANGE))
        rows = [(label, difference(s, lead.output, lead.sign), color) for label, s, color in parts]
        whole = rows[0][1]
        for one in pair.shares or [] if pair.causes_of == lead.output.name else []:
            value, *ends = (share * (whole.value or 0) for share in (one.share, *one.interval))
            name = self._keys.get(one.cause) or shortened(layout.cause_name(one.cause), 16)
            rows.append((f"from {name}", replace(whole, value=value, interval=ends), GREY))
        rows = [row for row in reversed(rows) if row[1].value is not None]
        with style():
            labels = [f"{label}  {cell}" for label, cell, _ in rows]
            figure = with_margins((5.4, 1 + 0.27 * len(rows)), 0.2 + inches(labels), 0.55, 0.05)
            axes = figure.subplots()
            axes.axvline(0, color="black", linestyle=":")
            for place, (_, cell, color) in enumerate(rows):
                _whisker(axes, place, cell, color)
                axes.plot(_point(cell), place, "o", color=color, markersize=5)
            axes.set_yticks(range(len(rows)), labels)
            axes.set_ylim(-0.6, len(rows) - 0.4)
            axes.set_xlabel(f"{self._name(lead.output.label)} points (95% interval)")
            axes.grid(axis="x")
            names = f"{self._name(lead.ahead, 20)} over {self._name(lead.behind, 20)}"
            figure.suptitle(f"{names}, {pair.images:,} images", fontsize=10.5, **_title(figure))
        return figure
