"""Two systems' captions of each image, word against word, and captions that mix the two.

A word that both captions have can differ only in its place. Every other word belongs to a cause:
its category, or length. A hybrid is one system's caption with one cause's words, or the order,
taken from the other.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from blindcap.scoring.corpus import Flags, Floats, Ints, WordIds
from blindcap.scoring.ngrams import run_starts, search

NONE = -1  # No partner, or no cause.


def _rank_among_equals(keys: Ints) -> Ints:
    """For each key, how many equal ones come before it."""
    order, ranks = np.argsort(keys, kind="stable"), np.empty_like(keys)
    steps = np.arange(len(keys))
    ranks[order] = steps - np.maximum.accumulate(steps * run_starts(keys[order]))
    return ranks


def _equal_in_turn(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """The indices that pair each key's n-th occurrence on one side with its n-th on the other."""
    _, numbers = np.unique(np.concatenate([first, second]), return_inverse=True)
    one, other = (
        keys * len(numbers) + _rank_among_equals(keys) for keys in np.split(numbers, [len(first)])
    )
    order = np.argsort(other)
    index, found = search(other[order], one)
    return np.flatnonzero(found), order[index[found]]


def _partners(first: WordIds, second: WordIds) -> tuple[Ints, Ints]:
    """For each word the position of the same word in the other caption. Of several, one with the
    same next word is preferred, and then one with the same word before it."""
    partners = np.full(len(first.words), NONE), np.full(len(second.words), NONE)
    size = int(max(first.words.max(initial=0), second.words.max(initial=0))) + 1
    for step in (1, -1, 0):
        free, keys = [np.flatnonzero(side == NONE) for side in partners], []
        for corpus, places in zip((first, second), free, strict=True):
            is_inside = np.roll(corpus.caption, -step) == corpus.caption
            beside = np.roll(corpus.words, -step) * is_inside
            keys.append(((corpus.caption * size + corpus.words) * size + beside)[places])
        one, other = (places[i] for places, i in zip(free, _equal_in_turn(*keys), strict=True))
        partners[0][one], partners[1][other] = other, one
    return partners


@dataclass
class Side:
    corpus: WordIds
    partner: Ints
    cause: Ints  # NONE for a word that has a partner.

    def __post_init__(self) -> None:
        """A word without a partner lies in a gap, which follows its anchor: the last word with a
        partner, or else the caption's start."""
        corpus, steps = self.corpus, np.arange(len(self.partner))
        self.is_own: Flags = self.partner == NONE
        start = corpus.starts[corpus.caption]
        last = np.maximum.accumulate(np.where(self.is_own, start - 1, steps))
        self.anchor: Ints = np.where(last < start, NONE, last)
        self.rank: Ints = steps - last  # In its gap, from 1. An anchor has 0.
        gap = np.cumsum(~self.is_own | (steps == start))
        self.gap_size: Ints = np.bincount(gap, self.is_own).astype(np.int64)[gap]

    def places(self, in_others_order: bool) -> Floats:
        """Numbers that sort each caption's words, among this side's positions or the other's."""
        anchors = np.append(self.partner, NONE)[self.anchor] if in_others_order else self.anchor
        places: Floats = anchors + self.rank / (self.gap_size + 1)
        return places


def aligned(first: WordIds, second: WordIds, categories: tuple[Ints, Ints]) -> tuple[Side, Side]:
    """`categories` number each word's, and that is its cause for now.

    A word that takes another's place gets the category that it has in `first`: a tagger is surest
    of the better captions, so those should come first.
    """
    partners = _partners(first, second)
    one, other = (
        Side(corpus, partner, np.where(partner == NONE, numbers, NONE))
        for corpus, partner, numbers in zip((first, second), partners, categories, strict=True)
    )
    own = np.flatnonzero(one.is_own), np.flatnonzero(other.is_own)
    slots = [
        np.column_stack([side.corpus.caption, side.places(side is other) * 1e6]).round()[places]
        for side, places in zip((one, other), own, strict=True)
    ]
    keys = [(slot[:, 0] + len(first.lengths) * slot[:, 1]).astype(np.int64) for slot in slots]
    replaced, replacing = (p[i] for p, i in zip(own, _equal_in_turn(*keys), strict=True))
    other.cause[replacing] = one.cause[replaced]
    return one, other


def facing_empty(side: Side, opposite: Side) -> Flags:
    """The words of the captions for which the other system wrote nothing."""
    return (opposite.corpus.lengths == 0)[side.corpus.caption]


def surplus(longer: Side, shorter: Side) -> Ints:
    """A longer caption's surplus is the last of the words that the shorter one lacks."""
    corpus = longer.corpus
    own = np.flatnonzero(longer.is_own & ~facing_empty(longer, shorter))
    from_the_end = _rank_among_equals(corpus.caption[own][::-1])[::-1]
    return own[from_the_end < (corpus.lengths - shorter.corpus.lengths)[corpus.caption[own]]]


def _in_order(words: Ints, caption: Ints, places: Floats, captions: int) -> WordIds:
    # Complex numbers sort by one part and then the other, and far faster than `np.lexsort` where
    # most are in order already.
    order = np.argsort(caption + 1j * places, kind="stable")
    return WordIds.of(words[order], np.bincount(caption, minlength=captions))


def with_words_of(base: Side, donor: Side, cause: int) -> WordIds:
    kept, taken = base.cause != cause, donor.cause == cause
    return _in_order(
        np.concatenate([base.corpus.words[kept], donor.corpus.words[taken]]),
        np.concatenate([base.corpus.caption[kept], donor.corpus.caption[taken]]),
        np.concatenate([base.places(False)[kept], donor.places(True)[taken]]),
        len(base.corpus.lengths),
    )


def in_others_order(base: Side) -> WordIds:
    corpus = base.corpus
    return _in_order(corpus.words, corpus.caption, base.places(True), len(corpus.lengths))
