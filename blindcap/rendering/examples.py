"""What the page holds of each image. A system's lists have an entry for every image of the
audit, which is None where the system has nothing.
"""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class MarkKind:
    metric: str
    kind: str
    side: str
    meaning: str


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
    """Words that a table links to. The link shows the images that list the word."""

    name: str
    sentence: str  # It describes those images, with "{system}" and "{word}" in it.
    words: list[list[str] | None]


@dataclass
class SystemExamples:
    name: str
    captions: list[str | None]
    letters: list[str | None]
    scores: list[float | None]
    # Four numbers for each mark: its kind, its reference or else 0, its start and its end.
    marks: list[list[int] | None]
    versions: list[Version] = field(default_factory=list)
    filters: list[Filter] = field(default_factory=list)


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
    reference_letters: list[list[str]]
    systems: list[SystemExamples]
