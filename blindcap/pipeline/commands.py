"""A command is a list of studies, with the options that those take."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from blindcap.options import (
    Annotating,
    Captioning,
    Categorizing,
    Comparing,
    Controlling,
    Measuring,
    Reading,
    Sampling,
    Seeing,
    Spending,
    Stages,
    Translating,
    Writing,
)
from blindcap.scoring.registry import DEFAULT, WITH_ACCORD

# Every command also has the scores with their tests, and the studies that its flags or metrics
# bring: subsets, each image's scores, and hallucination.
Study = Literal["bounds", "blind", "controls", "examples"]


class Command(NamedTuple):
    stages: Stages
    studies: Sequence[Study] = ()  # It is refused if one of these cannot be made.
    if_they_apply: Sequence[Study] = ()
    metrics: Sequence[str] = DEFAULT


_SCORING = (Reading, Captioning, Sampling, Measuring, Comparing, Spending)

SCORE = Command(_SCORING)
BOUNDS = Command((*_SCORING, Categorizing, Writing), ["bounds"])
BLIND = Command((*_SCORING, Translating, Writing), ["blind"])
REPORT = Command(
    (*_SCORING, Categorizing, Translating, Controlling, Seeing, Writing, Annotating),
    ["examples"],
    if_they_apply=["bounds", "blind", "controls"],
    metrics=WITH_ACCORD,
)
COMMANDS = {"score": SCORE, "bounds": BOUNDS, "blind": BLIND, "report": REPORT}
