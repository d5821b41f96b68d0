"""The one exception that blindcap raises for input it cannot use."""

from __future__ import annotations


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


def counted(number: int, noun: str) -> str:
    """`counted(1200, "image")` is `1,200 images`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
