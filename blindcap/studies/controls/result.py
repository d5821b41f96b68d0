"""What the controls add to a system."""

from __future__ import annotations

from dataclasses import dataclass

from blindcap.scoring.output import Scores
from blindcap.studies.core.results import Findings, Measured


@dataclass(frozen=True)
class Controls:
    controls: dict[str, Measured]  # By the name of the control.
    recovered_above_floor: Scores | None = None


ControlFindings = Findings[Controls, None]
