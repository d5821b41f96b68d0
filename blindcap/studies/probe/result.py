"""What `blindcap probe` finds."""

from __future__ import annotations

from dataclasses import dataclass

from blindcap.scoring.output import Scores
from blindcap.studies.core.results import Heading

YARDSTICK = "object"  # The kind of edit that the others are measured by.


@dataclass(frozen=True)
class EditExample:
    image: str
    before: str
    after: str


@dataclass(frozen=True)
class EditKind:
    edited: int  # The captions that this kind of edit fits.
    example: EditExample
    cost: Scores  # How much worse an edited caption scores, on average.
    share: Scores  # Of a wrong object's cost.
    trained_against: list[str]  # The metrics that learned from such edits.


@dataclass(frozen=True)
class ProbeResults(Heading):
    images: int
    kinds: dict[str, EditKind]
