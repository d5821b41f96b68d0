"""What the study of word categories adds to a system and to a pair."""

from __future__ import annotations

from dataclasses import dataclass

from blindcap.scoring.output import Output, Scores
from blindcap.studies.core.ranking import having, key_outputs
from blindcap.studies.core.results import (
    Finding,
    Results,
    SystemResult,
)


@dataclass
class Bound:
    scores: Scores
    distance: Scores  # From the system's score.


@dataclass
class Bounds:
    lower: Bound
    upper: Bound


@dataclass
class WordErrors:
    share_of_predictions: float
    share_of_references: float
    precision: float | None
    wrong: list[tuple[str, int]]  # Each word with its number of images, the most frequent first.
    missed: list[tuple[str, int]]


@dataclass
class Masked:
    """A difference with one category masked on both sides, and how that changes it."""

    difference: Scores
    change: Scores


# Each of these is keyed by the name of a category.
BOUNDS = Finding[dict[str, Bounds]]("bounds")
BY_CATEGORY = Finding[dict[str, Scores]]("by_category")
WORD_ERRORS = Finding[dict[str, WordErrors]]("categories")
MASKED = Finding[dict[str, Masked]]("masked")


def bounded_outputs(results: Results, entry: SystemResult) -> list[Output]:
    """The key outputs that have bounds."""
    bounds = next(iter((BOUNDS.of(entry) or {}).values()), None)
    return having(key_outputs(results), bounds.upper.scores) if bounds else []
