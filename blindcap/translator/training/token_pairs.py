"""The pairs as arrays of tokens, with their nouns shuffled anew in each epoch.

The tokenizer runs once. A noun order is a function of the seed, the epoch and the pair, with no
state. That is what lets a resumed run, or one of several processes, see exactly what it should.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from blindcap.scoring.corpus import Ints, spans
from blindcap.support.errors import counted
from blindcap.support.notices import warn
from blindcap.translator.training.data import Split
from blindcap.translator.training.options import ModelArguments

_CHUNK = 10_000
_ANY_WORD = "a"


class Rows(NamedTuple):
    """Rows of numbers of any lengths, end to end."""

    values: Ints
    lengths: Ints
    starts: Ints

    @classmethod
    def of(cls, values: Ints, lengths: Ints) -> Rows:
        return cls(values, lengths, np.cumsum(lengths) - lengths)

    @classmethod
    def from_lists(cls, lists: Iterable[Sequence[int]]) -> Rows:
        rows = [np.array(row, dtype=np.int32) for row in lists]
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        return cls.of(np.concatenate(rows).astype(np.int64), lengths)

    @property
    def owner(self) -> Ints:
        """For each value, its row."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @property
    def offset(self) -> Ints:
        """For each value, its place in its row."""
        return np.arange(len(self.values)) - np.repeat(self.starts, self.lengths)

    def take(self, rows: Ints) -> Rows:
        lengths = self.lengths[rows]
        return Rows.of(self.values[spans(self.starts[rows], lengths)], lengths)

    def cut_to(self, limit: int) -> Rows:
        """A row that is too long keeps its start and its last value, which is the end token."""
        offset = self.offset
        is_kept = (offset < limit - 1) | (offset == self.lengths[self.owner] - 1)
        return Rows.of(self.values[is_kept], np.minimum(self.lengths, limit))

    def lists(self) -> list[list[int]]:
        return [row.tolist() for row in np.split(self.values, self.starts[1:])]


class TokenPairs(NamedTuple):
    sources: Rows
    targets: Rows


def _scrambled(numbers: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's mixing: numbers that look random, for a whole array and without a generator."""
    numbers = numbers + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        numbers = (numbers ^ (numbers >> np.uint64(shift))) * np.uint64(factor)
    return numbers ^ (numbers >> np.uint64(31))


def _spellings(tokenizer: Any, words: Sequence[str]) -> Rows:
    """The tokens of each word after another word, then those of each word at the start of a text,
    and last the special tokens that come before a text and after it."""

    def plain(texts: list[str]) -> list[list[int]]:
        return list(tokenizer(texts, add_special_tokens=False, verbose=False).input_ids)

    before, *at_start = plain([_ANY_WORD, *words])
    _, *later = plain([_ANY_WORD, *(f"{_ANY_WORD} {word}" for word in words)])
    whole = tokenizer(_ANY_WORD).input_ids
    start = whole.index(before[0])
    specials = [whole[:start], whole[start + len(before) :]]
    return Rows.from_lists([*(row[len(before) :] for row in later), *at_start, *specials])


class PairDataset(torch.utils.data.Dataset[TokenPairs]):
    """Item `epoch * len(self) + index` is that pair's source and target tokens in that epoch."""

    def __init__(self, split: Split, tokenizer: Any, options: ModelArguments, seed: int) -> None:
        self.split, self._seed, self._source_limit = split, seed, options.max_source_length
        words = sorted(set(chain.from_iterable(split.nouns)))
        number_of = {word: number for number, word in enumerate(words)}
        self._word_count, self._spellings = len(words), _spellings(tokenizer, words)
        # Sorted, so that nothing of the caption's order survives.
        self._nouns = Rows.from_lists(sorted(map(number_of.__getitem__, n)) for n in split.nouns)
        chunks = (split.captions[start : start + _CHUNK] for start in range(0, len(split), _CHUNK))
        targets = Rows.from_lists(
            ids for chunk in chunks for ids in tokenizer(text_target=chunk, verbose=False).input_ids
        )
        sources = self._spelled(self._nouns)
        self._targets = _within_limit(targets, options.max_target_length, "target")
        self.source_lengths = _within_limit(sources, self._source_limit, "source").lengths
        self.target_lengths = self._targets.lengths

    def __len__(self) -> int:
        return len(self.split)

    def __getitems__(self, items: Sequence[int]) -> TokenPairs:
        numbers = np.array(items, dtype=np.int64)
        nouns = self._nouns.take(numbers % len(self))
        of_item = _scrambled(np.uint64(self._seed << 32) ^ _scrambled(numbers.astype(np.uint64)))
        draws = _scrambled(of_item[nouns.owner] + nouns.offset.astype(np.uint64))
        shuffled = nouns._replace(values=nouns.values[np.lexsort((draws, nouns.owner))])
        sources = self._spelled(shuffled).cut_to(self._source_limit)
        return TokenPairs(sources, self._targets.take(numbers % len(self)))

    def __getitem__(self, item: int) -> TokenPairs:
        return self.__getitems__([item])

    def _spelled(self, nouns: Rows) -> Rows:
        """The tokens that the tokenizer would give each row's nouns, joined by spaces."""
        opening, closing = 2 * self._word_count, 2 * self._word_count + 1
        pieces = Rows.of(
            np.full(len(nouns.values) + 2 * len(nouns.lengths), closing), nouns.lengths + 2
        )
        pieces.values[pieces.starts] = opening
        spelling = nouns.values + self._word_count * (nouns.offset == 0)
        pieces.values[spans(pieces.starts + 1, nouns.lengths)] = spelling
        tokens = self._spellings.take(pieces.values)
        return Rows.of(tokens.values, np.add.reduceat(tokens.lengths, pieces.starts))


def _within_limit(rows: Rows, limit: int, side: str) -> Rows:
    if not (too_long := int((rows.lengths > limit).sum())):
        return rows
    warn(
        "{count} cut to {limit} tokens. Raise --max_{side}_length to keep all of them.",
        count=counted(too_long, side),
        limit=limit,
        side=side,
    )
    return rows.cut_to(limit)
