"""What sight adds to a captioner and to a pair. All amounts are in bits."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from blindcap.scoring.output import Output
from blindcap.studies.core.results import NOT_STORED, Findings

BITS = Output("bits", "Bits", scale=1, highest=float("inf"))
BEYOND_OBJECTS = Output("beyond_objects", "Beyond objects", scale=1, highest=float("inf"))
CLOSE = 0.5  # A twin counts if it has at least this share of an image's nouns.

Intervals = dict[str, list[float]]


@dataclass(frozen=True)
class Amounts:
    """For each caption."""

    images: int
    bits: float
    beyond_objects: float | None
    intervals: Intervals


@dataclass(frozen=True)
class CategoryBits:
    words: float  # In a caption.
    bits: float  # Of a caption, at these words.
    bits_per_word: float | None
    share: float | None  # Of `bits` of the whole caption, if that is clearly above 0.
    beyond_objects: float | None
    beyond_objects_per_word: float | None
    intervals: Intervals


@dataclass(frozen=True)
class PositionBits:
    first_word: int
    last_word: int | None  # None for the end of the longest caption.
    bits_per_word: float
    intervals: Intervals


@dataclass(frozen=True)
class Twins:
    closeness: float  # The mean over all images of the share of their nouns that the twin has.
    close: int  # The number of images with a close twin. Only they count beyond objects.
    closeness_of_close: float | None


@dataclass(frozen=True)
class ReadCaption:
    caption: str
    words: list[str]
    bits: list[float]  # For each word.


@dataclass(frozen=True)
class ImageBits:
    bits: float
    beyond_objects: float | None
    other: str
    twin: str | None
    captions: list[ReadCaption]


@dataclass(frozen=True)
class Sight(Amounts):
    read: str  # "references", "predictions" or "own": whose captions.
    twins: Twins
    by_category: dict[str, CategoryBits]
    by_position: list[PositionBits]
    captioner: dict[str, Any]
    groups: dict[str, Amounts] | None = None
    per_image: dict[str, ImageBits] | None = None


@dataclass(frozen=True)
class SystemSight:
    sight: Sight
    # By image, the bits of each word of the captioner's own caption, for the page.
    shades: dict[str, list[float]] = field(metadata=NOT_STORED)


@dataclass(frozen=True)
class Difference:
    """The first captioner less the second."""

    images: int
    difference: dict[str, float]
    intervals: Intervals
    p_values: dict[str, float]
    adjusted_p_values: dict[str, float]
    groups: dict[str, Difference] | None = None


@dataclass(frozen=True)
class PairSight:
    sight: Difference


SightFindings = Findings[SystemSight, PairSight]
