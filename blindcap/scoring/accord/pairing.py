"""For each clue and each word of a caption, the strongest pair with a word of each reference.

Short captions come many at a time. A long one comes alone, and most of its words and of its
references' words are repeats, so what depends only on the word is worked out once.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from blindcap.scoring.accord.clues import (
    FROM_NEIGHBOURS,
    REACH,
    Pairs,
    Strengths,
    along_references,
    joint_strengths,
    opening,
    simple_strengths,
)
from blindcap.scoring.accord.lexicon import WordTable
from blindcap.scoring.corpus import Ints
from blindcap.text.tagging.convolution import Singles

_MOST_CELLS = 2_000_000  # Pairs of words in a stretch of the references, to bound the memory.
_TILE_CELLS = 50_000  # Pairs of words whose dozen arrays stay in the processor's cache.
_FEWEST_CELLS_OF_LONG = 200_000  # With fewer, finding the repeats costs more than it saves.
_SHORTEST_STRETCH = 32
_GATHERED = 100_000  # Numbers of the references' vectors at a time, which stay in the cache too.
_OPPOSED = "denied on one side only"


class Side(NamedTuple):
    """A batch's captions or references, in the shape of their positions."""

    rows: Ints  # Of the word table.
    denied: Singles


def strongest_pairs(
    table: WordTable, caption: Side, references: Side
) -> tuple[dict[str, Singles], Singles]:
    """By clue, arrays of the shape (references, caption words, images), and for each word of the
    references its best match."""
    images, count, longest = references.rows.shape
    length = caption.rows.shape[1]
    strongest: dict[str, Singles] = defaultdict(
        lambda: np.zeros((count, length, images), dtype=np.float32)
    )

    def keep(strengths: Strengths) -> None:
        for name, pairs in strengths:
            np.maximum(strongest[name], pairs.max(axis=0), out=strongest[name])

    first = places = np.arange(length)
    is_long = images == 1 and length * count * longest > _FEWEST_CELLS_OF_LONG
    if is_long:
        _, first, places = np.unique(_kinds(caption)[0], return_index=True, return_inverse=True)
    distinct = Side(caption.rows[:, first], caption.denied[:, first])
    says = np.ascontiguousarray(np.minimum(table.weights[caption.rows].T, 1))
    weights = np.ascontiguousarray(table.weights[references.rows].T)[:, :, None]
    opens = opening(weights)
    covered = np.zeros((longest, count, images), dtype=np.float32)
    opposed = strongest[_OPPOSED]
    size = max(_SHORTEST_STRETCH, _MOST_CELLS // (count * distinct.rows.size))
    for start in range(0, longest, size):
        seen = slice(max(0, start - REACH), start + size + REACH)
        part = Side(references.rows[:, :, seen], references.denied[:, :, seen])
        similar, most_opposed = _similarities(table, distinct, part)
        np.maximum(opposed, most_opposed[:, places], out=opposed)
        covered[seen] = similar.max(axis=2)
        same_slot = _cosines(table.slots, part.rows, distinct.rows)
        # A word at the edge of a stretch lacks neighbours and is too weak, which a maximum ignores.
        simple, joint = along_references(similar, same_slot, weights[seen], opens[seen])
        for tile in _tiles(_merged(simple, _kinds(part)[0]), places) if is_long else [simple]:
            keep(simple_strengths(tile, says))
        for tile in _tiles(joint, places) if is_long else [joint]:
            keep(joint_strengths(tile))
    return dict(strongest), covered.T


def _kinds(side: Side) -> Singles:
    """Equal for words that are the same, and equally denied."""
    return 2 * side.rows + side.denied


def _cosines(vectors: Singles, reference_rows: Ints, caption_rows: Ints) -> Singles:
    """In the shape that clues.py describes."""
    images, count, longest = reference_rows.shape
    rows = reference_rows.reshape(images, -1)
    step = max(1, _GATHERED // (count * longest * vectors.shape[1]))
    cosines = np.empty((*rows.shape, caption_rows.shape[1]), dtype=np.float32)
    for part in (slice(start, start + step) for start in range(0, images, step)):
        of_caption = vectors.take(caption_rows[part], 0).swapaxes(1, 2)
        np.matmul(vectors.take(rows[part], 0), of_caption, out=cosines[part])
    clipped = np.clip(cosines, 0, 1, out=cosines).reshape(images, count, longest, -1)
    return np.ascontiguousarray(clipped.transpose(2, 1, 3, 0))


def _similarities(table: WordTable, caption: Side, references: Side) -> tuple[Singles, Singles]:
    """A word that one side denies and the other affirms is no match, but opposed."""
    similar = _cosines(table.meanings, references.rows, caption.rows)
    if not (caption.denied.any() or references.denied.any()):
        return similar, np.zeros_like(similar[0])
    opposed = np.ascontiguousarray(references.denied.T)[:, :, None] - caption.denied.T.copy()
    opposed = similar * np.abs(opposed, out=opposed)
    return np.subtract(similar, opposed, out=similar), opposed.max(axis=0)


def _merged(pairs: Pairs, kinds: Singles) -> Pairs:
    """With one row for each distinct word of a reference. `kinds` is (references, words)."""
    places_of_words = []
    for reference, words in enumerate(kinds):
        order = np.argsort(words, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(words[order])) + 1)
        places_of_words += [(row, reference, places) for row, places in enumerate(groups)]
    first = np.zeros((max(row for row, _, _ in places_of_words) + 1, len(kinds)), dtype=np.int64)
    for row, reference, places in places_of_words:
        first[row, reference] = places[0]
    merged = {name: values[first, np.arange(len(kinds))] for name, values in pairs.items()}
    for row, reference, places in places_of_words:
        for name in FROM_NEIGHBOURS if len(places) > 1 else ():
            merged[name][row, reference] = pairs[name][places, reference].max(axis=0)
    return merged


def _tiles(pairs: Pairs, places: Ints) -> Iterator[Pairs]:
    """From pairs with a caption's distinct words, those with all its words, some rows at a time."""
    rows, count = pairs["similar"].shape[:2]
    size = max(1, _TILE_CELLS // (count * len(places)))
    for start in range(0, rows, size):
        yield {name: _spread(whole[start : start + size], places) for name, whole in pairs.items()}


def _spread(pairs: Singles, places: Ints) -> Singles:
    if pairs.shape[2] == 1 and places.any():  # It has one value for all the caption's words.
        return pairs
    # Without the last axis and the check of bounds, this is twice as fast.
    return pairs[..., 0].take(places, axis=2, mode="clip")[..., None]
