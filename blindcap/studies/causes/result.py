"""What the search for a lead's causes adds to a pair."""

from __future__ import annotations

from dataclasses import dataclass

from blindcap.studies.core.results import Findings

# The causes that are no word category.
LENGTH = "length"
WORD_ORDER = "word_order"
EMPTY = "empty"
# The longer captions' surplus where the lead stays at equal length. It is never named as a cause.
EXTRA_WORDS = "extra_words"

SIZEABLE = 0.2  # The least share of a named cause.
SURELY = 0.1  # And of the low end of its interval.


@dataclass(frozen=True)
class Cause:
    cause: str  # A category's name, or one of the above.
    share: float  # Of the lead.
    interval: list[float]
    points: float  # The same on the scale of the score.
    points_interval: list[float]


@dataclass(frozen=True)
class Explanation:
    causes: list[Cause]  # Those of `shares` that are clear and sizeable.
    shares: list[Cause] | None = None  # None if the lead is too near zero to be shared out.
    causes_of: str | None = None  # The output whose lead was looked into.


CauseFindings = Findings[None, Explanation]


def is_sizeable(cause: Cause) -> bool:
    return cause.share >= SIZEABLE and cause.interval[0] >= SURELY
