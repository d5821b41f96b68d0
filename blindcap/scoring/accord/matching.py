"""Comparing each word of a caption with each word of its references."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from blindcap.scoring.accord.lexicon import WordTable, unit
from blindcap.scoring.corpus import Corpus, Ints
from blindcap.tagging.convolution import Singles, project

PADDING = -1
CLUES = 28
_BATCH_CELLS = 120_000  # Pairs of words at a time, which stay in the processor's cache.
_SAME_WORD = 0.98


class Batch(NamedTuple):
    """Images whose captions are equally long, with the positions of their words in the corpora."""

    images: Ints
    caption_positions: Ints  # (images, words)
    reference_positions: Ints  # (images, references, words), filled up with PADDING


class Comparison(NamedTuple):
    clues: Singles  # (images, caption words, CLUES). The first is the word's best match.
    covered: Singles  # For each reference word, its best match in the caption.
    gist: Singles  # For each image, how close the whole caption is to its references' mean.


def batches(captions: Corpus, references: Corpus, image_of_reference: Ints) -> Iterator[Batch]:
    """Every image that has a caption, grouped so that little is padding."""
    size = len(captions.lengths)
    counts = np.bincount(image_of_reference, minlength=size)
    first_reference, longest = np.cumsum(counts) - counts, np.zeros(size, dtype=np.int64)
    np.maximum.at(longest, image_of_reference, references.lengths)
    caption_starts, reference_starts = captions.starts, references.starts
    for length in np.unique(captions.lengths[captions.lengths > 0]):
        waiting = np.flatnonzero(captions.lengths == length)
        waiting = waiting[np.argsort(-(longest * counts)[waiting], kind="stable")]
        while len(waiting):
            cells = length * max(1, longest[waiting[0]] * counts[waiting[0]])
            images, waiting = np.split(waiting, [max(1, _BATCH_CELLS // cells)])
            ranks, steps = np.arange(counts[images].max()), np.arange(max(1, longest[images].max()))
            exists = ranks < counts[images, None]
            rows = (first_reference[images, None] + ranks) * exists
            inside = steps < (references.lengths[rows] * exists)[..., None]
            positions = np.where(inside, reference_starts[rows][..., None] + steps, PADDING)
            yield Batch(images, caption_starts[images, None] + np.arange(length), positions)


def gist_of(pooled: Singles, arrays: Mapping[str, Singles]) -> Singles:
    """A whole caption's unit vector, from the weighted sum of its words' meanings."""
    pooled = unit(pooled)
    hidden = np.maximum(project(pooled, arrays["gist_in"]) + arrays["gist_bias"], 0)
    return unit(pooled + project(hidden, arrays["gist_out"]))


def compare(
    table: WordTable, caption: Ints, references: Ints, arrays: Mapping[str, Singles]
) -> Comparison:
    """`caption` and `references` hold rows of the table, in the shapes of a `Batch`."""
    images, count, longest = references.shape

    def pairwise(of_references: Singles, of_caption: Singles) -> Singles:
        """Cosines as (reference words, references, caption words, images). With the images last,
        NumPy's maxima over the short axes run ten times as fast."""
        cosines = of_references.reshape(images, count * longest, -1) @ of_caption.swapaxes(1, 2)
        cosines = cosines.reshape(images, count, longest, -1).transpose(2, 1, 3, 0)
        return np.ascontiguousarray(np.clip(cosines, 0, 1))

    caption_meanings, reference_meanings = table.meanings[caption], table.meanings[references]
    caption_weights, reference_weights = table.weights[caption], table.weights[references]
    similar = pairwise(reference_meanings, caption_meanings)
    same_slot = pairwise(table.slots[references], table.slots[caption])
    present = references[:, :, 0] != PADDING
    shares = (present / np.maximum(present.sum(axis=1, keepdims=True), 1)).astype(np.float32)

    caption_gist = gist_of((caption_weights[:, None] @ caption_meanings)[:, 0], arrays)
    reference_gists = gist_of((reference_weights[:, :, None] @ reference_meanings)[:, :, 0], arrays)
    mean_gist = unit((shares[:, None] @ reference_gists)[:, 0])
    gist = (caption_gist * mean_gist).sum(axis=1)

    clues = _match_clues(similar, same_slot, shares.T[:, None], caption_weights.T)
    clues.append((caption_meanings @ mean_gist[:, :, None])[:, :, 0].T)
    clues += [caption_weights.T, gist[None], np.maximum(shares.max(axis=1), 0.25)[None]]
    stacked = np.stack(np.broadcast_arrays(*clues), dtype=np.float32).transpose(2, 1, 0)
    return Comparison(stacked, similar.max(axis=2).transpose(2, 1, 0), gist)


def _shifted(values: Singles, axis: int, step: int) -> Singles:
    """Each place gets the value from `step` places further along the axis, or else 0."""
    result = np.zeros_like(values)
    source, target = np.moveaxis(values, axis, 0), np.moveaxis(result, axis, 0)
    if step > 0:
        target[:-step] = source[step:]
    else:
        target[-step:] = source[:step]
    return result


def _match_clues(
    similar: Singles, same_slot: Singles, shares: Singles, caption_weights: Singles
) -> list[Singles]:
    """What the references say about each caption word, each as (caption words, images)."""

    def best_and_mean(pairs: Singles) -> list[Singles]:
        by_reference = pairs.max(axis=0)
        return [by_reference.max(axis=0), (by_reference * shares).sum(axis=0)]

    clues = best_and_mean(similar)
    clues.append(((similar.max(axis=0) > _SAME_WORD) * shares).sum(axis=0))

    # Do the references have this word near the words that follow it here, and on which side?
    following, preceding = _shifted(similar, 0, 1), _shifted(similar, 0, -1)
    soon_after, shortly_before = following, preceding
    for distance in (2, 3, 4):
        soon_after = np.maximum(soon_after, _shifted(similar, 0, distance))
        shortly_before = np.maximum(shortly_before, _shifted(similar, 0, -distance))
    next_fits = _shifted(following, 2, 1)
    clues += best_and_mean(similar * next_fits)
    for step in (1, 2, 3, 4):
        clues += best_and_mean(similar * _shifted(soon_after, 2, step))
        clues.append((similar * _shifted(shortly_before, 2, step)).max(axis=(0, 1)))

    # Do they have a rival word in its place, as "red cup" has for the first word of "blue cup"?
    rival = same_slot * same_slot * (1 - similar)
    next_says = np.minimum(_shifted(caption_weights, 0, 1), 1)
    clues += best_and_mean(rival)
    clues += best_and_mean(rival * next_fits * next_says)
    clues += best_and_mean(rival * _shifted(preceding, 2, -1))
    clues.append((rival * _shifted(soon_after, 2, 2) * next_fits).max(axis=(0, 1)))
    return clues
