"""What a page or a terminal is made of: paragraphs, tables, figures, and sections of those."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from blindcap.rendering.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Kind = TypeVar("Kind")


@dataclass(frozen=True)
class Drawing:
    """A figure that is yet to be drawn."""

    stem: str  # Of its files.
    description: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Answer:
    question: str
    verdict: str


@dataclass(frozen=True)
class Section:
    """On the page it starts folded. One with an `anchor` is listed in the contents."""

    title: str
    blocks: Sequence[Block]
    anchor: str = ""


@dataclass(frozen=True)
class Chooser:
    """The reader picks one system or two, and sees the sections about those."""

    of_one: dict[str, Section]
    of_two: dict[tuple[str, str], Section]  # The first of these is shown at the start.


# A string is a paragraph. An empty one and None stand for a block that does not apply.
Block: TypeAlias = str | Answer | Table | Drawing | Section | Chooser | None


def every(kind: type[Kind], blocks: Iterable[Block]) -> Iterator[Kind]:
    """The blocks of one kind, at any depth."""
    for block in blocks:
        if isinstance(block, kind):
            yield block
        if isinstance(block, Section):
            yield from every(kind, block.blocks)
        if isinstance(block, Chooser):
            yield from every(kind, [*block.of_two.values(), *block.of_one.values()])
