"""What the ranking adds to a system. A rank is the best and the worst that the tests allow."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from blindcap.scoring.output import Scores
from blindcap.studies.core.results import Findings


@dataclass(frozen=True)
class AtCommonLength:
    scores: Scores
    rank: list[int] | None = None


@dataclass(frozen=True)
class Ranked:
    rank: list[int] | None = None
    at_common_length: AtCommonLength | None = None


RankFindings = Findings[Ranked, None]


def with_rank(name: str, rank: Sequence[int] | None) -> str:
    """
    >>> with_rank("m2", [2, 4]), with_rank("m2", [1, 1]), with_rank("m2", None)
    ('2–4. m2', '1. m2', 'm2')
    """
    return f"{'–'.join(map(str, dict.fromkeys(rank)))}. {name}" if rank else name
