"""What the controls add to a system."""

from __future__ import annotations

from blindcap.scoring.output import Scores
from blindcap.studies.core.results import (
    Finding,
    Measured,
)

CONTROLS = Finding[dict[str, Measured]]("controls")  # By the name of the control.
ABOVE_FLOOR = Finding[Scores]("recovered_above_floor")
