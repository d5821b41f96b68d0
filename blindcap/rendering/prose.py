"""Numbers and names inside sentences."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from blindcap.rendering.cells import Number
from blindcap.scoring.output import Output
from blindcap.support.console import printable


def when(condition: object, text: str) -> str:
    """A piece of text that applies only sometimes. `sentences` leaves the empty ones out."""
    return text if condition else ""


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def heading(output: Output) -> str:
    return output.label if output.higher_is_better else f"{output.label} ↓"


def direction_note(outputs: Sequence[Output]) -> str:
    return (
        ""
        if all(output.higher_is_better for output in outputs)
        else "For a score marked ↓, lower is better."
    )


def with_interval(value: Number, unit: str = "") -> str:
    ends = " to ".join(map(value.format, value.interval or ()))
    return f"{value}{unit}" + (f" (95% interval {ends})" if ends else "")


def is_clear(value: Number) -> bool:
    return value.interval is not None and (value.interval[0] > 0 or value.interval[1] < 0)


def shows_above_zero(value: Number) -> bool:
    """Whether it is above 0 even as it is printed."""
    return round((value.value or 0) * value.scale, value.digits) > 0


def wrapped(text: str, indent: str = "") -> str:
    """A paragraph for the terminal."""
    wrapper = textwrap.TextWrapper(
        100, indent, indent, break_on_hyphens=False, break_long_words=False
    )
    return wrapper.fill(printable(text)) + "\n"


def p_in_words(cell: Number) -> str:
    return f"p < {str(cell)[1:]}" if cell.is_bound else f"p = {cell}"
