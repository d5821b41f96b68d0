"""What `blindcap agree` finds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from blindcap.studies.core.results import (
    Heading,
)


@dataclass(frozen=True)
class MetricComparison:
    """Two metrics' agreement with people: first minus second."""

    first: str
    second: str
    difference: float
    interval: list[float] | None
    p_value: float
    adjusted_p_value: float


@dataclass(frozen=True)
class AgreementSet:
    rows: int
    images: int
    statistic: str  # What `comparisons` compare.
    # By each output's flat name: the statistics, and their intervals.
    metrics: dict[str, dict[str, Any]]
    comparisons: list[MetricComparison]


@dataclass(frozen=True)
class AgreementResults(Heading):
    sets: dict[str, AgreementSet]
