"""CSV, TSV and their kin, with or without a header."""

from __future__ import annotations

import ast
import json
import logging
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from blindcap.errors import BlindcapError, counted, excerpt
from blindcap.reading.captions import ReadOptions, Rows, numbered
from blindcap.reading.columns import (
    Columns,
    choose_columns,
    is_caption_name,
    is_id_name,
    rows_from_columns,
)
from blindcap.reading.delimited import cells_of, records
from blindcap.reading.ids import is_file_name, looks_like_id

logger = logging.getLogger(__name__)

_DELIMITERS = "\t|;,"
_SAMPLE_LINES = 50
_LIST_CELL = re.compile(r"""\s*\[\s*(?:\{\s*["']|["'].*["']\s*\]\s*$|\]\s*$)""", re.DOTALL)
_LOST_PIPE = re.compile(r"\s*(\d+)\s{2,}(\S.*)")


class Layout(NamedTuple):
    delimiter: str
    start: int  # Index of the header, or of the first row if there is none.
    header: list[str] | None


def find_layout(lines: Sequence[str], options: ReadOptions) -> Layout | None:
    """Where the table starts and how it is cut. None if the lines are no table."""
    filled = ((index, line) for index, line in enumerate(lines) if line.strip(_DELIMITERS + " "))
    sample = [
        (index, line[:5000]) for _, (index, line) in zip(range(_SAMPLE_LINES), filled, strict=False)
    ]
    for index, line in sample:
        for delimiter in _DELIMITERS:
            cells = cells_of(line, delimiter)
            if any(is_id_name(cell, options) for cell in cells) and any(
                is_caption_name(cell, options) and not cell.isdigit() for cell in cells
            ):
                return Layout(delimiter, index, cells) if len(cells) > 1 else None
    for delimiter in _DELIMITERS + " ":
        table = [(index, cells_of(line, delimiter)) for index, line in sample if delimiter in line]
        table = [(index, cells) for index, cells in table if cells]
        with_id = [(index, cells) for index, cells in table if _has_id(cells, delimiter)]
        if with_id and 2 * len(with_id) >= len(sample) - 1:
            # Just above the first row with an id, a line of as many cells names the columns.
            above = [(i, cells) for i, cells in table if i < with_id[0][0] and len(cells) > 1]
            if above and delimiter != " ":
                return Layout(delimiter, *above[-1])
            return Layout(delimiter, with_id[0][0], None)
        # Ids that are words: every line is cut, and no first cell could be a caption.
        every_line = delimiter != " " and len(table) == len(sample) > 1
        if every_line and all(" " not in cells[0] for _, cells in table):
            index, cells = table[0]
            named = all(" " not in cell for cell in cells)
            return Layout(delimiter, index, cells if named else None)
    return None


def _has_id(cells: Sequence[str], delimiter: str) -> bool:
    if delimiter == " ":
        return is_file_name(cells[0]) and len(cells) > 1
    return looks_like_id(cells[0]) or (delimiter == "\t" and looks_like_id(cells[-1]))


def read_table(source: str, lines: Sequence[str], layout: Layout, options: ReadOptions) -> Rows:
    for index, line in enumerate(lines[: layout.start]):
        if line.strip(_DELIMITERS + " "):
            logger.warning("%s, line %d: skipped the title %s.", source, index + 1, excerpt(line))
    if layout.header is None:
        names, columns = _number_columns(source, lines, layout, options)
    else:
        names, columns = layout.header, choose_columns(source, layout.header, options)
    width, first = len(names), layout.start + (layout.header is not None)
    id_position = names.index(columns.image)
    # An unquoted comma can only be put back if no column follows the caption.
    can_rejoin = columns.captions == names[-1:] and layout.delimiter in ",;"
    values: dict[str, list[Any]] = {name: [] for name in columns.names}
    targets = [(names.index(name), column) for name, column in values.items()]
    numbers, mended = [], []
    for number, cells in records(source, lines, first, layout.delimiter, width, id_position):
        if len(cells) != width and (len(cells) < width or "".join(cells[width:]).strip()):
            cells = _mend(f"{source}, line {number}", cells, width, layout.delimiter, can_rejoin)
            mended.append(number)
        if layout.header and cells[id_position].strip("\ufeff ") == columns.image:
            logger.warning("%s, line %d: skipped a repeated header.", source, number)
            continue
        numbers.append(number)
        for position, column in targets:
            column.append(cells[position])
    if mended:
        logger.warning(
            "%s: in %s, from line %d, a %r was unquoted or missing; the rest is read as caption.",
            *(source, counted(len(mended), "row"), mended[0], layout.delimiter),
        )
    for name in columns.captions:
        values[name] = [
            _list_cell(f"{source}, line {number}", cell) if "[" in cell else cell
            for number, cell in zip(numbers, values[name], strict=True)
        ]
    return rows_from_columns(columns, values, numbered("line", numbers))


def _number_columns(
    source: str, lines: Sequence[str], layout: Layout, options: ReadOptions
) -> tuple[list[str], Columns]:
    """Without a header, two columns are id and caption, and the flags take column numbers."""
    sample = [line for line in lines[layout.start : layout.start + _SAMPLE_LINES] if line.strip()]
    table = [cells_of(line, layout.delimiter) for line in sample]
    width = 2 if layout.delimiter == " " else max(2, min(len(cells) for cells in table))
    names = [str(number + 1) for number in range(width)]
    image = next((name for name in options.id_columns if name in names), None)
    caption = next((name for name in options.caption_columns if name in names), None)
    if width == 2 and not (image or caption) and " " not in table[0][0]:
        image, caption = names
    if not (image and caption):
        raise BlindcapError(
            f"{source} has {width} columns and no header. Add a header with image_id and caption, "
            "or give --id-column and --caption-column as numbers, counted from 1."
        )
    return names, Columns(image, [caption], None)


def _mend(place: str, cells: list[str], width: int, delimiter: str, can_rejoin: bool) -> list[str]:
    if len(cells) > width and can_rejoin:
        return [*cells[: width - 1], delimiter.join(cells[width - 1 :])]
    # Kaggle's Flickr30k results.csv has one row that lost its second "|".
    if delimiter == "|" and len(cells) == width - 1 and (match := _LOST_PIPE.fullmatch(cells[-1])):
        return [*cells[:-1], *match.groups()]
    raise BlindcapError(
        f"{place}: {counted(len(cells), 'cell')} where the table has {width} "
        f"({excerpt(delimiter.join(cells))}). Complete or remove the row, and put quotes around a "
        f"caption that holds {delimiter!r} or a line break."
    )


def _list_cell(place: str, cell: str) -> object:
    """A cell that is itself a list, as in Oscar's TSV or a saved data frame."""
    if not _LIST_CELL.match(cell):
        return cell
    for parse in (json.loads, ast.literal_eval):
        try:
            # NumPy prints lists without commas, which Python would read as one long string.
            if parse is json.loads or not re.search(r"""["']\s+["']""", cell):
                return parse(cell.strip())
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    raise BlindcapError(f"{place}: {excerpt(cell)} is a broken list. Write it as valid JSON.")
