"""Captions that arrive with their tags, such as the Stanford tagger's `word_TAG`."""

from __future__ import annotations

import re
from collections.abc import Iterable

_WORD_TAG = re.compile(r"(.+)_([A-Z]{1,6}\$?|-[LR][RSC]B-|[.,:;#$()`'\"]{1,2})")
# Stanford writes a token that spans a space, such as "1 1/2", with a no-break space.
_WORD = re.compile(r"(?:\S*_[A-Z$]+(?=\u00a0)|(?:\S|(?<=\S)\u00a0(?=\S))+)")


class TaggedCaption(str):
    """A caption's words, which also carries each word's tag."""

    pairs: list[tuple[str, str]]

    @classmethod
    def from_pairs(cls, pairs: Iterable[tuple[str, str]]) -> TaggedCaption:
        pairs = list(pairs)
        caption = cls(" ".join(word for word, _ in pairs))
        caption.pairs = pairs
        return caption


def parse_word_tags(text: str) -> TaggedCaption | None:
    """`"A_DT dog_NN"` as a tagged caption; None if any word lacks a tag."""
    pairs = []
    for word in _WORD.findall(text):
        match = _WORD_TAG.fullmatch(word)
        if match is None:
            return None
        pairs.append((match[1], match[2]))
    return TaggedCaption.from_pairs(pairs)


def looks_tagged(sample: Iterable[str]) -> bool:
    words = [word for text in sample for word in _WORD.findall(text)]
    return 2 * sum("_" in word and bool(_WORD_TAG.fullmatch(word)) for word in words) > len(words)
