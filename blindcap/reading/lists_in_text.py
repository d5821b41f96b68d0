"""A list of captions that was saved as a string, as data frames and spreadsheets do."""

from __future__ import annotations

import ast
import json
import re

from blindcap.support.errors import BlindcapError, excerpt

_LIST_OF_STRINGS = re.compile(r"""\s*\[\s*["'].*["']\s*,?\s*\]\s*""", re.DOTALL)
_OTHER_LIST = re.compile(r"""\s*\[\s*(?:\{\s*["']|\]\s*$)""")
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
# NumPy prints lists without commas, which Python would read as one long string.
_NUMPY_LIST = re.compile(rf"\s*\[\s*{_QUOTED}(?:\s+{_QUOTED})+\s*\]\s*")


def parse_list(text: str, in_table: bool) -> object:
    """The list that `text` spells, or else `text`.

    A table's cell can hold a list in no other way, so there a broken one is an error. Elsewhere,
    anything but a list of strings is a caption that happens to start with a bracket.
    """
    if not (_LIST_OF_STRINGS.fullmatch(text) or (in_table and _OTHER_LIST.match(text))):
        return text
    listing = f"[{', '.join(re.findall(_QUOTED, text))}]" if _NUMPY_LIST.fullmatch(text) else text
    for parse in (json.loads, ast.literal_eval):
        try:
            return parse(listing.strip())
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    if in_table:
        raise BlindcapError(f"{excerpt(text)} is a broken list. Write it as valid JSON.")
    return text
