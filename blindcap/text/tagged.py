"""The tokens of any caption, and their tags if the caption came with some."""

from __future__ import annotations

from functools import lru_cache

from blindcap.reading.formats.tagged import TaggedCaption
from blindcap.text.tokenizer import tokenized


@lru_cache(maxsize=100_000)
def _pieces(word: str) -> list[str]:
    return tokenized(word).split()


def tokens_of(caption: str) -> str:
    """The tokens, joined by spaces."""
    if isinstance(caption, TaggedCaption):
        return " ".join(piece for word, _ in caption.pairs for piece in _pieces(word))
    return tokenized(caption)


def given_tags(caption: str) -> str:
    """A tag for each token, joined by spaces; nothing for a caption that came without."""
    pairs = caption.pairs if isinstance(caption, TaggedCaption) else []
    return " ".join(tag for word, tag in pairs for _ in _pieces(word))
