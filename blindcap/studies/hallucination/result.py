"""What the audit of hallucination adds to a system and to a pair."""

from __future__ import annotations

from dataclasses import dataclass

from blindcap.scoring.output import Scores
from blindcap.studies.core.results import (
    Finding,
)


@dataclass
class ObjectCounts:
    mentions: int
    hallucinated: int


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


HALLUCINATION = Finding[Hallucination]("hallucination")
AT_EQUAL_RECALL = Finding[Scores]("at_equal_recall")  # The difference in CHAIRi.
