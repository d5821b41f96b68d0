"""What the ranking adds to a system."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from blindcap.scoring.output import Scores
from blindcap.studies.core.results import (
    Finding,
)


@dataclass
class AtCommonLength:
    scores: Scores
    rank: list[int] | None = None


RANK = Finding[list[int]]("rank")  # The best and the worst that the tests allow.
AT_COMMON_LENGTH = Finding[AtCommonLength]("at_common_length")


def rank_in_words(rank: Sequence[int]) -> str:
    best, worst = rank
    return str(best) if best == worst else f"{best}–{worst}"
