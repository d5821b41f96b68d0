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
    """A figure that is yet to be drawn. Its functions must pickle, since another process may draw.

    A figure of several `panels` goes on the page panel by panel, so that they stack on a phone.
    """

    stem: str  # Of its files.
    description: str
    draw: Callable[[], Figure]
    panels: Sequence[Callable[[], Figure]] = ()


@dataclass(frozen=True)
class Note:
    """A paragraph in small type."""

    text: str


@dataclass(frozen=True)
class Section:
    """On the page it can be folded. One with an `anchor` is listed in the contents."""

    title: str
    blocks: Sequence[Block]
    anchor: str = ""
    is_open: bool = False
    aside: str = ""  # Small type after the title.


@dataclass(frozen=True)
class Chooser:
    """The reader picks one system or two, and sees the sections about those."""

    of_one: dict[str, Section]
    of_two: dict[tuple[str, str], Section]  # The first of these is shown at the start.


# A string is a paragraph. An empty one and None stand for a block that does not apply.
Block: TypeAlias = str | Note | Table | Drawing | Section | Chooser | None


def every(kind: type[Kind], blocks: Iterable[Block]) -> Iterator[Kind]:
    """The blocks of one kind, at any depth."""
    for block in blocks:
        if isinstance(block, kind):
            yield block
        if isinstance(block, Section):
            yield from every(kind, block.blocks)
        if isinstance(block, Chooser):
            yield from every(kind, [*block.of_two.values(), *block.of_one.values()])
