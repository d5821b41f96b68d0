"""Comparing each word of a caption with each word of its references."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from blindcap.scoring.accord.lexicon import WordTable, unit
from blindcap.scoring.corpus import Corpus, Ints
from blindcap.tagging.convolution import Singles, project

PADDING = -1
# What the checker is told of each caption word, in the order of its inputs. "best" is in the
# reference that suits the word best, and "mean" is over the references.
CLUES = (
    *("match best", "match mean", "share of references with the word"),
    *("with the next word best", "with the next word mean"),
    *(
        f"word {step} ahead {finding}"
        for step in (1, 2, 3, 4)
        for finding in ("follows best", "follows mean", "precedes")
    ),
    *("rival best", "rival mean", "rival before the next word best"),
    *("rival before the next word mean", "rival after the last word best"),
    *("rival after the last word mean", "rival before the next two words"),
    *("closeness to the references' gist", "weight", "the caption's gist", "a reference's share"),
)
_WORDS_BEFORE, _WORDS_AFTER = 1, 4  # How far a word's clues look along the caption.
_MOST_CELLS = 4_000_000  # A longer caption is compared stretch by stretch, to bound the memory.
_FEWEST_WORDS = 8
_REFERENCE_WORDS = 20_000  # Pooled at a time.
_BATCH_CELLS = 120_000  # Pairs of words at a time, which stay in the processor's cache.
_SAME_WORD = 0.98


class Batch(NamedTuple):
    """Images whose captions are equally long, with the positions of their words in the corpora."""

    images: Ints
    caption_positions: Ints  # (images, words)
    reference_positions: Ints  # (images, references, words), filled up with PADDING


class Comparison(NamedTuple):
    clues: Singles  # (images, caption words, CLUES)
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


def gist_of(pooled: Singles, arrays: Mapping[str, Singles]) -> Singles:
    """A whole caption's unit vector, from the weighted sum of its words' meanings."""
    pooled = unit(pooled)
    hidden = np.maximum(project(pooled, arrays["gist_in"]) + arrays["gist_bias"], 0)
    return unit(pooled + project(hidden, arrays["gist_out"]))


def mean_gists(
    table: WordTable, references: Corpus, image: Ints, arrays: Mapping[str, Singles]
) -> Singles:
    """For each image, the direction of its references' gists. Their words are rows of the table."""
    weighted = table.meanings * table.weights[:, None]
    sums = np.zeros((image[-1] + 1, weighted.shape[1]), dtype=np.float32)
    for length in set(references.lengths.tolist()) - {0}:
        alike = np.flatnonzero(references.lengths == length)
        for part in np.array_split(
            alike, min(len(alike), 1 + len(alike) * length // _REFERENCE_WORDS)
        ):
            words = references.words[references.starts[part, None] + np.arange(length)]
            gists = gist_of(weighted[words].sum(axis=1), arrays)
            firsts = np.flatnonzero(np.diff(image[part], prepend=-1))
            sums[image[part[firsts]]] += np.add.reduceat(gists, firsts)
    return unit(sums)


def compare(
    table: WordTable,
    caption: Ints,
    references: Ints,
    mean_gist: Singles,
    arrays: Mapping[str, Singles],
) -> Comparison:
    """`caption` and `references` hold rows of the table, in the shapes of a `Batch`."""
    images, count, longest = references.shape

    def pairwise(of_references: Singles, of_caption: Singles) -> Singles:
        """Cosines as (reference words, references, caption words, images). With the images last,
        NumPy's maxima over the short axes run ten times as fast."""
        cosines = of_references.reshape(images, count * longest, -1) @ of_caption.swapaxes(1, 2)
        cosines = np.clip(cosines, 0, 1, out=cosines).reshape(images, count, longest, -1)
        return np.ascontiguousarray(cosines.transpose(2, 1, 3, 0))

    meanings, weights = table.meanings[caption], table.weights[caption]
    reference_meanings, reference_slots = table.meanings[references], table.slots[references]
    present = references[:, :, 0] != PADDING
    shares = (present / np.maximum(present.sum(axis=1, keepdims=True), 1)).astype(np.float32)
    covered, stretches = np.zeros((longest, count, images), dtype=np.float32), []
    size = max(_FEWEST_WORDS, _MOST_CELLS // references.size)
    for start in range(0, caption.shape[1], size):
        before = min(start, _WORDS_BEFORE)
        seen = slice(start - before, start + size + _WORDS_AFTER)
        similar = pairwise(reference_meanings, meanings[:, seen])
        same_slot = pairwise(reference_slots, table.slots[caption[:, seen]])
        found = _match_clues(similar, same_slot, shares.T[:, None], weights.T[seen])
        stretches.append(np.array(found)[:, before : before + size])
        covered = np.maximum(covered, similar.max(axis=2))

    gist = (gist_of((weights[:, None] @ meanings)[:, 0], arrays) * mean_gist).sum(axis=1)
    clues = [*np.concatenate(stretches, axis=1), (meanings @ mean_gist[:, :, None])[:, :, 0].T]
    clues += [weights.T, gist[None], np.maximum(shares.max(axis=1), 0.25)[None]]
    stacked = np.stack(np.broadcast_arrays(*clues), dtype=np.float32).transpose(2, 1, 0)
    return Comparison(stacked, covered.transpose(2, 1, 0), gist)


def _shifted(values: Singles, axis: int, step: int) -> Singles:
    """Each place gets the value from `step` places further along the axis, or else 0."""
    result = np.zeros_like(values)
    source, target = values.swapaxes(0, axis), result.swapaxes(0, axis)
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

    def along(first: Singles, second: Singles, step: int) -> Singles:
        """`first` times `second` at the caption word `step` places ahead, and 0 past the end."""
        product = np.empty_like(first)
        np.multiply(first[:, :, :-step], second[:, :, step:], out=product[:, :, :-step])
        product[:, :, -step:] = 0
        return product

    clues = best_and_mean(similar)
    clues.append(((similar.max(axis=0) > _SAME_WORD) * shares).sum(axis=0))

    # Do the references have this word near the words that follow it here, and on which side?
    following, preceding = _shifted(similar, 0, 1), _shifted(similar, 0, -1)
    soon_after, shortly_before = following.copy(), preceding.copy()
    for distance in (2, 3, 4):
        np.maximum(soon_after[:-distance], similar[distance:], out=soon_after[:-distance])
        np.maximum(shortly_before[distance:], similar[:-distance], out=shortly_before[distance:])
    next_fits = _shifted(following, 2, 1)
    clues += best_and_mean(similar * next_fits)
    for step in (1, 2, 3, 4):
        clues += best_and_mean(along(similar, soon_after, step))
        clues.append(along(similar, shortly_before, step).max(axis=(0, 1)))

    # Do they have a rival word in its place, as "red cup" has for the first word of "blue cup"?
    rival = same_slot * same_slot * (1 - similar)
    next_says = np.minimum(_shifted(caption_weights, 0, 1), 1)
    clues += best_and_mean(rival)
    clues += best_and_mean(rival * next_fits * next_says)
    clues += best_and_mean(rival * _shifted(preceding, 2, -1))
    clues.append((along(rival, soon_after, 2) * next_fits).max(axis=(0, 1)))
    return clues
