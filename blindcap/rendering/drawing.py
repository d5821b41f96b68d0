"""What all figures share. Colours are Paul Tol's, safe for colour-blind readers, and never the only
cue."""

from __future__ import annotations

import io
from collections.abc import Iterable
from functools import cache
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure

from blindcap.rendering.cells import Number
from blindcap.support.console import printable

BLUE, ORANGE, GREY = "#0077BB", "#EE7733", "#555555"
# Of middling lightness, so that they also show where a dark page inverts the figures.
PALETTE = "#0077BB #EE7733 #009988 #CC3311 #AA4499 #999933 #777777 #EE3377 #228833 #6699CC".split()
SMALL_LABEL: Any = {"textcoords": "offset points", "ha": "center", "fontsize": 8.5}
_MARKERS = "osD^vP*X<>"
_FONT = "DejaVu Sans"  # It comes with Matplotlib, so figures look alike on every machine.
_STYLE: Any = {
    "text.parse_math": False,  # A "$" in a system's name is a dollar sign.
    "font.family": [_FONT, "sans-serif"],
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E5E5E5",
    "legend.frameon": False,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "svg.fonttype": "none",
    "svg.hashsalt": "blindcap",
}


def style() -> Any:
    defaults = {k: v for k, v in matplotlib.rcParamsDefault.items() if k != "backend"}
    return matplotlib.rc_context(defaults | _STYLE)


def render(figure: Figure, suffix: str) -> bytes:
    """The figure as "png", "pdf" or "svg", with no date in it."""
    undated: Any = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(suffix)
    buffer = io.BytesIO()
    with style():
        figure.savefig(buffer, format=suffix, dpi=160, metadata=undated)
    figure.set_layout_engine(None)  # Laid out once, it need not be for each further format.
    return buffer.getvalue()


def shortened(text: str, width: int) -> str:
    text = printable(text)
    return text if len(text) <= width else f"{text[: width - 13]}…{text[-12:]}"


@cache
def _drawable() -> frozenset[int]:
    return frozenset(font_manager.get_font(font_manager.findfont(_FONT)).get_charmap())


def stand_ins(names: Iterable[str], kind: str) -> dict[str, str]:
    """A key such as "System 2" for each name that the font would draw as empty boxes."""
    return {
        name: f"{kind} {place}"
        for place, name in enumerate(names, 1)
        if not _drawable().issuperset(map(ord, printable(name)))
    }


def point(score: Number) -> float:
    return float("nan") if score.value is None else score.scale * score.value


def line_style(index: int) -> dict[str, Any]:
    return {"color": PALETTE[index % 10], "marker": _MARKERS[(index + index // 10) % 10]}
