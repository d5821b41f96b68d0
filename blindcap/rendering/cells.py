"""What a table's cell holds: text, a number, or a list of words that lead to examples."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from blindcap.scoring.output import Output, Scores

_MOST_DIGITS = 5


@dataclass(frozen=True)
class Number:
    """A value on the scale 0 to 1, shown as 100 times that unless `scale` says otherwise."""

    value: float | None
    interval: Sequence[float] | None = None
    signed: bool = False
    digits: int = 1
    scale: int = 100
    is_bound: bool = False  # The true value is at most this.
    is_at_least: bool = False
    is_best: bool = False
    mark: str = ""

    def format(self, value: float) -> str:
        shown = round(value * self.scale, self.digits)
        return f"{shown:{'+' if self.signed and shown else ''}z,.{self.digits}f}"

    def __str__(self) -> str:
        if self.value is None:
            return "n/a"
        if self.is_bound:
            return "<" + self.format(
                (math.floor(self.value * 10**self.digits) + 1) / 10**self.digits
            )
        return "≥" * self.is_at_least + self.format(self.value)

    @property
    def span(self) -> str:
        return f"[{', '.join(map(self.format, self.interval))}]" if self.interval else ""


@dataclass(frozen=True)
class Words:
    system: str
    category: str
    kind: str  # "wrong", "missed", or the name of a filter of the examples.
    counts: Sequence[tuple[str, int | None]]  # Each word with its number of images.

    def __str__(self) -> str:
        return ", ".join(f"{word} ({n:,})" if n else word for word, n in self.counts)


Cell = str | Number | Words


def count(value: int) -> Number:
    return Number(value, digits=0, scale=1)


def _digits(output: Output) -> int:
    """A score that is not multiplied by 100 needs the two digits after the point instead."""
    return 3 if output.scale == 1 and output.role != "fact" else 1


def number(scores: Scores, output: Output, signed: bool = False, bare: bool = False) -> Number:
    interval = None if bare else scores.intervals.get(output.name)
    return Number(scores.of(output), interval, signed, _digits(output), output.scale)


def percentage(shares: Scores, output: Output) -> Number:
    return Number(shares.of(output), shares.intervals.get(output.name))


def difference(scores: Scores | None, output: Output, sign: int = 1) -> Number:
    """With as many digits as it takes for a tiny difference to show its size and its sign."""
    if scores is None or (value := scores.of(output)) is None:
        return Number(None)
    interval = scores.intervals.get(output.name)
    enough = (d for d in range(_digits(output), _MOST_DIGITS + 1) if round(value * output.scale, d))
    ends = sorted(sign * end for end in interval) if interval else None
    return Number(sign * value, ends, True, next(enough, _digits(output)), output.scale)


def p_value(value: float | None, is_at_floor: bool) -> Number:
    """Where no resample was as extreme as the observation, p is only known to be below a bound."""
    digits = max(3, -math.floor(math.log10(value * 1.01))) if value else 3
    return Number(value, digits=digits, scale=1, is_bound=is_at_floor and (value or 1) < 1)
