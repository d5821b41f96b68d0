"""A table as LaTeX that fits the text of an `article` page, with no package but booktabs.

It takes the largest type that fits, down to the smallest for a table that should stay in one
piece. If none does, its columns go into several tabulars, each with the names of the rows. So do
rows that would run off the page. Widths are estimated, a little generously, from Computer Modern's.
"""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from blindcap.rendering.cells import Cell, Number
from blindcap.rendering.latex import escaped

_TEXT_WIDTH = 340  # In points; an article has 345.
_LINES_ON_A_PAGE = 38  # An article has 46, and a caption and the rules need some.
_WIDEST_TEXT = 10.0  # In ems. A longer name or list of words wraps.
_LETTERS = {" ,.:;'!|iljI[]": 0.29, "-()ftrs": 0.4, "+<≥%&mw=†‡": 0.84, "MW@": 1.0}


class _Type(NamedTuple):
    command: str
    em: float  # In points. Small sizes have wider letters.
    gap: int  # Between two columns.


_TYPES = (
    _Type("", 10, 12),
    _Type(r"\small", 9.3, 8),
    _Type(r"\footnotesize", 8.5, 6),
    _Type(r"\scriptsize", 8, 5),
)
_TYPE_OF_PARTS = _TYPES[2]
_TYPES_FOR_ONE_PIECE = (_Type(r"\scriptsize", 8, 3), _Type(r"\tiny", 6.9, 3))


@lru_cache(maxsize=4096)
def _ems(text: str) -> float:
    def letter(char: str) -> float:
        if not char.isascii() and char not in "↓†‡≥" and ord(char) > 0x24F:
            return 4.8  # pdfLaTeX shows its number, as [U+732B].
        usual = 0.76 if char.isupper() else 0.5 if char.isdigit() else 0.53
        return next((width for chars, width in _LETTERS.items() if char in chars), usual)

    return sum(map(letter, text))


def _number_ems(text: str) -> float:
    return _ems(text.replace("-", "+"))  # A minus is as wide as a plus.


def _math(text: str) -> str:
    return re.sub(r",(?=\d)", "{,}", text).replace("≥", r"{\geq}")


def _cell(cell: Cell, wraps: bool) -> str:
    if not isinstance(cell, Number) or cell.value is None:
        if not wraps:
            return escaped(str(cell))
        words = (textwrap.wrap(word, 12, break_on_hyphens=False) for word in str(cell).split())
        pieces = [r"\allowbreak{}".join(map(escaped, parts)) for parts in words]
        return rf"\raggedright {' '.join(pieces)}"
    value = rf"\mathbf{{{_math(str(cell))}}}" if cell.is_best else _math(str(cell))
    # The mark hangs outside the cell, so that the digits of a column stay aligned.
    mark = rf"\rlap{{\textsuperscript{{{escaped(cell.mark)}}}}}" if cell.mark else ""
    return f"${value}${mark}"


class _Column:
    def __init__(self, header: str, cells: Sequence[Cell], is_numeric: bool) -> None:
        self.cells, self.is_numeric = cells, is_numeric
        self.spans = [cell.span if isinstance(cell, Number) else "" for cell in cells]
        widths = [
            1.15 * _number_ems(str(c)) if isinstance(c, Number) else _ems(str(c)) for c in cells
        ]
        self.wraps = not is_numeric and max(widths, default=0) > _WIDEST_TEXT
        self._body = _WIDEST_TEXT if self.wraps else max(widths, default=0)
        letters = max(8, round(2 * self._body))
        self.header = textwrap.wrap(header, letters, break_long_words=False, break_on_hyphens=False)

    def points(self, size: _Type) -> float:
        spans = max(map(_number_ems, self.spans), default=0) * _TYPES[-1].em
        return max(spans, size.em * max([self._body, *map(_ems, self.header)])) + size.gap

    def lines(self, row: int) -> int:
        """How many a cell takes. Words leave the ends of wrapped lines empty."""
        return math.ceil(1.3 * _ems(str(self.cells[row])) / _WIDEST_TEXT) if self.wraps else 1

    def format(self, size: _Type) -> str:
        if self.wraps:
            return f"p{{{round(self.points(size) - size.gap)}pt}}"
        return "r" if self.is_numeric else "l"

    @property
    def heading(self) -> str:
        lines = list(map(escaped, self.header))
        if len(lines) < 2:
            return "".join(lines)
        stacked, side = r"\\".join(lines), "r" if self.is_numeric else "l"
        return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}"


