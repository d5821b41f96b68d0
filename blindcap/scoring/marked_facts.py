"""What the metrics that check single facts share: their marks, lists and precision."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from blindcap.scoring.marks import Kind, Marks
from blindcap.text.facts.fact import Fact


class MarkedFact(NamedTuple):
    label: str  # The name of a `Kind`.
    row: int  # Of its image.
    caption: int  # The number of its caption on its side.
    fact: Fact
    evidence: str | None = None

    @property
    def note(self) -> str:
        against = f" Checked against: {self.evidence}" if self.evidence else ""
        return self.fact.statement + against


def precision_without_facts(caption: str) -> float:
    """Words without a fact are neither true nor false. No words at all earn nothing."""
    return 0.5 if any(map(str.isalnum, caption)) else 0.0


def as_marks(marked: Sequence[MarkedFact], kinds: Sequence[Kind]) -> list[Marks]:
    marks = []
    for kind in kinds:
        own = [one for one in marked if one.label == kind.name]
        spans = kind.at((one.caption, one.fact.start, one.fact.end) for one in own)
        marks.append(spans._replace(notes=[one.note for one in own]))
    return marks


def as_words(
    marked: Sequence[MarkedFact], kinds: Sequence[Kind], images: int
) -> dict[str, list[list[dict[str, str]]]]:
    """For --per-image: by label, each image's facts."""
    by_label: dict[str, list[list[dict[str, str]]]] = {
        kind.name: [[] for _ in range(images)] for kind in kinds
    }
    for one in marked:
        entry = {"statement": one.fact.statement, "kind": one.fact.kind}
        evidence = {} if one.evidence is None else {"evidence": one.evidence}
        by_label[one.label][one.row].append(entry | evidence)
    return by_label
