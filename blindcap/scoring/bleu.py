"""coco-caption's BLEU: integer counts for each image, then a sum, then a score."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from blindcap.scoring.corpus import Corpus, Floats, Ints
from blindcap.scoring.ngrams import ORDERS, count_ngrams, find_ngrams

# The columns of an image's counts.
MATCHES = slice(0, ORDERS)
TOTALS = slice(ORDERS, 2 * ORDERS)
REFERENCE_LENGTH = 2 * ORDERS
COLUMNS = 2 * ORDERS + 1

# coco-caption adds these to matches and totals, so a missing order gives a tiny score and not 0.
_TINY, _SMALL = 1e-15, 1e-9


class ClippingTable:
    """For each image's n-grams, the most times that any one of its references has them."""

    def __init__(self, references: Corpus, image_of_reference: Ints, base: int) -> None:
        self._base = base
        self._tree, self._limits = [], []
        for counts in count_ngrams(references, image_of_reference[references.caption], base):
            limits = np.ones(len(counts.keys), dtype=np.int64)
            repeated = np.flatnonzero(counts.count > 1)
            np.maximum.at(limits, counts.node[repeated], counts.count[repeated])
            self._tree.append(counts.keys)
            self._limits.append(limits)

    def credits(self, predictions: Corpus) -> list[tuple[Ints, Floats]]:
        """For each order, where matching n-grams start, and what each earns after clipping."""
        found = find_ngrams(self._tree, self._base, predictions, predictions.caption)
        return [
            (positions, np.minimum(1.0, limits[nodes] / np.bincount(nodes)[nodes]))
            for (positions, nodes), limits in zip(found, self._limits, strict=True)
        ]

    def matches(self, predictions: Corpus) -> Floats:
        """Clipped matches of each prediction, by order."""
        images = len(predictions.lengths)
        columns = [
            np.bincount(predictions.caption[positions], earned, images)
            for positions, earned in self.credits(predictions)
        ]
        return np.rint(np.stack(columns, axis=1)).astype(np.float64)


def length_counts(predictions: Corpus, references: Corpus, image_of_reference: Ints) -> Floats:
    """The columns after the matches: n-grams by order, and the closest reference's length."""
    lengths = predictions.lengths
    distance = np.abs(references.lengths - lengths[image_of_reference])
    scale = int(references.lengths.max()) + 1
    best = np.full(len(lengths), np.iinfo(np.int64).max)
    np.minimum.at(best, image_of_reference, distance * scale + references.lengths)  # Ties: shorter.
    totals = np.maximum(lengths[:, None] - np.arange(ORDERS), 0)
    return np.column_stack([totals, best % scale]).astype(np.float64)


class Bleu(NamedTuple):
    precisions: Floats
    bleu: Floats
    brevity_penalty: Floats

    def as_json(self) -> dict[str, Any]:
        return {name: value.tolist() for name, value in self._asdict().items()}


def bleu_from_counts(counts: Floats, brevity_penalty: bool = True) -> Bleu:
    """P-1..4 and BLEU-1..4 from counts in the last axis: a corpus's, an image's, a resample's."""
    precisions = (counts[..., MATCHES] + _TINY) / (counts[..., TOTALS] + _SMALL)
    means = np.cumprod(precisions, axis=-1) ** (1 / np.arange(1, ORDERS + 1))
    ratio = (counts[..., TOTALS.start] + _TINY) / (counts[..., REFERENCE_LENGTH] + _SMALL)
    penalty = np.exp(np.minimum(0.0, 1 - 1 / ratio)) if brevity_penalty else np.ones_like(ratio)
    return Bleu(precisions, means * penalty[..., None], penalty)
