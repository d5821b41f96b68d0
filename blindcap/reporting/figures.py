"""The figures. Colours are Paul Tol's, safe for colour-blind readers, and never the only cue."""

from __future__ import annotations

import io
from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from blindcap.reporting.table import Number, printable
from blindcap.reporting.tables import Results, comparability, labels, number, rung_name

BLUE, ORANGE, GREY = "#0077BB", "#EE7733", "#555555"
PALETTE = "#332288 #CC6677 #117733 #88CCEE #DDCC77 #882255 #44AA99 #999933 #AA4499 #000000".split()
_CLEAR = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
_MIXED = "Systems with different letters are not comparable"
_MARKERS = "osD^vP*X<>"
_STYLE: Any = {
    "text.parse_math": False,  # A "$" in a system's name is a dollar sign.
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E5E5E5",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "svg.fonttype": "none",
    "svg.hashsalt": "blindcap",
}


def _style() -> Any:
    defaults = {k: v for k, v in matplotlib.rcParamsDefault.items() if k != "backend"}
    return matplotlib.rc_context(defaults | _STYLE)


def render(figure: Figure, suffix: str) -> bytes:
    """The figure as "png", "pdf" or "svg", with no date in it."""
    undated: Any = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(suffix)
    buffer = io.BytesIO()
    with _style():
        figure.savefig(buffer, format=suffix, dpi=160, metadata=undated)
    return buffer.getvalue()


def _short(text: str, width: int = 48) -> str:
    text = printable(text)
    return text if len(text) <= width else f"{text[: width - 13]}…{text[-12:]}"


def _points(scores: Sequence[Number]) -> list[float]:
    return [100 * (score.value or 0) for score in scores]


def _whiskers(axes: Axes, rows: Sequence[float], scores: Sequence[Number], color: str) -> None:
    for row, score in zip(rows, scores, strict=True):
        if score.interval:
            axes.plot([100 * end for end in score.interval], [row, row], color=color, linewidth=1.5)


def bounds_figure(name: str, entry: dict[str, Any], orders: Sequence[int] = (1, 4)) -> Figure:
    """The paper's Figures 3 and 4: each category's reach above and below the system's score."""
    categories = entry["bounds"]
    with _style():
        figure = Figure(figsize=(max(4.9, 0.5 * len(categories)) * len(orders), 4.2))
        for axes, order in zip(
            figure.subplots(1, len(orders), squeeze=False)[0], orders, strict=True
        ):
            score, places = 100 * entry["bleu"][order - 1], range(len(categories))
            for side, color, marker in (("upper", BLUE, "^"), ("lower", ORANGE, "v")):
                ends = [100 * bounds[side]["bleu"][order - 1] for bounds in categories.values()]
                axes.vlines(places, score, ends, color=color, linewidth=3)
                axes.plot(places, ends, marker, color=color, markersize=6, label=f"{side} bound")
                for place, end in zip(places, ends, strict=True):
                    offset = (0, 6 if side == "upper" else -14)
                    style: Any = {"textcoords": "offset points", "ha": "center", "fontsize": 8.5}
                    axes.annotate(f"{end - score:+z.1f}", (place, end), offset, **style)
            axes.axhline(score, color="black", linestyle=":", label=f"system: {score:.1f}")
            names = [_short(category, 20) for category in categories]
            axes.set_xticks(places, names, rotation=40, ha="right", rotation_mode="anchor")
            axes.set(ylabel=f"BLEU-{order}", xlim=(-0.7, len(categories) - 0.3))
            axes.margins(y=0.12)
            axes.set_yticks([t for t in axes.get_yticks()[1:-1] if 0 <= t <= 100])
            axes.grid(axis="y")
            axes.legend(
                fontsize=8.5, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), columnspacing=1
            )
        figure.suptitle(f"{_short(name, 36)}, {entry['images']:,} images")
    return figure


