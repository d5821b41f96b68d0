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

_CHUNK = 10_000  # Captions encoded at a time: their arrays stay in the processor's cache.
_PADDING = " " * 8
_IS_WORD_BYTE = bytes(byte > 127 or not chr(byte).isspace() for byte in range(256))
_FIRST_BYTES = np.array([*((1 << 8 * size) - 1 for size in range(8)), 0])
_GOLDEN = np.int64(0x9E3779B97F4A7C15 - 2**64)  # Fibonacci hashing.
_SLOT_BITS = 16


@dataclass(frozen=True)
class Corpus:
    """All captions' word ids end to end."""

    words: Ints
    caption: Ints  # For each word, the caption that it is in.
    remaining: Ints  # For each word, how many its caption has from there on.
    lengths: Ints  # For each caption.

    def masked(self, where: Flags) -> Corpus:
        return replace(self, words=np.where(where, MASK, self.words))

    def only(self, where: Flags) -> Corpus:
        """These words alone. No n-gram reaches across one that is left out."""
        kept = np.flatnonzero(where)
        is_last = (np.diff(kept, append=-1) != 1) | (self.remaining[kept] == 1)
        ends = np.flatnonzero(is_last) + 1
        remaining = np.repeat(ends, np.diff(ends, prepend=0)) - np.arange(len(kept))
        return Corpus(self.words[kept], self.caption[kept], remaining, self.lengths)


class Vocabulary:
    """Numbers words as it meets them."""

    def __init__(self) -> None:
        self._ids: dict[bytes, int] = defaultdict(count(MASK + 1).__next__)

    def __len__(self) -> int:
        return len(self._ids) + 1

    def words(self) -> list[str]:
        """Each word at the index of its id."""
        return ["", *(word.decode(errors="replace") for word in self._ids)]

    def encode(self, captions: Sequence[str]) -> Corpus:
        """The words are those of `str.split`."""
        starts = range(0, max(len(captions), 1), _CHUNK)
        chunks = [self._encode(captions[start : start + _CHUNK]) for start in starts]
        words, lengths = (np.concatenate(parts) for parts in zip(*chunks, strict=True))
        caption = np.repeat(np.arange(len(captions)), lengths)
        return Corpus(words, caption, np.cumsum(lengths)[caption] - np.arange(len(words)), lengths)

    def _encode(self, captions: Sequence[str]) -> tuple[Ints, Ints]:
        """Word ids and caption lengths, from the bytes: a string for each word would cost more than
        all the counting."""
        text = " ".join(["", *captions, _PADDING])
        if not text.isascii():
            # One character for each byte, and no spaces but those that the bytes show.
            captions = [c if c.isascii() else _as_bytes(c).decode("latin-1") for c in captions]
            text = " ".join(["", *captions, _PADDING])
        data = text.encode("latin-1")
        inside = np.frombuffer(data.translate(_IS_WORD_BYTE), dtype=bool)
        edges = np.flatnonzero(inside[1:] != inside[:-1]) + 1
        starts, ends = edges[::2].copy(), edges[1::2]
        twin = _twins(data, starts, ends - starts)
        looked_up = np.flatnonzero(twin == np.arange(len(twin)))
        spans = zip(starts[looked_up].tolist(), ends[looked_up].tolist(), strict=True)
        ids = np.empty_like(twin)
        ids[looked_up] = [self._ids[data[start:end]] for start, end in spans]
        caption_ends = np.cumsum(np.fromiter(map(len, captions), np.int64, len(captions)) + 1)
        return ids[twin], np.diff(np.searchsorted(starts, caption_ends), prepend=0)

    def among(self, corpus: Corpus, words: Iterable[str]) -> Flags:
        """For each word of the corpus, whether it is one of `words`."""
        table = np.zeros(len(self), dtype=bool)
        table[[self._ids[word] for word in map(_as_bytes, words) if word in self._ids]] = True
        return table[corpus.words]


def _as_bytes(text: str) -> bytes:
    return " ".join(text.split()).encode(errors="surrogatepass")


def _twins(data: bytes, starts: Ints, sizes: Ints) -> Ints:
    """For each word, the index of an equal word that stands for it, or else its own.

    Up to 7 bytes and their number are one integer, and up to 15 are two. Longer words, and those
    that lose their slot in the hash table to another, stand for themselves.
    """
    eight_bytes = np.ndarray(len(data) - 7, "<i8", data, strides=(1,))

    def head(first: Ints, size: Ints) -> Ints:
        return (eight_bytes[first] & _FIRST_BYTES[size]) | (size << 56)

    twins = _last_equal(head(starts, np.minimum(sizes, 8)))
    long = np.flatnonzero(sizes > 7)
    twins[long] = long
    long = long[sizes[long] < 16]
    twins[long] = long[
        _last_equal(eight_bytes[starts[long]], head(starts[long] + 8, sizes[long] - 8))
    ]
    return twins


def _last_equal(*columns: Ints) -> Ints:
    mixed = columns[0] * _GOLDEN
    for column in columns[1:]:
        mixed = (mixed + column) * _GOLDEN
    slots = mixed >> (64 - _SLOT_BITS)  # Half are negative, and count from the table's end.
    own, table = np.arange(len(slots)), np.empty(1 << _SLOT_BITS, dtype=np.int64)
    table[slots] = own
    twins = table[slots]
    for column in columns:
        np.copyto(twins, own, where=column[twins] != column)
    return twins
