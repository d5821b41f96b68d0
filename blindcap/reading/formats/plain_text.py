"""Text that is not JSON: tables, id lists, CoNLL-U, and one caption a line."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from statistics import median

from blindcap.reading.captions import ReadOptions
from blindcap.reading.cells import holds_sentences
from blindcap.reading.column_names import distinct_names, is_caption_name, is_id_name
from blindcap.reading.formats import delimited
from blindcap.reading.formats.conllu import looks_like_conllu, read_conllu
from blindcap.reading.formats.delimited import DELIMITERS, Layout, cells_of, first_lines
from blindcap.reading.ids import is_file_name, looks_like_id
from blindcap.reading.table import SAMPLED_ROWS, Table, numbered, of_captions, of_columns
from blindcap.support.errors import BlindcapError, excerpt

# What people put between an id and its caption, other than a table's usual delimiters.
_SEPARATOR = re.compile(r"<\w+>|\[\w+\]|[^\w\s,;.\"'/\\()\[\]{}]{2,}|[:=~@^*→¦]")
_LONGEST_HEADER = 3  # In words.


def text_table(source: str, text: str, options: ReadOptions) -> Table:
    """The first of these forms that the text has."""
    lines = delimited.split_lines(text)
    if looks_like_conllu(lines):
        return read_conllu(source, lines)
    is_named_table = bool(re.search(r"\.[ct]sv(\.gz|\.bz2)?$|\.xls[xm]:", source.lower()))
    table = (
        _id_list(source, lines, options)
        or _with_known_header(source, lines, options)
        or _with_own_separator(source, lines, options)
        or _with_leading_ids(source, lines, options)
        or (_one_column(source, lines, options) if is_named_table else None)
    )
    if table:
        return table
    top = next((line for line in lines if line.strip()), "")
    if is_named_table or is_caption_name(top, options):
        raise BlindcapError(
            f"{source} starts with {excerpt(top)} and has no columns of image ids and captions. "
            "Add the header image_id,caption, name the columns with --id-column and "
            "--caption-column, or save one caption a line, no header, as .txt."
        )
    if re.match(r"\s*(<!doctype|<html|<\?xml|version https://git-lfs)", top, re.IGNORECASE):
        raise BlindcapError(f"{source} is a web page or a pointer, not captions. Fetch it again.")
    return of_captions(source, lines, numbered("line"))


def _id_list(source: str, lines: Sequence[str], options: ReadOptions) -> Table | None:
    """One image a line: an id, or a file name followed by its number."""
    images: dict[int, str] = {}
    for number, line in enumerate(lines, 1):
        words = line.split()
        if not words or (len(words) == 1 and not images and is_id_name(line, options)):
            continue
        alone = len(words) == 1 and looks_like_id(words[0]) and not re.search("[,;|]|\t$", line)
        if not (alone or (len(words) == 2 and is_file_name(words[0]) and words[1].isdigit())):
            return None
        images[number] = words[0]
    place = numbered("line", list(images))
    return of_columns(source, {}, place, list(images.values())) if images else None


def _with_known_header(source: str, lines: Sequence[str], options: ReadOptions) -> Table | None:
    def is_header(cells: list[str]) -> bool:
        names = [cell for cell in cells if not cell.isdigit() and len(cell) < 100]
        captions = sum(is_caption_name(name, options) for name in names)
        has_id = any(is_id_name(name, options) for name in names)
        return bool(captions) and (has_id or (options.may_lack_ids and captions > 1))

    layout = delimited.find_header(lines, is_header)
    return _under_header(source, lines, layout, options) if layout else None


def _under_header(source: str, lines: Sequence[str], layout: Layout, options: ReadOptions) -> Table:
    delimited.warn_of_titles(source, lines[: layout.start - 1])
    names = distinct_names(layout.names)
    id_position = next((i for i, name in enumerate(names) if is_id_name(name, options)), 0)
    ends_in_caption = id_position < len(names) - 1 and is_caption_name(names[-1], options)
    has_one_text = sum(is_caption_name(name, options) for name in names) == 1
    layout = Layout(
        layout.delimiter, names, layout.start, id_position, ends_in_caption and has_one_text
    )
    return _table(source, lines, layout)


def _table(source: str, lines: Sequence[str], layout: Layout) -> Table:
    rows = delimited.records(source, lines, layout)
    columns = {name: [row[i] for row in rows.values()] for i, name in enumerate(layout.names)}
    return of_columns(source, columns, numbered("line", list(rows)))


def _with_own_separator(source: str, lines: Sequence[str], options: ReadOptions) -> Table | None:
    """Lines such as `42----a dog`, `42 ||| a dog` or `42 a dog`: the same marks after each id."""
    numbers = [number for number, line in enumerate(lines, 1) if line.strip()]
    top = lines[numbers[0] - 1][:1000]
    for separator in [*sorted(_SEPARATOR.findall(top), key=len, reverse=True)[:3], " "]:
        has_header = is_id_name(top.partition(separator)[0], options) and separator != " "
        rows = [lines[number - 1].partition(separator) for number in numbers[has_header:]]
        if rows and _are_ids_and_captions(rows, separator):
            place = numbered("line", numbers[has_header:])
            return of_captions(source, [r[2].strip() for r in rows], place, [r[0] for r in rows])
    return None


def _are_ids_and_captions(rows: Sequence[tuple[str, str, str]], separator: str) -> bool:
    for image, found, caption in rows:
        is_cut_otherwise = re.search("[\t,;|]", image) or re.search(r"\t|^\s*[,;|]", caption)
        if is_cut_otherwise or not looks_like_id(image) or not (found or separator == " "):
            return False
    if separator == " ":  # "2 dogs" is a caption with no id.
        return len(rows) >= 5 or any(len(image) > 2 for image, _, _ in rows)
    # Otherwise the marks are part of a longer id, which a usual delimiter or a space ends.
    starts = (caption.split()[0] for _, _, caption in rows if caption.strip())
    return 2 * sum(not looks_like_id(word) and "," not in word[:-1] for word in starts) > len(rows)


def _with_leading_ids(source: str, lines: Sequence[str], options: ReadOptions) -> Table | None:
    """A table with no known header, told by the id and delimiter that begin most of its lines."""
    sample = first_lines(lines)
    for delimiter in DELIMITERS:
        cut = [(index, line) for index, line in sample if delimiter in line]
        rows = [(index, line) for index, line in cut if _has_id(line, delimiter)]
        if not rows or 2 * len(rows) < len(sample) - 1:
            continue
        # A title has one cell, though a spreadsheet pads it with more.
        start, top = next((one for one in cut if len(cells_of(one[1], delimiter)) > 1), rows[0])
        start, cells = min(start, rows[0][0]), cells_of(top, delimiter)
        words = _LONGEST_HEADER if start < rows[0][0] else 1
        are_names = all(len(cell.split()) <= words and not looks_like_id(cell) for cell in cells)
        if are_names and len(cells) > 1 and top == lines[start] and top.isascii():
            return _under_header(source, lines, Layout(delimiter, cells, start + 1), options)
        delimited.warn_of_titles(source, lines[:start])
        width = max(2, min(len(cells_of(line, delimiter)) for _, line in rows))
        names = [str(number + 1) for number in range(width)]
        table = _table(source, lines, Layout(delimiter, names, start, 0, width == 2))
        if width > 2 or set(names) & {*options.named_ids, *options.named_captions}:
            return table  # The flags take the columns' numbers.
        return of_captions(source, table.column("2"), table.place, table.column("1"))
    return None


def _has_id(line: str, delimiter: str) -> bool:
    """An id may be a word, but "Yes, a dog" is a caption."""
    first, _, rest = line.partition(delimiter)
    is_word = " " not in first and (delimiter == "\t" or not rest.startswith(" "))
    is_last = delimiter == "\t" and looks_like_id(rest.rpartition("\t")[2])
    return looks_like_id(first.strip('"')) or is_word or is_last


def _one_column(source: str, lines: Sequence[str], options: ReadOptions) -> Table | None:
    """A table with one caption in each row and nothing else. Its rows are known by position."""
    delimiter = "," if ".csv" in source.lower() else "\t"
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, strict=True)
    try:
        rows = [(reader.line_num, cells) for cells in reader]
    except csv.Error:
        return None
    if any("".join(cells[1:]).strip() or "\t" in "".join(cells) for _, cells in rows):
        return None
    numbers = [number for number, _ in rows]
    captions = ["".join(cells[:1]) for _, cells in rows]
    if not holds_sentences(captions[:SAMPLED_ROWS]) and len(set(captions)) > 1:
        return None
    top = captions[0].strip()
    if is_caption_name(top, options) or top == "0":  # pandas calls an unnamed column 0.
        return of_captions(source, captions[1:], numbered("line", numbers[1:]))
    is_short = len(top.split()) <= _LONGEST_HEADER and 2 * len(top) < median(map(len, captions))
    if top and is_short and top[-1].isalnum() and top not in captions[1:]:
        raise BlindcapError(
            f"{source}, line 1: {excerpt(top)} could be a header or a caption. If it is a header, "
            "name it with --caption-column. If it is a caption, add the header `caption` above it."
        )
    return of_captions(source, captions, numbered("line", numbers))
