"""What --by adds to a system and to a pair. Groups are keyed by a subset's label."""

from __future__ import annotations

from dataclasses import dataclass, field

from blindcap.scoring.paired import Test
from blindcap.studies.core.results import SPREAD, Findings, Measured

WHOLE_SET = "subset_document_frequencies"  # In the signature, if a score weighs words by rarity.


@dataclass(frozen=True)
class SubsetComparison:
    images: int
    test: Test = field(metadata=SPREAD)  # Adjusted over all pairs and subsets.


@dataclass(frozen=True)
class SystemGroups:
    groups: dict[str, Measured]
    images_without_label: int


@dataclass(frozen=True)
class PairGroups:
    groups: dict[str, SubsetComparison]


SubsetFindings = Findings[SystemGroups, PairGroups]
