"""What the comparison with people adds to a system."""

from __future__ import annotations

from dataclasses import dataclass

from blindcap.scoring.output import Scores
from blindcap.studies.core.results import (
    Finding,
)


@dataclass
class Room:
    """What a category's upper bound adds, on the references less a held-out person's."""

    system: Scores
    people: Scores
    excess: Scores
    clear: list[str]  # The outputs whose excess is above 0, allowing for the number of categories.


ROOM = Finding[dict[str, Room]]("room")  # By the name of a category.
