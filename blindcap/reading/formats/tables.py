"""CSV, TSV and their kin, with or without a header."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from blindcap.reading.captions import ReadOptions, Rows, numbered
from blindcap.reading.column_names import distinct_names, is_caption_name, is_id_name
from blindcap.reading.columns import Columns, choose_columns, rows_from_columns
from blindcap.reading.fields import SAMPLED_ROWS, Sampler
from blindcap.reading.formats.delimited import cells_of, records
from blindcap.reading.ids import is_file_name, looks_like_id
from blindcap.reading.lists_in_text import parse_list
from blindcap.reading.records import sampler_of
from blindcap.support.errors import BlindcapError, counted, excerpt
from blindcap.support.notices import MINOR, warn

_DELIMITERS = "\t|;,"
_SAMPLE_LINES = 50
_LOST_PIPE = re.compile(r"\s*(\d+)\s{2,}(\S.*)")


class Layout(NamedTuple):
    delimiter: str
    start: int  # Index of the header, or of the first row if there is none.
    header: list[str] | None


def find_layout(lines: Sequence[str], options: ReadOptions, is_named_table: bool) -> Layout | None:
    """Where the table starts and how it is cut. None if the lines are no table."""
    filled = ((index, line) for index, line in enumerate(lines) if line.strip(_DELIMITERS + " "))
    sample = [
        (index, line[:5000]) for _, (index, line) in zip(range(_SAMPLE_LINES), filled, strict=False)
    ]
    for index, line in sample:
        for delimiter in _DELIMITERS:
            cells = cells_of(line, delimiter)
            has_id = any(is_id_name(cell, options) for cell in cells)
            captions = sum(is_caption_name(cell, options) and not cell.isdigit() for cell in cells)
            if captions and (has_id or (options.may_lack_ids and captions > 1)):
                return Layout(delimiter, index, cells) if len(cells) > 1 else None
    if _start_with_ids([line for _, line in sample]):
        return Layout(" ", sample[0][0], None)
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
            is_prose = all(re.match(r"\s*[^\W\d_]+[,;] ", line) for _, line in sample)
            if named or is_named_table or not is_prose:  # "Yes, a dog" is a caption.
                return Layout(delimiter, index, cells if named else None)
    return None


def _start_with_ids(lines: Sequence[str]) -> bool:
    """Whether every line is an id, a space and a caption. "2 dogs" is a caption with no id."""
    starts = [re.match(r"([\w./#-]+) +[^\s\t|;,][^\t|]*$", line) for line in lines]
    ids = [start[1] for start in starts if start and looks_like_id(start[1])]
    could_be_counts = len(ids) < 5 and all(len(image) < 3 for image in ids)
    return len(ids) == len(lines) and not could_be_counts


def _has_id(cells: Sequence[str], delimiter: str) -> bool:
    if delimiter == " ":
        return is_file_name(cells[0]) and len(cells) > 1
    return looks_like_id(cells[0]) or (delimiter == "\t" and looks_like_id(cells[-1]))


def read_table(source: str, lines: Sequence[str], layout: Layout, options: ReadOptions) -> Rows:
    for index, line in enumerate(lines[: layout.start]):
        if line.strip(_DELIMITERS + " "):
            warn(f"{source}, line {index + 1}: skipped the title {excerpt(line)}.", MINOR)
    if layout.header is None:
        names, columns = _number_columns(source, lines, layout, options)
    else:
        names = distinct_names(layout.header)
        columns = choose_columns(source, names, options, _sampler(lines, layout, names))
    width, first = len(names), layout.start + (layout.header is not None)
    id_position = names.index(columns.image) if columns.image else 0
    # An unquoted comma can only be put back if no column follows the caption.
    can_rejoin = columns.captions == names[-1:] and layout.delimiter in ",;"
    values: dict[str, list[Any]] = {name: [] for name in columns.names}
    targets = [(names.index(name), column) for name, column in values.items()]
    numbers, mended = [], []
    for number, cells in records(source, lines, first, layout.delimiter, width, id_position):
        if len(cells) > width and layout.delimiter == "," and columns.image:
            cells = _with_whole_id(cells, id_position, width)
        if len(cells) != width and (len(cells) < width or "".join(cells[width:]).strip()):
            cells = _mend(f"{source}, line {number}", cells, width, layout.delimiter, can_rejoin)
            mended.append(number)
        if layout.header and cells[id_position].strip("\ufeff ") == names[id_position] != "":
            warn(f"{source}, line {number}: skipped a repeated header.", MINOR)
            continue
        numbers.append(number)
        for position, column in targets:
            column.append(cells[position])
    if mended:
        warn(
            f"{source}: in {counted(len(mended), 'row')}, from line {mended[0]}, a "
            f"{layout.delimiter!r} was unquoted or missing; the rest is read as caption."
        )
    for name in columns.captions:
        values[name] = [
            _list_cell(f"{source}, line {number}", cell) if "[" in cell else cell
            for number, cell in zip(numbers, values[name], strict=True)
        ]
    return rows_from_columns(source, columns, values, numbered("line", numbers))


def _sampler(lines: Sequence[str], layout: Layout, names: Sequence[str]) -> Sampler:
    """Lenient, since a faulty row is reported with its line when the table is read."""
    below = (line for line in islice(lines, layout.start + 1, None) if line.strip())
    rows: list[dict[str, str]] = []
    with suppress(csv.Error):
        reader = csv.reader(below, delimiter=layout.delimiter, skipinitialspace=True)
        rows += (dict(zip(names, cells, strict=False)) for cells in islice(reader, SAMPLED_ROWS))
    return sampler_of(rows)


def _number_columns(
    source: str, lines: Sequence[str], layout: Layout, options: ReadOptions
) -> tuple[list[str], Columns]:
    """Without a header, two columns are id and caption, and the flags take column numbers."""
    sample = [line for line in lines[layout.start : layout.start + _SAMPLE_LINES] if line.strip()]
    table = [cells_of(line, layout.delimiter) for line in sample]
    width = 2 if layout.delimiter == " " else max(2, min(len(cells) for cells in table))
    names = [str(number + 1) for number in range(width)]
    image = next((name for name in options.named_ids if name in names), None)
    captions = [name for name in options.named_captions if name in names]
    if not (options.role == "reference" and options.role_caption_columns):
        captions = captions[:1]
    starts_with_id = " " not in table[0][0] or looks_like_id(table[0][0])
    if width == 2 and not (image or captions) and starts_with_id:
        image, captions = names[0], names[1:]
    if not (image and captions):
        raise BlindcapError(
            f"{source} has {width} columns and no header. Add a header with image_id and caption, "
            f"or give {options.id_flags}, and {options.caption_flags}, as numbers counted from 1."
        )
    return names, Columns(image, captions)


def _with_whole_id(cells: list[str], position: int, width: int) -> list[str]:
    """An id typed as 391,895 without quotes has been cut into several cells."""
    cells = list(cells)
    while len(cells) > width and re.fullmatch(
        r"\s*[1-9]\d{0,2}(,\d{3})+", grouped := ",".join(cells[position : position + 2])
    ):
        cells[position : position + 2] = [grouped]
    return cells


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
    try:
        return parse_list(cell, in_table=True)
    except BlindcapError as error:
        raise BlindcapError(f"{place}: {error}") from None
