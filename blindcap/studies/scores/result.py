"""Each image's own scores."""

from __future__ import annotations

from dataclasses import dataclass, field

from blindcap.scoring.output import Scores
from blindcap.studies.core.results import (
    Finding,
)


@dataclass
class ImageResult:
    scores: Scores
    words: dict[str, list[str] | None] = field(metadata={"is_spread": True})


PER_IMAGE = Finding[dict[str, ImageResult]]("per_image")  # By the image's id.
