"""Tokenized captions as flat integer arrays."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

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
class WordIds:
    """All captions' word ids end to end."""

    words: Ints
    caption: Ints  # For each word, the caption that it is in.
    remaining: Ints  # For each word, how many its caption has from there on.
    lengths: Ints  # For each caption.

    @classmethod
    def of(cls, words: Ints, lengths: Ints) -> WordIds:
        caption = np.repeat(np.arange(len(lengths)), lengths)
        return cls(words, caption, np.cumsum(lengths)[caption] - np.arange(len(words)), lengths)

    @cached_property
    def starts(self) -> Ints:
        """For each caption, the position of its first word."""
        return np.cumsum(self.lengths) - self.lengths

    def masked(self, where: Flags) -> WordIds:
        return replace(self, words=np.where(where, MASK, self.words))

    def captions_with(self, where: Flags) -> Flags:
        """For each caption, whether it has one of these words."""
        return np.bincount(self.caption[where], minlength=len(self.lengths)) > 0

    def positions_of(self, captions: slice) -> slice:
        """Those of some consecutive captions' words."""
        start = int(self.starts[captions.start])
        return slice(start, start + int(self.lengths[captions].sum()))

    def part(self, captions: slice) -> WordIds:
        positions = self.positions_of(captions)
        caption = self.caption[positions] - captions.start
        return WordIds(
            self.words[positions], caption, self.remaining[positions], self.lengths[captions]
        )

    def followed_by(self, other: WordIds) -> WordIds:
        return WordIds(
            np.concatenate([self.words, other.words]),
            np.concatenate([self.caption, other.caption + len(self.lengths)]),
            np.concatenate([self.remaining, other.remaining]),
            np.concatenate([self.lengths, other.lengths]),
        )

    def only(self, where: Flags) -> WordIds:
        """These words alone. No n-gram reaches across one that is left out."""
        kept = np.flatnonzero(where)
        is_last = (np.diff(kept, append=-1) != 1) | (self.remaining[kept] == 1)
        ends = np.flatnonzero(is_last) + 1
        remaining = np.repeat(ends, np.diff(ends, prepend=0)) - np.arange(len(kept))
        return WordIds(self.words[kept], self.caption[kept], remaining, self.lengths)


def spans(starts: Ints, lengths: Ints) -> Ints:
    """Runs of consecutive numbers, end to end: `spans([5, 20], [2, 3])` is 5, 6, 20, 21, 22."""
    earlier = np.cumsum(lengths) - lengths
    return np.repeat(starts - earlier, lengths) + np.arange(lengths.sum())


class Vocabulary:
    """Numbers words as it meets them."""

    def __init__(self, base: Vocabulary | None = None) -> None:
        """The words of a `base` keep their numbers, and new ones stay out of it. So any number of
        threads can score against one set of references, which never grows."""
        self._base_ids: dict[bytes, int] = base._ids if base else {}
        self._base_words: list[bytes] = base._base_words + base._words if base else [b""]
        self._ids: dict[bytes, int] = {}
        self._words: list[bytes] = []

    def __len__(self) -> int:
        return len(self._base_words) + len(self._words)

    def words(self, ids: Iterable[int] | None = None) -> list[str]:
        """The words with these ids, or else each word at the index of its id."""
        every = self._base_words + self._words
        chosen = every if ids is None else map(every.__getitem__, ids)
        return [word.decode(errors="replace") for word in chosen]

    def _id(self, word: bytes) -> int | None:
        return self._base_ids.get(word) or self._ids.get(word)

    def _add(self, word: bytes) -> int:
        self._ids[word] = number = len(self)
        self._words.append(word)
        return number

    def encode(self, captions: Sequence[str]) -> WordIds:
        """The words are those of `str.split`."""
        starts = range(0, max(len(captions), 1), _CHUNK)
        chunks = [self._encode(captions[start : start + _CHUNK]) for start in starts]
        words, lengths = (np.concatenate(parts) for parts in zip(*chunks, strict=True))
        return WordIds.of(words, lengths)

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
        equal_word = _equal_words(data, starts, ends - starts)
        looked_up = np.flatnonzero(equal_word == np.arange(len(equal_word)))
        places = zip(starts[looked_up].tolist(), ends[looked_up].tolist(), strict=True)
        ids, words = np.empty_like(equal_word), [data[start:end] for start, end in places]
        ids[looked_up] = [self._id(word) or self._add(word) for word in words]
        caption_ends = np.cumsum(np.fromiter(map(len, captions), np.int64, len(captions)) + 1)
        return ids[equal_word], np.diff(np.searchsorted(starts, caption_ends), prepend=0)

    def among(self, corpus: WordIds, words: Iterable[str]) -> Flags:
        """For each word of the corpus, whether it is one of `words`."""
        table = np.zeros(len(self), dtype=bool)
        table[list(filter(None, map(self._id, map(_as_bytes, words))))] = True
        return table[corpus.words]

    def in_phrase(self, corpus: WordIds, phrase: Sequence[str]) -> Flags:
        """For each word of the corpus, whether it is part of an occurrence of the phrase."""
        starts = np.flatnonzero(corpus.remaining >= len(phrase))
        for offset, word in enumerate(phrase):
            starts = starts[corpus.words[starts + offset] == (self._id(_as_bytes(word)) or -1)]
        inside = np.zeros(len(corpus.words), dtype=bool)
        inside[starts[:, None] + np.arange(len(phrase))] = True
        return inside


def _as_bytes(text: str) -> bytes:
    return " ".join(text.split()).encode(errors="surrogatepass")


def _equal_words(data: bytes, starts: Ints, sizes: Ints) -> Ints:
    """For each word, the index of one equal word, found by hashing its bytes.

    Only the words that stand for themselves then need a look-up in a Python dict, which is about
    one in twenty. Up to 7 bytes and their number are one integer, and up to 15 are two. Longer
    words always stand for themselves.
    """
    eight_bytes_from = np.ndarray(len(data) - 7, "<i8", data, strides=(1,))

    def bytes_and_size(start: Ints, size: Ints) -> Ints:
        return (eight_bytes_from[start] & _FIRST_BYTES[size]) | (size << 56)

    equal_word = _last_equal_row(bytes_and_size(starts, np.minimum(sizes, 8)))
    long = np.flatnonzero(sizes > 7)
    equal_word[long] = long
    long = long[sizes[long] < 16]
    halves = eight_bytes_from[starts[long]], bytes_and_size(starts[long] + 8, sizes[long] - 8)
    equal_word[long] = long[_last_equal_row(*halves)]
    return equal_word


def _last_equal_row(*columns: Ints) -> Ints:
    """For each row, the last row that is equal in all columns, by a hash table and not a sort.

    A row that loses its slot in the table to a different one gets its own index.
    """
    mixed = columns[0] * _GOLDEN
    for column in columns[1:]:
        mixed = (mixed + column) * _GOLDEN
    # The top bits are the slot. They are signed, and a negative slot counts from the table's end.
    slots = mixed >> (64 - _SLOT_BITS)
    rows, table = np.arange(len(slots)), np.empty(1 << _SLOT_BITS, dtype=np.int64)
    table[slots] = rows
    equal_row = table[slots]
    for column in columns:
        np.copyto(equal_row, rows, where=column[equal_row] != column)
    return equal_row
