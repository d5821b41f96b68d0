"""The one exception that blindcap raises for input it cannot use, and the wording around it."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.util import find_spec
from numbers import Real

LARGEST_SEED = 2**32 - 1


class BlindcapError(ValueError):
    """Bad input. The message names the file, the place and the fix."""


def excerpt(value: object, width: int = 60) -> str:
    """`repr(value)`, shortened to fit in a message."""
    text = repr(value[:width] if isinstance(value, str) else value)
    return text if len(text) <= width else text[: width - 3] + "..."


def first_line(error: BaseException) -> str:
    """The gist of another library's exception."""
    lines = str(error).strip().splitlines()
    return lines[0] if lines else type(error).__name__


def plural(noun: str) -> str:
    """
    >>> [plural(noun) for noun in ("image", "study", "sketch")]
    ['images', 'studies', 'sketches']
    """
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return f"{noun[:-1]}ies"
    return noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")


def counted(number: int, noun: str) -> str:
    """`counted(1200, "image")` is `1,200 images`."""
    return f"{number:,} {noun if number == 1 else plural(noun)}"


def listed(items: Sequence[str]) -> str:
    """`listed(["a", "b", "c"])` is `a, b and c`."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def check_range(flag: str, value: float | None, lowest: float, highest: float) -> None:
    """Refuse a number outside the range, NaN included. None is a flag left out."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if value is not None and not (is_number and lowest <= value <= highest):
        raise BlindcapError(
            f"{flag} is {excerpt(value)}. Give a number from {lowest:,} to {highest:,}."
        )


def require(purpose: str, *modules: str) -> None:
    """Say what to install, where only the packages for scoring are installed."""
    if missing := [name for name in modules if find_spec(name) is None]:
        raise BlindcapError(
            f"{purpose} needs {listed(missing)}. Install with: pip install {' '.join(missing)} "
            "(or all that blindcap can use: pip install . in its clone)."
        )
