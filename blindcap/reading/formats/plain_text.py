"""Text that is not JSON: tables, id lists, CoNLL-U, and one caption a line."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from statistics import median

from blindcap.reading.captions import ReadOptions, Rows, numbered
from blindcap.reading.column_names import is_caption_name, is_id_name
from blindcap.reading.fields import SAMPLED_ROWS, holds_sentences
from blindcap.reading.formats.conllu import looks_like_conllu, read_conllu
from blindcap.reading.formats.delimited import split_lines
from blindcap.reading.formats.tables import find_layout, read_table
from blindcap.reading.ids import is_file_name, looks_like_id
from blindcap.support.errors import BlindcapError, excerpt

# What people put between an id and its caption, other than a table's usual delimiters.
_SEPARATOR = re.compile(r"<\w+>|\[\w+\]|[^\w\s,;.\"'/\\()\[\]{}]{2,}|[:=~@^*→¦]")
_LONGEST_HEADER = 3  # In words.


def read_plain_text(source: str, text: str, options: ReadOptions) -> Rows:
    lines = split_lines(text)
    if looks_like_conllu(lines):
        return read_conllu(source, lines)
    if id_list := _id_list(lines, options):
        return id_list
    if separated := _with_own_separator(lines, options):
        return separated
    is_named_table = bool(re.search(r"\.[ct]sv(\.gz|\.bz2)?$|\.xls[xm]:", source.lower()))
    if layout := find_layout(lines, options, is_named_table):
        return read_table(source, lines, layout, options)
    if is_named_table and (column := _one_column(source, lines, options)):
        return column
    top = next((line for line in lines if line.strip()), "")
    if is_named_table or is_caption_name(top, options):
        raise BlindcapError(
            f"{source} starts with {excerpt(top)} and has no columns of image ids and captions. "
            "Add the header image_id,caption, or save one caption a line, no header, as .txt."
        )
    if re.match(r"\s*(<!doctype|<html|<\?xml|version https://git-lfs)", top, re.IGNORECASE):
        raise BlindcapError(f"{source} is a web page or a pointer, not captions. Fetch it again.")
    return Rows(None, lines, numbered("line"))


def _one_column(source: str, lines: Sequence[str], options: ReadOptions) -> Rows | None:
    """A table with one caption in each row and nothing else. Its rows are known by position."""
    delimiter = "\t" if ".tsv" in source.lower() else ","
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
        return Rows(None, captions[1:], numbered("line", numbers[1:]))
    is_short = len(top.split()) <= _LONGEST_HEADER and 2 * len(top) < median(map(len, captions))
    if top and is_short and top[-1].isalnum() and top not in captions[1:]:
        raise BlindcapError(
            f"{source}, line 1: {excerpt(top)} could be a header or a caption. If it is a header, "
            "name it with --caption-column. If it is a caption, add the header `caption` above it."
        )
    return Rows(None, captions, numbered("line", numbers))


def _with_own_separator(lines: Sequence[str], options: ReadOptions) -> Rows | None:
    """Lines such as `42----a dog` or `42 ||| a dog`: the same marks after an id on every one."""
    numbers = [number for number, line in enumerate(lines, 1) if line.strip()]
    top = lines[numbers[0] - 1][:1000] if numbers else ""
    for separator in sorted(_SEPARATOR.findall(top), key=len, reverse=True)[:3]:
        has_header = is_id_name(top.partition(separator)[0], options)
        rows = [lines[number - 1].partition(separator) for number in numbers[has_header:]]
        are_ids = (looks_like_id(image) and not re.search("[\t,;|]", image) for image, _, _ in rows)
        if not rows or not all(found for _, found, _ in rows) or 2 * sum(are_ids) <= len(rows):
            continue
        # Otherwise the marks are part of a longer id, which a usual delimiter or a space ends.
        starts = (caption.split()[0] for _, _, caption in rows if caption.strip())
        if 2 * sum(not looks_like_id(word) and "," not in word[:-1] for word in starts) > len(rows):
            images, captions = [row[0] for row in rows], [row[2].strip() for row in rows]
            if not any("\t" in caption for caption in captions):
                return Rows(images, captions, numbered("line", numbers[has_header:]))
    return None


def _id_list(lines: Sequence[str], options: ReadOptions) -> Rows | None:
    """One image a line: an id, or a file name followed by its number."""
    images: list[str] = []
    numbers = []
    for number, line in enumerate(lines, 1):
        words = line.split()
        if not words or (len(words) == 1 and not images and is_id_name(line, options)):
            continue
        alone = len(words) == 1 and looks_like_id(words[0]) and not re.search("[,;|]", line)
        alone = alone and not line.endswith("\t")
        if not (alone or (len(words) == 2 and is_file_name(words[0]) and words[1].isdigit())):
            return None
        images.append(words[0])
        numbers.append(number)
    return Rows(images, None, numbered("line", numbers)) if images else None