def _fits(columns: Sequence[_Column], size: _Type) -> bool:
    return sum(column.points(size) for column in columns) - size.gap <= _TEXT_WIDTH


def _pages(columns: Sequence[_Column]) -> list[list[int]]:
    """The rows, in runs that each fit a page. A tabular cannot break, and would lose its end."""
    pages: list[list[int]] = [[]]
    used = header = max(len(column.header) for column in columns)
    for row in range(len(columns[0].cells)):
        lines = max(column.lines(row) for column in columns)
        lines += any(column.spans[row] for column in columns)
        if pages[-1] and used + lines > _LINES_ON_A_PAGE:
            pages.append([])
            used = header
        pages[-1].append(row)
        used += lines
    return pages


def _tabular(columns: Sequence[_Column], size: _Type, rows: Sequence[int]) -> list[str]:
    def line(cells: Sequence[str]) -> str:
        # \raggedright takes \\ for itself.
        return " & ".join(cells) + (r" \tabularnewline" if columns[-1].wraps else r" \\")

    formats = "".join(column.format(size) for column in columns)
    lines = [rf"\noindent{{{size.command}\setlength{{\tabcolsep}}{{{size.gap / 2}pt}}%"]
    lines += [rf"\begin{{tabular}}{{@{{}}{formats}@{{}}}}", r"\toprule"]
    lines += [line([column.heading for column in columns]), r"\midrule"]
    for row in rows:
        lines.append(line([_cell(column.cells[row], column.wraps) for column in columns]))
        if any(spans := [column.spans[row] for column in columns]):
            lines.append(line([rf"{{\scriptsize ${_math(s)}$}}" if s else "" for s in spans]))
    return [*lines, r"\bottomrule", r"\end{tabular}}"]


def _parts(columns: Sequence[_Column], kept_with_previous: Collection[int]) -> list[list[_Column]]:
    """Each has the leading columns of text, and as many of the others as fit."""
    first_number = next((n for n, column in enumerate(columns) if column.is_numeric), 1)
    names = list(columns[:first_number])
    groups: list[list[_Column]] = []
    for place, column in enumerate(columns[first_number:], first_number):
        if place not in kept_with_previous or not groups:
            groups.append([])
        groups[-1].append(column)
    parts = [list(names)]
    for group in groups:
        if len(parts[-1]) > len(names) and not _fits([*parts[-1], *group], _TYPE_OF_PARTS):
            parts.append(list(names))
        parts[-1] += group
    return parts


def tabulars(
    header: Sequence[str],
    rows: Sequence[Sequence[Cell]],
    numeric: Sequence[bool],
    kept_with_previous: Collection[int] = (),
    is_one_piece: bool = False,
) -> list[str]:
    columns = [_Column(name, [row[n] for row in rows], numeric[n]) for n, name in enumerate(header)]
    sizes = _TYPES + _TYPES_FOR_ONE_PIECE * is_one_piece
    size = next((size for size in sizes if _fits(columns, size)), None)
    parts = [columns] if size else _parts(columns, kept_with_previous)
    blocks = [
        _tabular(part, size or _TYPE_OF_PARTS, page) for part in parts for page in _pages(part)
    ]
    return [line for block in blocks for line in [r"\par\medskip", *block]][1:]
