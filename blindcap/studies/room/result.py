"""What the comparison with people adds to a system."""

from __future__ import annotations

from dataclasses import dataclass, field

from blindcap.scoring.output import Scores
from blindcap.studies.core.results import NOT_STORED, Findings, Measured


@dataclass(frozen=True)
class Room:
    """What a category's upper bound adds, on the references less a held-out person's."""

    system: Scores
    people: Scores
    excess: Scores
    clear: list[str]  # The outputs whose excess is above 0, allowing for the number of categories.


@dataclass(frozen=True)
class BesidePeople:
    controls: dict[str, Measured] = field(metadata=NOT_STORED)  # They go among the other controls.
    room: dict[str, Room] | None = None  # By the name of a category.


RoomFindings = Findings[BesidePeople, None]
