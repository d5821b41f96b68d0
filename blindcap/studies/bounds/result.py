"""What the study of word categories adds to a system and to a pair."""

from __future__ import annotations

from dataclasses import dataclass

from blindcap.scoring.output import Output, Scores
from blindcap.studies.core.overview import Overview, having
from blindcap.studies.core.results import Findings


@dataclass(frozen=True)
class Bound:
    scores: Scores
    distance: Scores  # From the system's score.


@dataclass(frozen=True)
class Bounds:
    lower: Bound
    upper: Bound


@dataclass(frozen=True)
class WordErrors:
    share_of_predictions: float
    share_of_references: float
    precision: float | None
    wrong: list[tuple[str, int]]  # Each word with its number of images, the most frequent first.
    missed: list[tuple[str, int]]


@dataclass(frozen=True)
class Masked:
    """A difference with one category masked on both sides, and how that changes it."""

    difference: Scores
    change: Scores


@dataclass(frozen=True)
class SystemBounds:
    """Each field is keyed by the name of a category."""

    by_category: dict[str, Scores] | None = None
    categories: dict[str, WordErrors] | None = None
    bounds: dict[str, Bounds] | None = None


@dataclass(frozen=True)
class PairBounds:
    masked: dict[str, Masked]


BoundsFindings = Findings[SystemBounds, PairBounds]


def bounded_outputs(overview: Overview, found: BoundsFindings) -> list[Output]:
    """The key outputs that have bounds."""
    every = (bounds for one in found.systems.values() for bounds in (one.bounds or {}).values())
    first = next(every, None)
    return having(overview.key_outputs, first.upper.scores) if first else []
