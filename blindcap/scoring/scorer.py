"""One set of references, counted once, and any number of systems scored against it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from blindcap.scoring.bleu import ClippingTable, length_counts
from blindcap.scoring.cider import CiderTable
from blindcap.scoring.corpus import Corpus, Floats, Vocabulary
from blindcap.scoring.rouge import rouge_l

_SPREAD = 40_503  # Odd, so that images start all over the hash set.


@dataclass(frozen=True)
class ImageScores:
    """What each image adds to a system's scores."""

    counts: Floats
    cider_d: Floats | None  # None without document frequencies.
    rouge_l: Floats


class Scorer:
    """Takes tokenized captions: a list of references for each image, and one prediction."""

    def __init__(self, references: Sequence[Sequence[str]]) -> None:
        self.vocabulary = Vocabulary()
        self._texts = list(chain.from_iterable(references))
        self.references = self.vocabulary.encode(self._texts)
        self.image_of_reference = np.repeat(np.arange(len(references)), list(map(len, references)))

    def clipping_table(self, references: Corpus, systems: Sequence[Corpus]) -> ClippingTable:
        """A table that serves these systems only. Most reference words are in no prediction for
        their image, and leaving them out saves most of the counting."""
        # A hash set without a check for collisions: they only keep a word that could have gone.
        predicted = np.zeros(1 << (8 * len(systems[0].words)).bit_length(), dtype=bool)
        for system in systems:
            predicted[(system.caption * _SPREAD + system.words) & (len(predicted) - 1)] = True
        slots = (self.image_of_reference * _SPREAD)[references.caption] + references.words
        useful = references.only(predicted[slots & (len(predicted) - 1)])
        return ClippingTable(useful, self.image_of_reference, len(self.vocabulary))

    @cached_property
    def clipping(self) -> ClippingTable:
        """The table that serves any system."""
        return ClippingTable(self.references, self.image_of_reference, len(self.vocabulary))

    @cached_property
    def _cider(self) -> CiderTable:
        return CiderTable(self.references, self.image_of_reference, len(self.vocabulary))

    def bleu_counts(self, predictions: Corpus, clipping: ClippingTable | None = None) -> Floats:
        matches = (clipping or self.clipping).matches(predictions)
        lengths = length_counts(predictions, self.references, self.image_of_reference)
        return np.hstack([matches, lengths])

    def cider_d(self, predictions: Corpus) -> Floats | None:
        return self._cider.scores(predictions) if self._cider.has_frequencies else None

    def rouge_l(self, texts: Sequence[str], predictions: Corpus) -> Floats:
        references = self.references
        # coco-caption's ROUGE-L keeps "1 1/2" as one word, where its BLEU and CIDEr-D see two.
        if "\u00a0" in "".join(chain(texts, self._texts)):
            predictions, references = (
                self.vocabulary.encode([text.replace("\u00a0", "\0") for text in side])
                for side in (texts, self._texts)
            )
        return rouge_l(predictions, references, self.image_of_reference)

    def score(self, texts: Sequence[str]) -> ImageScores:
        predictions = self.vocabulary.encode(texts)
        return ImageScores(
            self.bleu_counts(predictions),
            self.cider_d(predictions),
            self.rouge_l(texts, predictions),
        )
