"""What --by adds to a system and to a pair. Each is keyed by a subset's label."""

from __future__ import annotations

from dataclasses import dataclass, field

from blindcap.scoring.output import Scores
from blindcap.studies.core.results import (
    Finding,
    Measured,
)


@dataclass
class SubsetComparison:
    images: int
    difference: Scores
    p_values: Scores
    adjusted_p_values: Scores = field(default_factory=Scores)  # Over all pairs and subsets.


GROUPS = Finding[dict[str, Measured]]("groups")
PAIR_GROUPS = Finding[dict[str, SubsetComparison]]("groups")
UNLABELLED = Finding[int]("images_without_label")
