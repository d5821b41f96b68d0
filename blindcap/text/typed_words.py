"""A caption's words as they were typed, so that it can be cut after any of them."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import pairwise

from blindcap.text.language import Language

_ANY_WORD = re.compile(r"\S+\s*")
_WORD = re.compile(r"(?<!\S)(?=\S*?[^\W_])\S+\s*")  # It has a letter or a digit.
_INNER_MARK = re.compile(r"[^\W_](?:[^\w\s]|_)+[^\W_]")
_LETTERS_AND_MARKS = re.compile(r"[\W_]*[^\W_]+[\W_]*")
# Tokens of brackets, and endings that belong to the word before them.
_NO_WORD = re.compile(r"-[lr][rsc]b-|n't|'.*|[\W_]+")


def typed_words(caption: str, language: Language) -> list[str]:
    """Each word with the space or line break after it, so that paragraphs and lists stay as they
    are. Punctuation that stands alone is no word, and punctuation alone may part two.

    >>> typed_words("A man's dog , wet,runs.", Language())
    ['A ', "man's ", 'dog ', 'wet,', 'runs.']
    """
    if language.segmenter == "none":
        return _ANY_WORD.findall(caption)
    words = _WORD.findall(caption)
    if language.segmenter != "spaces" or not _INNER_MARK.search(caption):
        return words
    return [part for word in words for part in _parts(word, language)]


@lru_cache(maxsize=50_000)
def _parts(word: str, language: Language) -> tuple[str, ...]:
    """It is parted wherever the tokenizer, and so every score, sees two words."""

    def count(text: str) -> int:
        return sum(not _NO_WORD.fullmatch(token) for token in language.tokens(text).split())

    pieces = _LETTERS_AND_MARKS.findall(word)
    parts = pieces[:1]
    for before, piece in pairwise(pieces):
        if count(before + piece) > max(count(before), count(piece)):
            parts.append(piece)
        else:
            parts[-1] += piece
    return tuple(parts)
