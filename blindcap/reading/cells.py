"""What a cell holds: captions, a list of them that was saved as text, or token ids."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from blindcap.reading.formats.tagged import TaggedCaption
from blindcap.reading.limits import MAX_CAPTION_CHARACTERS
from blindcap.reading.replies import answers_in, is_reply
from blindcap.support.errors import BlindcapError, excerpt

_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_LIST_OF_STRINGS = re.compile(r"""(?s)\s*(?:[\[(]\s*)+["'].*["'][\s,\])]*[\])]\s*""")
_LIST_OF_RECORDS = re.compile(r"""(?s)\s*\[\s*(?:\{\s*["'].*\}\s*)?\]\s*""")
# NumPy prints lists without commas, which Python would read as one long string.
_NUMPY_LIST = re.compile(rf"[\s\[]*{_QUOTED}(?:[\s\[\]]+{_QUOTED})+[\s\]]*")
_ID_LIST = re.compile(r"\s*(?:\w+\()?\[[\[\]\s,]*-?\d+[\[\]\s,]+-?\d[\d\[\]\s,-]*\](?:,.*)?\)?\s*")
_SPACED_IDS = re.compile(r"\s*\d+(?:[\s,]+\d+){2,}\s*")
_EXCEL_ESCAPE = re.compile("_x00[01][0-9A-Fa-f]_")  # A control character, as Excel stores it.
_FILE_OR_ADDRESS = re.compile(r"^\w+://|\.[A-Za-z]\w{1,3}$")
# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between their words.
_UNSPACED_TEXT = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff]{6}")
_FEWEST_WORDS = 3


def parse_literal(text: str) -> Any:
    """The value that JSON or Python would read, or None."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(text.strip())
    return None


def parse_list(text: str) -> Any:
    """The list of captions that `text` spells, as data frames save one, or else `text`."""
    if _LIST_OF_RECORDS.fullmatch(text):
        records = parse_literal(text)
        are_captions = records is not None and all(_caption_of(r) or is_reply(r) for r in records)
        return records if are_captions else text
    if not _LIST_OF_STRINGS.fullmatch(text):
        return text
    is_numpys = _NUMPY_LIST.fullmatch(text)
    parsed = parse_literal(f"[{', '.join(re.findall(_QUOTED, text))}]" if is_numpys else text)
    if isinstance(parsed, list | tuple):
        return list(parsed)
    if text.lstrip().startswith("["):
        raise BlindcapError(f"{excerpt(text)} is a broken list. Write it as valid JSON.")
    return text


def _caption_of(record: Any) -> Any:
    return record.get("caption", record.get("raw")) if isinstance(record, Mapping) else None


def is_plain_caption(cell: Any) -> bool:
    """Whether `captions_in` would give the cell back as it is. This is much the faster."""
    is_short_text = type(cell) is str and len(cell) <= MAX_CAPTION_CHARACTERS
    return (
        is_short_text and not cell.lstrip().startswith(("[", "(")) and checked_caption(cell) == cell
    )


def captions_in(cell: Any, strings_are_text: bool = False) -> list[str] | None:
    """None if the step that should have filled the cell failed.

    >>> captions_in("[['a dog'], ['a puppy']]"), captions_in(float("nan"))
    (['a dog', 'a puppy'], None)
    """
    if isinstance(cell, str) and not strings_are_text and cell.lstrip()[:1] in ("[", "("):
        cell = parse_list(cell)
    if isinstance(cell, str):
        return [checked_caption(cell)]
    if cell is None or (isinstance(cell, float) and cell != cell):
        return None
    if is_reply(cell):
        return list(map(checked_caption, answers_in(cell))) or None
    if isinstance(cell, list | tuple):
        _refuse_word_list(cell)
        found = [captions_in(item, strings_are_text) for item in cell]
        has_failed = bool(found) and all(texts is None for texts in found)
        return None if has_failed else [text for texts in found for text in texts or ()]
    if _caption_of(cell) is not None:
        return captions_in(_caption_of(cell), strings_are_text)
    raise BlindcapError(
        f'expected a caption but found {excerpt(cell)}. Write text, or "" for an empty one.'
    )


def _refuse_word_list(items: Sequence[Any]) -> None:
    are_words = len(items) > 1 and all(isinstance(i, str) and " " not in i for i in items)
    if are_words and not {"a", "an", "the"}.isdisjoint(map(str.lower, items)):
        raise BlindcapError(
            f"{excerpt(items)} is one caption split into words. Join them with spaces."
        )


def checked_caption(text: str) -> str:
    if len(text) > MAX_CAPTION_CHARACTERS:
        raise BlindcapError(
            f"a caption of {len(text):,} characters is over the limit of "
            f"{MAX_CAPTION_CHARACTERS:,}. Shorten it, or look for lost line breaks."
        )
    if "_x00" in text:
        text = _EXCEL_ESCAPE.sub(" ", text)
    # JSON can spell half of a surrogate pair, which no file or database would take.
    is_whole = text.isascii() or isinstance(text, TaggedCaption)
    return text if is_whole else text.encode(errors="replace").decode()


def is_list_of_token_ids(cell: Any) -> bool:
    """A list of whole numbers, or such a list as Python, NumPy or torch prints it."""
    return isinstance(cell, str | list) and bool(_ID_LIST.fullmatch(str(cell)))


def is_token_ids(cell: Any) -> bool:
    """Also numbers with only spaces between them, as in `4 17 9 2`."""
    if isinstance(cell, list) and cell and isinstance(cell[0], str):
        return all(map(is_token_ids, cell))
    return is_list_of_token_ids(cell) or bool(isinstance(cell, str) and _SPACED_IDS.fullmatch(cell))


def mostly(cells: Sequence[Any], test: Callable[[Any], object]) -> bool:
    """Whether over half of the cells that are not empty pass the test."""
    filled = [cell for cell in cells if cell not in (None, "", [])]
    return 2 * sum(bool(test(cell)) for cell in filled) > len(filled)


def _texts(cell: Any) -> list[str]:
    """Lenient, since a faulty cell is reported with its place if its column is chosen."""
    try:
        return captions_in(cell) or []
    except BlindcapError:
        return []


def _is_sentence(text: str) -> bool:
    if _FILE_OR_ADDRESS.search(text.strip()):
        return False
    words = [word for word in text.split() if any(map(str.isalpha, word))]
    return len(words) >= _FEWEST_WORDS or bool(_UNSPACED_TEXT.search(text))


def holds_sentences(cells: Sequence[Any]) -> bool:
    """One and the same sentence in every row is a prompt or a licence, and does not count."""
    is_constant = len(cells) > 1 and all(cell == cells[0] for cell in cells)
    return not is_constant and mostly(cells, lambda cell: any(map(_is_sentence, _texts(cell))))


def letters_of(cells: Sequence[Any]) -> str:
    """Equal for a column and its copy in lower case or without punctuation."""
    return re.sub(r"[\W_]+", "", "".join(text for cell in cells for text in _texts(cell)).lower())