def systems_figure(results: Results) -> Figure:
    """The paper's Figure 2: BLEU-1..4 across systems."""
    names = labels(results)
    with _style():
        figure = Figure(figsize=(5.8, 4.0 + 0.12 * len(names)))
        axes = figure.subplots()
        lines = []
        for index, entry in enumerate(results["systems"].values()):
            style: Any = {
                "color": PALETTE[index % 10],
                "marker": _MARKERS[(index + index // 10) % 10],
            }
            lines += axes.plot(range(4), [100 * score for score in entry["bleu"]], **style)
        axes.set_xticks(range(4), [f"BLEU-{order}" for order in range(1, 5)])
        axes.set(ylabel="Score", ylim=(0, None))
        axes.grid(axis="y")
        title = _MIXED if comparability(results) else None
        figure.legend(
            lines,
            [_short(n, 30) for n in names.values()],
            loc="outside lower center",
            ncols=2,
            title=title,
        )
    return figure


def recovery_figure(results: Results, panels: Sequence[str] = ("scores", "share")) -> Figure:
    """Each system beside its blind translation, and the share of its BLEU-4 that this recovers."""
    names = labels(results)
    order = sorted(names, key=lambda name: results["systems"][name]["bleu"][3])
    entries, rows = [results["systems"][name] for name in order], range(len(order))
    with _style():
        figure = Figure(figsize=(1.4 + 4 * len(panels), 1.4 + 0.36 * len(order)))
        grid = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        for axes, panel in zip(grid, panels, strict=True):
            axes.grid(axis="x")
            if panel == "scores":
                sighted = _points([number(entry, "BLEU-4") for entry in entries])
                blind = _points([number(entry["blind"], "BLEU-4") for entry in entries])
                axes.hlines(rows, blind, sighted, color=GREY, linewidth=1)
                axes.plot(sighted, rows, "o", color=BLUE, markersize=8, label="system")
                axes.plot(blind, rows, "D", color=ORANGE, markersize=5, label="blind")
                axes.set(xlabel="BLEU-4", xlim=(0, 1.08 * max(*sighted, *blind, 1)))
                axes.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
                continue
            shares = [number(entry["blind"]["recovered"], "BLEU-4") for entry in entries]
            axes.axvline(100, color="black", linestyle=":")
            _whiskers(axes, rows, shares, ORANGE)
            axes.plot(_points(shares), rows, "D", color=ORANGE, markersize=5)
            for row, share in zip(rows, _points(shares), strict=True):
                style: Any = {"textcoords": "offset points", "ha": "center", "fontsize": 8.5}
                axes.annotate(f"{share:.0f}", (share, row), (0, 6), bbox=_CLEAR, **style)
            axes.set_xlabel("% of BLEU-4 recovered blind (95% interval)")
        grid[0].set_yticks(rows, [_short(names[name], 28) for name in order])
        grid[0].set_ylim(-0.6, len(order) - 0.3)
        if comparability(results):
            figure.supxlabel(_MIXED, fontsize=8.5, color=GREY)
    return figure


def ladder_figure(results: Results) -> Figure:
    """BLEU-4 as the translator is shown more kinds of word, ending at the system itself."""
    names = labels(results)
    with _style():
        figure = Figure(figsize=(5.8, 4.2 + 0.12 * len(names)))
        axes = figure.subplots()
        lines = []
        for index, entry in enumerate(results["systems"].values()):
            scores = [100 * step["bleu"][3] for step in [*entry["ladder"], entry]]
            lines += axes.plot(scores, color=PALETTE[index % 10], marker=_MARKERS[index % 10])
        steps = [
            _short(rung_name(entry, rung), 70).replace(" + ", "\n+ ") for rung in entry["ladder"]
        ]
        axes.set_xticks(range(len(steps) + 1), [*steps, "the system\nitself"], fontsize=9)
        axes.set_ylabel("BLEU-4")
        axes.grid(axis="y")
        figure.legend(
            lines,
            [_short(name, 30) for name in names.values()],
            loc="outside lower center",
            ncols=2,
        )
    return figure
