"""What the audit of hallucination adds to a system and to a pair."""

from __future__ import annotations

from dataclasses import dataclass

from blindcap.scoring.output import Scores
from blindcap.studies.core.results import (
    Finding,
)

MOST_SENTENCES = 12  # Later ones count together with the last of these.


@dataclass
class ObjectCounts:
    mentions: int
    hallucinated: int
    of_them_colours: int | None = None  # CHAIR takes every "orange" for the fruit.

    @property
    def as_objects(self) -> ObjectCounts:
        colours = self.of_them_colours or 0
        return ObjectCounts(self.mentions - colours, self.hallucinated - colours)


@dataclass
class InSentence:
    chair_i: float | None
    mentions: int
    hallucinated: int
    images: int  # Whose captions have such a sentence.


@dataclass
class Cut:
    """The captions up to so many sentences."""

    sentences: int
    length: float
    scores: Scores


@dataclass
class Hallucination:
    by_object: dict[str, ObjectCounts]  # The most often hallucinated first.
    by_sentence: list[InSentence]
    when_cut: list[Cut]

    @property
    def most_invented(self) -> list[tuple[str, ObjectCounts]]:
        """For the page, without the colours."""
        counts = [(name, found.as_objects) for name, found in self.by_object.items()]
        return sorted((c for c in counts if c[1].hallucinated), key=lambda c: -c[1].hallucinated)


@dataclass
class PairedMean:
    """Distinct invented objects for each caption: first minus second."""

    difference: float
    interval: list[float]
    p_value: float


@dataclass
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


HALLUCINATION = Finding[Hallucination]("hallucination")
AT_EQUAL_RECALL = Finding[Scores]("at_equal_recall")  # The difference in CHAIRi.
INVENTED_OBJECTS = Finding[InventedObjects]("invented_objects")
HALLUCINATES_LESS = Finding[str]("hallucinates_less")  # A system's name.
