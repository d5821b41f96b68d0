"""Comparing each word of a caption with each word of its references."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from blindcap.scoring.accord.clues import (
    BINDING_CLUES,
    CLUES,
    opening,
    summaries,
)
from blindcap.scoring.accord.lexicon import WordTable
from blindcap.scoring.accord.pairing import Side, strongest_pairs
from blindcap.scoring.accord.sentences import gist_of, signed
from blindcap.scoring.corpus import Ints, WordIds
from blindcap.text.tagging.convolution import Singles

PADDING = -1
_FEWEST_WORDS = 8
_FEWEST_IMAGES = 8  # With fewer along the last axis, NumPy is quicker on one at a time.
_BATCH_CELLS = 120_000  # Pairs of words at a time, which stay in the processor's cache.


class Batch(NamedTuple):
    """Images whose captions are equally long, with the positions of their words in the corpora."""

    images: Ints
    caption_positions: Ints  # (images, words)
    reference_positions: Ints  # (images, references, words), filled up with PADDING


class Comparison(NamedTuple):
    clues: Singles  # (images, caption words, clues)
    covered: Singles  # For each reference word, its best match in the caption.
    gist: Singles  # For each image, how close the whole caption is to its references' mean.


def batches(captions: WordIds, references: WordIds, image_of_reference: Ints) -> Iterator[Batch]:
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
            fitting = _BATCH_CELLS // cells
            images, waiting = np.split(waiting, [fitting if fitting >= _FEWEST_IMAGES else 1])
            ranks, steps = np.arange(counts[images].max()), np.arange(max(1, longest[images].max()))
            exists = ranks < counts[images, None]
            rows = (first_reference[images, None] + ranks) * exists
            inside = steps < (references.lengths[rows] * exists)[..., None]
            positions = np.where(inside, reference_starts[rows][..., None] + steps, PADDING)
            yield Batch(images, caption_starts[images, None] + np.arange(length), positions)


def compare(
    table: WordTable,
    caption: Side,
    references: Side,
    mean_gist: Singles,
    arrays: Mapping[str, Singles],
    with_bindings: bool = True,
) -> Comparison:
    meanings, weights = table.meanings[caption.rows], table.weights[caption.rows]
    present = references.rows[:, :, 0] != PADDING
    shares = (present / np.maximum(present.sum(axis=1, keepdims=True), 1)).astype(np.float32)
    strongest, covered = strongest_pairs(table, caption, references)
    gist = (gist_of(meanings, signed(weights, caption.denied), arrays) * mean_gist).sum(axis=1)
    clues = summaries(strongest, shares.T[:, None].copy()) | {
        "closeness to the references' gist": (meanings @ mean_gist[:, :, None])[:, :, 0].T,
        "weight": weights.T,
        "the caption's gist": gist[None],
        "a reference's share": np.maximum(shares.max(axis=1), 0.25)[None],
        "opens the caption": opening(weights.T),
        "denied": caption.denied.T,
    }
    in_order = [clues[name] for name in (CLUES + BINDING_CLUES if with_bindings else CLUES)]
    stacked = np.stack(np.broadcast_arrays(*in_order), dtype=np.float32).transpose(2, 1, 0)
    return Comparison(stacked, covered, gist)
