"""Tokenized captions as flat integer arrays."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# Word ids start at 1, so nothing that a user types can be the mask.
MASK = 0
_BOUNDARY = -1
_CHUNK = 2000  # Captions split at a time: their words stay in the processor's cache.


@dataclass(frozen=True)
class Corpus:
    """All captions' word ids end to end."""

    words: Ints
    caption: Ints  # For each word, the caption that it is in.
    remaining: Ints  # For each word, how many its caption has from there on.
    lengths: Ints  # For each caption.

    def masked(self, where: Flags) -> Corpus:
        return replace(self, words=np.where(where, MASK, self.words))


class Vocabulary:
    """Numbers words as it meets them."""

    def __init__(self) -> None:
        # The boundary between captions is a lone surrogate, which no decoded text holds.
        self._ids: dict[str, int] = defaultdict(count(MASK + 1).__next__, {"\ud800": _BOUNDARY})

    def __len__(self) -> int:
        return len(self._ids)

    def words(self) -> list[str]:
        """Each word at the index of its id."""
        return ["", *list(self._ids)[1:]]

    def encode(self, captions: Sequence[str]) -> Corpus:
        chunks = []
        for start in range(0, len(captions), _CHUNK):
            words = self._split(captions[start : start + _CHUNK])
            chunks.append(np.fromiter(map(self._ids.__getitem__, words), np.int64, len(words)))
        ids = np.concatenate(chunks) if chunks else np.zeros(0, np.int64)
        is_boundary = ids == _BOUNDARY
        lengths = np.diff(np.flatnonzero(is_boundary), prepend=-1) - 1
        caption = np.repeat(np.arange(len(captions)), lengths)
        remaining = np.repeat(np.cumsum(lengths), lengths) - np.arange(len(caption))
        return Corpus(ids[~is_boundary], caption, remaining, lengths)

    @staticmethod
    def _split(captions: Sequence[str]) -> list[str]:
        return " \ud800 ".join([*captions, ""]).split()

    def among(self, corpus: Corpus, words: Iterable[str]) -> Flags:
        """For each word of the corpus, whether it is one of `words`."""
        table = np.zeros(len(self), dtype=bool)
        table[[self._ids[word] for word in words if word in self._ids]] = True
        return table[corpus.words]
