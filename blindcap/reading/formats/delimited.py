"""CSV, TSV and their kin. The header tells the delimiter, and `csv` cuts the cells."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from blindcap.reading.ids import looks_like_id
from blindcap.reading.limits import MAX_FILE_BYTES
from blindcap.support.errors import BlindcapError, counted, excerpt
from blindcap.support.notices import MINOR, warn

DELIMITERS = "\t|;,"
_LATEST_HEADER = 50  # Among the lines that are not blank.
_LOST_PIPE = re.compile(r"\s*(\d+)\s{2,}(\S.*)")

# Benchmarks keep whole pictures in cells, as Base64.
csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))


class Layout(NamedTuple):
    delimiter: str
    names: list[str]
    start: int  # The index of the first line below the header.
    id_position: int = 0
    ends_in_caption: bool = False  # Only then can an unquoted comma be put back.


def split_lines(text: str) -> list[str]:
    """Lines end at `\\n`. A `\\r` or U+2028 inside one is part of its caption."""
    if "\r" in text:
        old_mac = "\n" not in text.rstrip("\r\n")
        text = re.sub("\r+\n", "\n", text).replace("\r", "\n" if old_mac else " ")
    lines = text.rstrip("\x1a").split("\n")
    return lines if lines[-1] else lines[:-1]


def first_lines(lines: Sequence[str]) -> list[tuple[int, str]]:
    """Those that are not blank, with their indices."""
    filled = ((index, line) for index, line in enumerate(lines) if line.strip(DELIMITERS + " "))
    return list(islice(filled, _LATEST_HEADER))


def cells_of(line: str, delimiter: str) -> list[str]:
    """The cells of one line, without the empty ones at its end."""
    cells = [
        c.strip() for c in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    ]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_header(lines: Sequence[str], is_header: Callable[[list[str]], object]) -> Layout | None:
    """The first line that some delimiter cuts into the names of a header."""
    for index, line in first_lines(lines):
        for delimiter in (delimiter for delimiter in DELIMITERS if delimiter in line):
            if len(names := cells_of(line, delimiter)) > 1 and is_header(names):
                return Layout(delimiter, names, index + 1)
    return None


def warn_of_titles(source: str, lines: Sequence[str]) -> None:
    for index, line in first_lines(lines):
        warn(
            "skipped the title {title} in line {line}.",
            MINOR,
            about=source,
            title=excerpt(line),
            line=index + 1,
        )


def records(source: str, lines: Sequence[str], layout: Layout) -> dict[int, list[str]]:
    """The cells of each row below the header, by its line's number, and as many as it has names."""
    try:
        rows = _cut(source, lines, layout, quoted=True)
    except BlindcapError:
        # Files with tabs or bars are often written by `print`, with no quoting at all.
        if layout.delimiter in ",;":
            raise
        rows = _cut(source, lines, layout, quoted=False)
    width, header = len(layout.names), layout.names[layout.id_position]
    found, mended = {}, []
    for number, cells in rows.items():
        if len(cells) < width or "".join(cells[width:]).strip():
            cells = _mended(f"{source}, line {number}", cells, layout)
            mended.append(number)
        is_header_again = cells[layout.id_position].strip("\ufeff ") == header
        if not (is_header_again and header and not header.isdigit()):
            found[number] = cells[:width]
    if mended:
        warn(
            "in {rows:row}, from line {line}, a {delimiter!r} was unquoted or missing; the rest is "
            "read as caption.",
            about=source,
            rows=len(mended),
            line=mended[0],
            delimiter=layout.delimiter,
        )
    return found


def _cut(source: str, lines: Sequence[str], layout: Layout, quoted: bool) -> dict[int, list[str]]:
    """A stray quote never swallows the rows after it."""
    reader = csv.reader(
        (line + "\n" for line in lines[layout.start :]),
        delimiter=layout.delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    rows, number = {}, layout.start + 1
    try:
        for cells in reader:
            last = layout.start + reader.line_num
            if last > number and _swallows_rows(cells, lines[number:last], layout):
                raise csv.Error
            if "".join(cells).strip():
                rows[number] = cells
            number = last + 1
    except csv.Error:
        raise BlindcapError(
            f"{source}, line {number}: a quote opens a cell and is not closed at its end. "
            'Close it, and write a quote inside a quoted cell as "".'
        ) from None
    return rows


def _swallows_rows(cells: Sequence[str], later_lines: Sequence[str], layout: Layout) -> bool:
    # If the line break comes before the id, the record's own last line looks like a row.
    if "\n" in "".join(cells[: layout.id_position]):
        return False
    rows = (line.split(layout.delimiter) for line in later_lines)
    return any(len(r) >= len(layout.names) and looks_like_id(r[layout.id_position]) for r in rows)


def _mended(place: str, cells: list[str], layout: Layout) -> list[str]:
    width, delimiter = len(layout.names), layout.delimiter
    # An id typed as 391,895 would otherwise lend its last digits to the caption.
    is_id_cut = len(cells) > width and re.fullmatch(r"\d{3}", cells[layout.id_position + 1])
    if len(cells) > width and layout.ends_in_caption and delimiter in ",;" and not is_id_cut:
        return [*cells[: width - 1], f"{delimiter} ".join(cells[width - 1 :])]
    # Kaggle's Flickr30k results.csv has one row that lost its second "|".
    if delimiter == "|" and len(cells) == width - 1 and (match := _LOST_PIPE.fullmatch(cells[-1])):
        return [*cells[:-1], *match.groups()]
    raise BlindcapError(
        f"{place}: {counted(len(cells), 'cell')} where the table has {width} "
        f"({excerpt(delimiter.join(cells))}). Complete or remove the row, and put quotes around a "
        f"cell that holds {delimiter!r} or a line break."
    )
