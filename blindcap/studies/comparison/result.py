"""What the search for a lead's causes adds to a pair."""

from __future__ import annotations

from dataclasses import dataclass

from blindcap.scoring.output import Scores
from blindcap.studies.core.ranking import plural
from blindcap.studies.core.results import (
    Finding,
)


@dataclass
class Cause:
    cause: str  # A category's name, "length" or "word_order".
    share: float  # Of the lead.
    interval: list[float]


@dataclass
class EqualLength:
    difference: Scores
    p_values: Scores


@dataclass
class Explanation:
    causes: list[Cause]  # Those of `shares` that are clear and sizeable.
    shares: list[Cause] | None = None
    causes_of: str | None = None  # The output whose lead these are shares of.


AT_EQUAL_LENGTH = Finding[EqualLength]("at_equal_length")
EXPLANATION = Finding[Explanation]("explanation", is_spread=True)


def cause_name(cause: str) -> str:
    return "word order" if cause == "word_order" else plural([cause])
