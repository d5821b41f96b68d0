"""What the audit of hallucination adds to a system and to a pair."""

from __future__ import annotations

from dataclasses import dataclass, field

from blindcap.scoring.output import Scores
from blindcap.studies.core.results import NOT_STORED, Findings

MOST_SENTENCES = 12  # Later ones count together with the last of these.


@dataclass(frozen=True)
class ObjectCounts:
    mentions: int
    hallucinated: int
    of_them_colours: int | None = None  # CHAIR takes every "orange" for the fruit.

    @property
    def as_objects(self) -> ObjectCounts:
        colours = self.of_them_colours or 0
        return ObjectCounts(self.mentions - colours, self.hallucinated - colours)


@dataclass(frozen=True)
class InSentence:
    chair_i: float | None
    mentions: int
    hallucinated: int
    images: int  # Whose captions have such a sentence.


@dataclass(frozen=True)
class Cut:
    """The captions up to so many sentences."""

    sentences: int
    length: float
    scores: Scores


@dataclass(frozen=True)
class Hallucination:
    by_object: dict[str, ObjectCounts]  # The most often hallucinated first.
    by_sentence: list[InSentence]
    when_cut: list[Cut]

    @property
    def most_invented(self) -> list[tuple[str, ObjectCounts]]:
        """For the page, without the colours."""
        counts = [(name, found.as_objects) for name, found in self.by_object.items()]
        return sorted((c for c in counts if c[1].hallucinated), key=lambda c: -c[1].hallucinated)


@dataclass(frozen=True)
class PairedMean:
    """Distinct invented objects for each caption: first minus second."""

    difference: float
    interval: list[float]
    p_value: float


@dataclass(frozen=True)
class InventedObjects:
    """The two tests of "it hallucinates less"."""

    in_all: PairedMean
    at_equal_recall: PairedMean
    shortened_by: str  # The way that did best for the system that invents more in all.
    adjusted_p_value: float = 1.0  # That of both tests together, allowing for the other pairs.

    @property
    def p_value(self) -> float:
        """Both tests must point the same way, and the weaker one counts."""
        if self.in_all.difference * self.at_equal_recall.difference <= 0:
            return 1.0
        return max(self.in_all.p_value, self.at_equal_recall.p_value)


@dataclass(frozen=True)
class ImageObjects:
    present: list[str]
    invented: list[tuple[str, int, int]]  # Each mention's object, its start and its end.


@dataclass(frozen=True)
class SystemHallucination:
    hallucination: Hallucination
    # For the examples: each of the system's images, or None for one without labels.
    images: list[ImageObjects | None] = field(metadata=NOT_STORED)


@dataclass(frozen=True)
class PairHallucination:
    hallucinates_less: str | None  # A system's name.
    at_equal_recall: Scores | None = None  # The difference in CHAIRi.
    invented_objects: InventedObjects | None = None
    invented_facts: InventedObjects | None = None  # In their place, from grounded.

    @property
    def tests(self) -> InventedObjects | None:
        return self.invented_objects or self.invented_facts

    @property
    def things(self) -> str:
        """What the tests count."""
        return "facts" if self.invented_facts else "objects"


HallucinationFindings = Findings[SystemHallucination, PairHallucination]
