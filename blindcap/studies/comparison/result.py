"""What the search for a lead's causes adds to a pair."""

from __future__ import annotations

from dataclasses import dataclass, field

from blindcap.scoring.output import Output, Scores
from blindcap.studies.core.ranking import plural
from blindcap.studies.core.results import (
    SIGNIFICANT,
    Finding,
)

# The causes that are no word category.
LENGTH = "length"
WORD_ORDER = "word_order"
EMPTY = "empty"
# The longer captions' surplus where the lead stays at equal length. It is never named as a cause.
EXTRA_WORDS = "extra_words"
EXTRA_WORDS_NOTE = (
    "Extra words are those that only the longer captions have. We do not call them length here, "
    "because the lead stays when both captions are cut to the same length."
)
SIZEABLE = 0.2  # The least share of a named cause.
SURELY = 0.1  # And of the low end of its interval.


@dataclass
class Cause:
    cause: str  # A category's name, or one of the above.
    share: float  # Of the lead.
    interval: list[float]
    points: float  # The same on the scale of the score.
    points_interval: list[float]


@dataclass
class EqualLength:
    difference: Scores
    p_values: Scores
    adjusted_p_values: Scores = field(default_factory=Scores)

    def is_clear(self, output: Output) -> bool:
        return self.adjusted_p_values.values.get(output.name, 1) < SIGNIFICANT


@dataclass
class Explanation:
    causes: list[Cause]  # Those of `shares` that are clear and sizeable.
    shares: list[Cause] | None = None  # None if the lead is too near zero to be shared out.
    causes_of: str | None = None  # The output whose lead was looked into.


AT_EQUAL_LENGTH = Finding[EqualLength]("at_equal_length")
EXPLANATION = Finding[Explanation]("explanation", is_spread=True)


def is_sizeable(cause: Cause) -> bool:
    return cause.share >= SIZEABLE and cause.interval[0] >= SURELY


def cause_name(cause: str) -> str:
    names = {WORD_ORDER: "word order", EMPTY: "empty captions", EXTRA_WORDS: "extra words"}
    return names.get(cause) or plural([cause])
