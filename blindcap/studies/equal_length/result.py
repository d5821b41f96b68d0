"""What the control for length adds to a pair."""

from __future__ import annotations

from dataclasses import dataclass

from blindcap.scoring.paired import Test
from blindcap.studies.core.results import Findings


@dataclass(frozen=True)
class EqualLength:
    at_equal_length: Test


EqualLengthFindings = Findings[None, EqualLength]
