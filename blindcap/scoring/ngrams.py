"""Counting and finding n-grams by sorting integers.

The n-grams form a tree: one of order n is a node of order n - 1 and a word, packed in one integer.
Each position starts from a root, and n-grams under different roots stay apart. With the image as
the root they are counted for each image, as BLEU needs; with one root, over the whole corpus.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from blindcap.scoring.corpus import Flags, Ints, WordIds

ORDERS = 4
_SPREAD = 40_503  # Odd, so that images start all over the hash set.


@dataclass(frozen=True)
class Counts:
    """The n-grams of one order. An entry is one n-gram in one caption, sorted in that order."""

    keys: Ints  # Sorted; a node's id is its index here.
    node: Ints
    count: Ints


def run_starts(values: Ints) -> Flags:
    starts = np.ones(len(values), dtype=bool)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def maybe_predicted(predictions: WordIds, references: WordIds, image: Ints) -> Flags:
    """Most reference words are not in their image's prediction. Leaving them out saves most of
    the counting, and a hash set finds them: a collision only keeps a word that could have gone."""
    predicted = np.zeros(1 << (8 * len(predictions.words)).bit_length(), dtype=bool)
    last_slot = len(predicted) - 1
    predicted[(predictions.caption * _SPREAD + predictions.words) & last_slot] = True
    slots = (image * _SPREAD)[references.caption] + references.words
    return predicted[slots & last_slot]


def _sort_together(keys: Ints, positions: Ints, size: int) -> tuple[Ints, Ints]:
    """Sort by key, then position. Packed in one integer, that is far faster than an argsort."""
    bits = size.bit_length()
    if len(keys) and int(keys.max()).bit_length() + bits > 63:
        order = np.argsort(keys, kind="stable")
        return keys[order], positions[order]
    keys <<= bits
    keys |= positions
    keys.sort()
    return keys >> bits, keys & ((1 << bits) - 1)


def extend_ngrams(
    corpus: WordIds, order: int, positions: Ints, nodes: Ints, base: int
) -> tuple[Ints, Ints]:
    """Add the next word to the n-grams at `positions`, which have `order` words so far.

    Returns the keys of those that their caption has room for, sorted, and their positions.
    `base` exceeds every word id.
    """
    if order:
        fits = corpus.remaining[positions] > order
        positions, nodes = positions[fits], nodes[fits]
    keys = nodes * base + corpus.words[order:][positions]
    return _sort_together(keys, positions, len(corpus.words))


def count_ngrams(corpus: WordIds, roots: Ints, base: int) -> Iterator[Counts]:
    """Counts of orders 1 to 4."""
    positions, nodes = np.arange(len(corpus.words)), roots
    for order in range(ORDERS):
        keys, positions = extend_ngrams(corpus, order, positions, nodes, base)
        new_node = run_starts(keys)
        nodes = np.cumsum(new_node) - 1
        first = np.flatnonzero(new_node | run_starts(corpus.caption[positions]))
        yield Counts(keys[new_node], nodes[first], np.diff(first, append=len(keys)))


def search(keys: Ints, wanted: Ints) -> tuple[Ints, Flags]:
    """The index of each wanted key among the sorted `keys`, and whether it is there."""
    if not len(keys):
        return np.zeros_like(wanted), np.zeros(len(wanted), dtype=bool)
    index = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return index, keys[index] == wanted


def find_ngrams(
    tree: list[Ints], base: int, corpus: WordIds, roots: Ints
) -> Iterator[tuple[Ints, Ints]]:
    """For each order, where in `corpus` an n-gram of `tree` starts, and its node there."""
    positions, nodes = np.arange(len(corpus.words)), roots
    for order, keys in enumerate(tree):
        fits = corpus.remaining[positions] > order
        positions, nodes = positions[fits], nodes[fits]
        words = corpus.words[order:][positions]
        nodes, found = search(keys, nodes * base + words)
        found &= words < base  # Words met since the tree was built are in none of its n-grams.
        positions, nodes = positions[found], nodes[found]
        yield positions, nodes
