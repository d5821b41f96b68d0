"""What a column holds, told from its first cells: sentences, token ids, or something else."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from blindcap.reading.lists_in_text import parse_list

SAMPLED_ROWS = 20
# From a column's name to its first cells.
Sampler = Callable[[str], Sequence[Any]]

_ID_LIST = re.compile(r"\s*(?:\w+\()?\[[\[\]\s,]*-?\d+[\[\]\s,]+-?\d[\d\[\]\s,-]*\](?:,.*)?\)?\s*")
_SPACED_IDS = re.compile(r"\s*\d+(?:[\s,]+\d+){2,}\s*")
_FILE_OR_ADDRESS = re.compile(r"^\w+://|\.[A-Za-z]\w{1,3}$")
# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between their words.
_UNSPACED_TEXT = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff]{6}")
_FEWEST_WORDS = 3


def is_list_of_token_ids(cell: Any) -> bool:
    """A list of whole numbers, or such a list as Python, NumPy or torch prints it."""
    return isinstance(cell, str | list) and bool(_ID_LIST.fullmatch(str(cell)))


def is_token_ids(cell: Any) -> bool:
    """Also numbers with only spaces between them, as in `4 17 9 2`."""
    if isinstance(cell, list) and cell and isinstance(cell[0], str):
        return all(map(is_token_ids, cell))
    return is_list_of_token_ids(cell) or bool(isinstance(cell, str) and _SPACED_IDS.fullmatch(cell))


def mostly(cells: Sequence[Any], test: Callable[[Any], bool]) -> bool:
    """Whether over half of the cells that are not empty pass the test."""
    filled = [cell for cell in cells if cell not in (None, "", [])]
    return 2 * sum(map(test, filled)) > len(filled)


def _texts(cell: Any) -> Iterator[str]:
    if isinstance(cell, str):
        cell = parse_list(cell, in_table=False)
    if isinstance(cell, str):
        yield cell
    elif isinstance(cell, list):
        for item in cell:
            yield from _texts(item)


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
    return re.sub(r"[\W_]+", "", "".join(_texts(list(cells))).lower())
