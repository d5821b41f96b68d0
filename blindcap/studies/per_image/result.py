"""Each image's own scores."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from blindcap.scoring.output import Scores
from blindcap.studies.core.results import SPREAD, Findings


@dataclass(frozen=True)
class ImageResult:
    scores: Scores
    words: dict[str, Any] = field(metadata=SPREAD)


@dataclass(frozen=True)
class PerImage:
    per_image: dict[str, ImageResult]  # By the image's id.


ImageFindings = Findings[PerImage, None]
