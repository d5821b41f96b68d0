"""CIDEr-D as coco-caption computes it, with document frequencies from the images scored."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from blindcap.scoring.corpus import Corpus, Floats, Ints
from blindcap.scoring.ngrams import ORDERS, count_ngrams, find_ngrams, run_starts, search

_SIGMA = 6.0


@dataclass(frozen=True)
class _Order:
    """The references' tf-idf vectors for one order; an entry is one n-gram in one reference."""

    idf: Floats  # For each n-gram.
    keys: Ints  # For each entry: n-gram and image, sorted.
    reference: Ints
    weight: Floats
    norm: Floats  # For each reference.


class CiderTable:
    def __init__(self, references: Corpus, image_of_reference: Ints, base: int) -> None:
        self._base, self._image = base, image_of_reference
        self._lengths = references.lengths
        self._images = int(image_of_reference[-1]) + 1
        self._tree, self._orders = [], []
        for counts in count_ngrams(references, np.zeros_like(references.words), base):
            keys = counts.node * self._images + image_of_reference[counts.caption]
            idf = np.log(self._images) - np.log(np.bincount(counts.node[run_starts(keys)]))
            weight = counts.count * idf[counts.node]
            norm = np.sqrt(np.bincount(counts.caption, weight * weight, len(self._lengths)))
            self._tree.append(counts.keys)
            self._orders.append(_Order(idf, keys, counts.caption, weight, norm))

    @property
    def has_frequencies(self) -> bool:
        """False if every n-gram is in every image, as with one image: all weights are then 0."""
        return any((order.idf > 1e-12).any() for order in self._orders)

    def scores(self, predictions: Corpus) -> Floats:
        """CIDEr-D of each prediction."""
        similarity = np.zeros(len(self._lengths))
        base = int(predictions.words.max(initial=0)) + 1
        own = count_ngrams(predictions, predictions.caption, base)
        found = find_ngrams(self._tree, self._base, predictions, np.zeros_like(predictions.words))
        for order, counts, (positions, nodes) in zip(self._orders, own, found, strict=True):
            node_at = np.full(len(predictions.words), -1)
            node_at[positions] = nodes
            node = node_at[counts.position]
            known = np.flatnonzero(node >= 0)
            idf = np.full(len(node), np.log(self._images))
            idf[known] = order.idf[node[known]]
            weight = counts.count * idf
            norm = np.sqrt(np.bincount(counts.caption, weight * weight, self._images))
            keys = node[known] * self._images + counts.caption[known]
            ranked = np.argsort(keys)
            index, shared = search(keys[ranked], order.keys)
            ours, theirs = weight[known[ranked[index[shared]]]], order.weight[shared]
            dot = np.bincount(
                order.reference[shared], np.minimum(ours, theirs) * theirs, len(similarity)
            )
            norms = norm[self._image] * order.norm
            similarity += dot / np.where(norms > 0, norms, 1.0)
        # coco-caption takes a caption's length from its bigrams.
        gap = np.maximum(predictions.lengths - 1, 0)[self._image] - np.maximum(self._lengths - 1, 0)
        similarity *= np.exp(-(gap**2) / (2 * _SIGMA**2))
        result: Floats = np.bincount(self._image, similarity) / np.bincount(self._image)
        return result * 10 / ORDERS
