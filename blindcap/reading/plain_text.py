"""Text that is not JSON: tables, id lists, CoNLL-U, and one caption a line."""

from __future__ import annotations

import re
from collections.abc import Sequence

from blindcap.reading.captions import ReadOptions, Rows, numbered
from blindcap.reading.columns import is_caption_name, is_id_name
from blindcap.reading.conllu import looks_like_conllu, read_conllu
from blindcap.reading.delimited import split_lines
from blindcap.reading.ids import is_file_name, looks_like_id
from blindcap.reading.tables import find_layout, read_table
from blindcap.support.errors import BlindcapError, excerpt


def read_plain_text(source: str, text: str, options: ReadOptions) -> Rows:
    lines = split_lines(text)
    if looks_like_conllu(lines):
        return read_conllu(source, lines)
    if id_list := _id_list(lines, options):
        return id_list
    is_named_table = bool(re.search(r"\.[ct]sv(\.gz|\.bz2)?$|\.xls[xm]:", source.lower()))
    if layout := find_layout(lines, options, is_named_table):
        return read_table(source, lines, layout, options)
    top = next((line for line in lines if line.strip()), "")
    if is_named_table or is_caption_name(top, options):
        raise BlindcapError(
            f"{source} starts with {excerpt(top)} and has no columns of image ids and captions. "
            "Add the header image_id,caption, or save one caption a line, no header, as .txt."
        )
    if re.match(r"\s*(<!doctype|<html|<\?xml|version https://git-lfs)", top, re.IGNORECASE):
        raise BlindcapError(f"{source} is a web page or a pointer, not captions. Fetch it again.")
    return Rows(None, lines, numbered("line"))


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
