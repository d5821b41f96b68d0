"""Cutting lines into cells, where a `"` may open a quoted cell or just be a character."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence

from blindcap.reading.ids import looks_like_id
from blindcap.support.errors import BlindcapError

# Files with these delimiters are often written by hand or by `print`, with no quoting at all.
_OFTEN_UNQUOTED = "\t| "


def split_lines(text: str) -> list[str]:
    """Lines end at `\\n`. A `\\r` or U+2028 inside one is part of its caption."""
    if "\r" in text:
        old_mac = "\n" not in text.rstrip("\r\n")
        text = re.sub("\r+\n", "\n", text).replace("\r", "\n" if old_mac else " ")
    lines = text.rstrip("\x1a").split("\n")
    return lines if lines[-1] else lines[:-1]


def cells_of(line: str, delimiter: str) -> list[str]:
    """The cells of one line, without the empty ones at its end."""
    parsed = _parse([line], 0, delimiter) if '"' in line else None
    cells = [cell.strip() for cell in (parsed[0] if parsed else line.split(delimiter))]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _parse(lines: Sequence[str], start: int, delimiter: str) -> tuple[list[str], int] | None:
    """The well-quoted record at `start` and the lines that it takes, or None."""
    following = (lines[index] + "\n" for index in range(start, len(lines)))
    reader = csv.reader(following, delimiter=delimiter, strict=True, skipinitialspace=True)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        return None


def records(
    source: str, lines: Sequence[str], start: int, delimiter: str, width: int, id_position: int
) -> Iterator[tuple[int, list[str]]]:
    """Line number and cells of each record. A stray quote never swallows the rows after it."""

    def is_row(line: str) -> bool:
        cells = line.split(delimiter)
        return len(cells) >= width and looks_like_id(cells[id_position])

    def swallows_rows(index: int, cells: list[str], taken: int) -> bool:
        # If the line break comes before the id, the record's own last line looks like a row.
        breaks_before_id = len(cells) == width and "\n" in "".join(cells[:id_position])
        return not breaks_before_id and any(map(is_row, lines[index + 1 : index + taken]))

    index = start
    while index < len(lines):
        line, taken = lines[index], 1
        cells = line.split(delimiter, 1 if delimiter == " " else -1)
        if '"' in line and delimiter != " ":
            parsed = _parse(lines, index, delimiter)
            if parsed and not swallows_rows(index, *parsed):
                cells, taken = parsed
            elif delimiter not in _OFTEN_UNQUOTED and line.count('"') % 2:
                raise BlindcapError(
                    f"{source}, line {index + 1}: a quote opens a cell and is not closed in that "
                    'row. Close it, and write a quote inside a quoted cell as "".'
                )
        if "".join(cells).strip():
            yield index + 1, cells
        index += taken
