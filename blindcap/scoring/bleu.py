"""coco-caption's BLEU: integer counts for each image, then a sum, then a score."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blindcap.scoring.contract import DirectMetric, PreparedMetric
from blindcap.scoring.corpus import Floats, Ints, WordIds
from blindcap.scoring.flags import BUILT_IN_FLAGS
from blindcap.scoring.inputs import Predictions, References
from blindcap.scoring.ngrams import ORDERS, count_ngrams, find_ngrams, maybe_predicted
from blindcap.scoring.output import Output

if TYPE_CHECKING:
    from blindcap.text.tagging.categories import Category

# The columns of an image's counts.
_MATCHES = slice(0, ORDERS)
_TOTALS = slice(ORDERS, 2 * ORDERS)
_REFERENCE_LENGTH = 2 * ORDERS

# coco-caption adds these to matches and totals, so a missing order gives a tiny score and not 0.
_TINY, _SMALL = 1e-15, 1e-9
_FEW_SETS = 3

# For each order, where matching n-grams start, and what each earns after clipping.
Credits = Iterator[tuple[Ints, Floats]]


class Bleu(DirectMetric):
    maskable = counts_overlap = True
    outputs = (
        *(
            Output(
                "precisions",
                f"P-{n + 1}",
                role="detail",
                position=n,
                family="N-gram precisions",
                meaning="P-n is the share of a system's runs of n words that a reference has too.",
            )
            for n in range(ORDERS)
        ),
        *(
            Output(
                "bleu",
                f"BLEU-{n + 1}",
                role="score",
                position=n,
                is_studied=n == 0,
                place_in_papers=1,
            )
            for n in range(ORDERS - 1)
        ),
        Output(
            "bleu",
            f"BLEU-{ORDERS}",
            position=ORDERS - 1,
            place_in_papers=1,
            meaning="BLEU-4 counts runs of up to four words that a reference has too.",
        ),
        Output("brevity_penalty", "Brevity penalty", role="fact"),
    )
    is_for_short_text = True
    flags = BUILT_IN_FLAGS["bleu"]

    def __init__(self, brevity_penalty: bool = True) -> None:
        self.brevity_penalty = brevity_penalty

    def statistics(self, predictions: Predictions) -> Floats:
        return bleu_counts(
            predictions.words, predictions.reference_words, predictions.references.image
        )

    def prepare(self, references: References) -> PreparedMetric:
        return BleuCounter(self, references)

    def scores(self, sums: Floats) -> Mapping[str, Floats]:
        precisions, bleu, penalty = bleu_from_counts(sums, self.brevity_penalty)
        values = [*np.moveaxis(precisions, -1, 0), *np.moveaxis(bleu, -1, 0), penalty]
        return {output.name: value for output, value in zip(self.outputs, values, strict=True)}


class Limits(NamedTuple):
    """The references' n-grams under each image, and how often each may match: at most as often as
    any one reference has it."""

    base: int
    tree: list[Ints]
    most: list[NDArray[np.int32]]

    @classmethod
    def of(cls, references: WordIds, image: Ints) -> Limits:
        base = int(references.words.max(initial=0)) + 1
        limits = cls(base, [], [])
        for counts in count_ngrams(references, image[references.caption], base):
            most = np.ones(len(counts.keys), dtype=np.int64)
            repeated = np.flatnonzero(counts.count > 1)
            np.maximum.at(most, counts.node[repeated], counts.count[repeated])
            limits.tree.append(counts.keys)
            limits.most.append(most.astype(np.int32))
        return limits

    def credits(self, predictions: WordIds, rows: Ints) -> Credits:
        """`rows` are the predictions' images, none of which may repeat."""
        found = find_ngrams(self.tree, self.base, predictions, rows[predictions.caption])
        for most, (positions, nodes) in zip(self.most, found, strict=True):
            yield positions, np.minimum(1.0, most[nodes] / np.bincount(nodes)[nodes])


class BleuCounter(PreparedMetric):
    """For a few sets of captions, it is quickest to count only the references' words that they
    share. A report scores hundreds of sets, so there all references are counted once."""

    def __init__(self, metric: Bleu, references: References) -> None:
        self._metric = metric
        self._references = references
        self._whole_sets = 0
        self._mask: Category | None = None  # What the limits hide.
        self._limits: Limits | None = None

    def under(self, mask: Category) -> PreparedMetric:
        texts, masked = self._references.texts, BleuCounter(self._metric, self._references)
        masked._mask = mask
        masked._limits = Limits.of(texts.words.masked(texts.members(mask)), self._references.image)
        return masked

    def statistics(self, predictions: Predictions) -> Floats:
        words = predictions.words
        references = predictions.references
        self._whole_sets += references is self._references
        if self._limits is None and self._whole_sets > _FEW_SETS:
            self._limits = Limits.of(self._references.texts.words, self._references.image)
        rows = references.rows_in(self._references)
        is_other_mask = predictions.reference_mask != self._mask
        if self._limits is None or is_other_mask or rows is None or (np.diff(rows) <= 0).any():
            return self._metric.statistics(predictions)
        credits = self._limits.credits(words, rows)
        return _rows(words, credits, references.texts.words.lengths, references.image)


def clipped_credits(predictions: WordIds, references: WordIds, image: Ints) -> Credits:
    useful = references.only(maybe_predicted(predictions, references, image))
    return Limits.of(useful, image).credits(predictions, np.arange(len(predictions.lengths)))


def bleu_counts(predictions: WordIds, references: WordIds, image: Ints) -> Floats:
    credits = clipped_credits(predictions, references, image)
    return _rows(predictions, credits, references.lengths, image)


def _rows(predictions: WordIds, credits: Credits, reference_lengths: Ints, image: Ints) -> Floats:
    """For each image: matches and n-grams by order, and the closest reference's length."""
    lengths = predictions.lengths
    matches = [
        np.rint(np.bincount(predictions.caption[positions], earned, len(lengths)))
        for positions, earned in credits
    ]
    totals = np.maximum(lengths[:, None] - np.arange(ORDERS), 0)
    # Distance and length in one integer, so that the minimum breaks a tie for the shorter.
    scale = int(reference_lengths.max()) + 1
    closest = np.full(len(lengths), np.iinfo(np.int64).max)
    distance = np.abs(reference_lengths - lengths[image])
    np.minimum.at(closest, image, distance * scale + reference_lengths)
    return np.column_stack([*matches, totals, closest % scale]).astype(np.float64)


class BleuScores(NamedTuple):
    precisions: Floats
    bleu: Floats
    brevity_penalty: Floats


def bleu_from_counts(counts: Floats, brevity_penalty: bool = True) -> BleuScores:
    """P-1..4 and BLEU-1..4 from counts in the last axis: a corpus's, an image's, a resample's."""
    precisions = (counts[..., _MATCHES] + _TINY) / (counts[..., _TOTALS] + _SMALL)
    means = np.cumprod(precisions, axis=-1) ** (1 / np.arange(1, ORDERS + 1))
    ratio = (counts[..., _TOTALS.start] + _TINY) / (counts[..., _REFERENCE_LENGTH] + _SMALL)
    penalty = np.exp(np.minimum(0.0, 1 - 1 / ratio)) if brevity_penalty else np.ones_like(ratio)
    return BleuScores(precisions, means * penalty[..., None], penalty)
