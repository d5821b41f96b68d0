"""Captions that arrive with their tags: the Stanford tagger's `word_TAG`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from blindcap.text.tokenizer import tokenize, tokenized

_WORD_TAG = re.compile(r"(.+)_([A-Z]{1,6}\$?|-[LR][RSC]B-|[.,:;#$()`'\"]{1,2})")
_tokenize_word = lru_cache(maxsize=100_000)(tokenize)


class TaggedCaption(str):
    """A caption's words, carrying its tokens and one tag for each, both joined by spaces."""

    tokens: str
    tags: str

    @classmethod
    def from_pairs(cls, pairs: Iterable[tuple[str, str]]) -> TaggedCaption:
        pairs = list(pairs)
        kept = [
            (piece, tag)
            for word, tag in pairs
            for token in _tokenize_word(word)
            for piece in token.split()
        ]
        caption = cls(" ".join(word for word, _ in pairs))
        caption.tokens = " ".join(token for token, _ in kept)
        caption.tags = " ".join(tag for _, tag in kept)
        return caption


def parse_word_tags(text: str) -> TaggedCaption | None:
    """`"A_DT dog_NN"` as a tagged caption; None if any word lacks a tag."""
    pairs = []
    for word in text.split():
        match = _WORD_TAG.fullmatch(word)
        if match is None:
            return None
        pairs.append((match[1], match[2]))
    return TaggedCaption.from_pairs(pairs)


def looks_tagged(sample: Iterable[str]) -> bool:
    words = [word for text in sample for word in text.split()]
    return 2 * sum("_" in word and bool(_WORD_TAG.fullmatch(word)) for word in words) > len(words)


def tokens_of(caption: str) -> str:
    """The tokens of any caption, joined by spaces."""
    return caption.tokens if isinstance(caption, TaggedCaption) else tokenized(caption)
