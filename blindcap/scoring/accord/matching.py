"""Comparing each word of a caption with each word of its references."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

from blindcap.scoring.accord.clues import WORDS_AFTER, WORDS_BEFORE, WordPairs, opening
from blindcap.scoring.accord.lexicon import WordTable
from blindcap.scoring.accord.sentences import gist_of, signed
from blindcap.scoring.corpus import Corpus, Ints
from blindcap.text.tagging.convolution import Singles

PADDING = -1
_MOST_CELLS = 4_000_000  # A longer caption is compared stretch by stretch, to bound the memory.
_FEWEST_WORDS = 8
_BATCH_CELLS = 120_000  # Pairs of words at a time, which stay in the processor's cache.
_GATHERED = 100_000  # Numbers of the references' vectors at a time, for the same reason.


class Batch(NamedTuple):
    """Images whose captions are equally long, with the positions of their words in the corpora."""

    images: Ints
    caption_positions: Ints  # (images, words)
    reference_positions: Ints  # (images, references, words), filled up with PADDING


class Side(NamedTuple):
    """A batch's captions or references, in the shape of their positions."""

    rows: Ints  # Of the word table.
    denied: Singles


class Comparison(NamedTuple):
    clues: Singles  # (images, caption words, clues)
    covered: Singles  # For each reference word, its best match in the caption.
    gist: Singles  # For each image, how close the whole caption is to its references' mean.


def batches(captions: Corpus, references: Corpus, image_of_reference: Ints) -> Iterator[Batch]:
    """Every image that has a caption, grouped so that little is padding."""
    size = len(captions.lengths)
    counts = np.bincount(image_of_reference, minlength=size)
    first_reference, longest = np.cumsum(counts) - counts, np.zeros(size, dtype=np.int64)
    np.maximum.at(longest, image_of_reference, references.lengths)
    caption_starts, reference_starts = captions.starts, references.starts
    for length in sorted(set(captions.lengths.tolist()) - {0}):
        waiting = np.flatnonzero(captions.lengths == length)
        waiting = waiting[np.argsort(-(longest * counts)[waiting], kind="stable")]
        while len(waiting):
            cells = max(length, _FEWEST_WORDS) * max(1, longest[waiting[0]] * counts[waiting[0]])
            images, waiting = np.split(waiting, [max(1, _BATCH_CELLS // cells)])
            ranks, steps = np.arange(counts[images].max()), np.arange(max(1, longest[images].max()))
            exists = ranks < counts[images, None]
            rows = (first_reference[images, None] + ranks) * exists
            inside = steps < (references.lengths[rows] * exists)[..., None]
            positions = np.where(inside, reference_starts[rows][..., None] + steps, PADDING)
            yield Batch(images, caption_starts[images, None] + np.arange(length), positions)


def _cosines(vectors: Singles, reference_rows: Ints, of_caption: Singles) -> Singles:
    """In the shape that clues.py describes."""
    images, count, longest = reference_rows.shape
    rows = reference_rows.reshape(images, -1)
    step = max(1, _GATHERED // (count * longest * vectors.shape[1]))
    cosines = np.empty((*rows.shape, of_caption.shape[1]), dtype=np.float32)
    for part in (slice(start, start + step) for start in range(0, images, step)):
        np.matmul(vectors.take(rows[part], 0), of_caption[part].swapaxes(1, 2), out=cosines[part])
    clipped = np.clip(cosines, 0, 1, out=cosines).reshape(images, count, longest, -1)
    return np.ascontiguousarray(clipped.transpose(2, 1, 3, 0))


def compare(
    table: WordTable,
    caption: Side,
    references: Side,
    mean_gist: Singles,
    arrays: Mapping[str, Singles],
    with_bindings: bool = True,
) -> Comparison:
    meanings, weights = table.meanings[caption.rows], table.weights[caption.rows]
    reference_weights = np.ascontiguousarray(table.weights[references.rows].T)[:, :, None]
    present = references.rows[:, :, 0] != PADDING
    shares = (present / np.maximum(present.sum(axis=1, keepdims=True), 1)).astype(np.float32)
    size = max(_FEWEST_WORDS, _MOST_CELLS // references.rows.size)
    starts = range(0, weights.shape[1], size)

    def around(start: int) -> slice:
        return slice(max(0, start - WORDS_BEFORE), start + size + WORDS_AFTER)

    @lru_cache(maxsize=1)
    def similarities(start: int) -> tuple[Singles, Singles]:
        """A word that one side denies and the other affirms is no match, but opposed."""
        similar = _cosines(table.meanings, references.rows, meanings[:, around(start)])
        denied = caption.denied.T[around(start)]
        if not (denied.any() or references.denied.any()):
            return similar, np.zeros_like(denied)
        opposed = np.ascontiguousarray(references.denied.T)[:, :, None] - denied.copy()
        opposed = similar * np.abs(opposed, out=opposed)
        return np.subtract(similar, opposed, out=similar), opposed.max(axis=(0, 1))

    covered = reduce(np.maximum, (similarities(s)[0].max(axis=2, keepdims=True) for s in starts))
    openings, matches, bindings = opening(weights.T), [], []
    for start in starts:
        seen, (similar, opposed) = around(start), similarities(start)
        own = slice(start - seen.start, start - seen.start + size)
        same_slot = _cosines(table.slots, references.rows, table.slots[caption.rows[:, seen]])
        pairs = WordPairs(similar, same_slot, shares.T[:, None].copy(), weights.T[seen].copy())
        matches.append(np.array(pairs.match_clues())[:, own])
        if with_bindings:
            found = pairs.binding_clues(covered, reference_weights)
            found += [openings[seen], caption.denied.T[seen], opposed]
            bindings.append(np.array(found)[:, own])

    gist = (gist_of(meanings, signed(weights, caption.denied), arrays) * mean_gist).sum(axis=1)
    clues = [*np.concatenate(matches, axis=1), (meanings @ mean_gist[:, :, None])[:, :, 0].T]
    clues += [weights.T, gist[None], np.maximum(shares.max(axis=1), 0.25)[None]]
    clues += list(np.concatenate(bindings, axis=1)) if bindings else []
    stacked = np.stack(np.broadcast_arrays(*clues), dtype=np.float32).transpose(2, 1, 0)
    return Comparison(stacked, covered[:, :, 0].T, gist)
