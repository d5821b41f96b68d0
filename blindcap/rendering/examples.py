"""What the page holds of each image. A system's lists have an entry for every image of the
audit, which is None where the system has nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass
class MarkKind:
    metric: str
    kind: str
    side: str
    meaning: str
    tone: str


@dataclass
class Version:
    """Other captions that were made from a system's, and are shown under its own."""

    label: str
    gain: str  # What the system has that these lack. The page can sort by how much that helped.
    captions: list[str | None]
    scores: list[float | None]
    notes: list[str | None]


@dataclass
class Filter:
    """Words that a table links to. The link shows the images that have the word, and marks it."""

    name: str
    sentence: str  # It describes those images, with "{system}" and "{word}" in it.
    # For each image, every mention: the word that it counts as, its start and its end.
    mentions: list[list[tuple[str, int, int]] | None]


@dataclass
class Line:
    """A fact about each image, shown under its references."""

    label: str
    texts: list[str | None]


@dataclass
class Order:
    """A way to sort the examples, the largest value first. It replaces one of the same name."""

    name: str
    label: str
    counts: str  # What the values are, such as "Invented objects". A card shows their size.
    values: Sequence[float | None]


@dataclass
class SystemExamples:
    name: str
    captions: list[str | None]  # Their tokens, which marks and letters count.
    typed: list[str | None]  # None also where that is just the tokens.
    letters: list[str | None]
    scores: list[float | None]
    # Four numbers for each mark: its kind, its reference or else 0, its start and its end.
    marks: list[list[int] | None]
    mark_notes: list[dict[int, str] | None]  # By the number of the mark within its image.
    versions: list[Version] = field(default_factory=list)
    filters: list[Filter] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    orders: list[Order] = field(default_factory=list)


@dataclass
class Examples:
    """Letters give each word's category."""

    metric: str
    language: str
    higher_is_better: bool
    categories: list[str]
    are_disjoint: bool  # No word is in two categories, so its letter tells all.
    mark_kinds: list[MarkKind]
    images: list[str]
    references: list[list[str]]
    typed_references: list[list[str | None]]
    reference_letters: list[list[str]]
    systems: list[SystemExamples]
