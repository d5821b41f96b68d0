"""CIDEr-D as coco-caption computes it, with document frequencies from the prepared references.

Under a mask, an n-gram keeps its weight from the unmasked text; docs/method.md says why.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from copy import copy
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from blindcap.scoring.contract import Metric, PreparedMetric, mean_rows
from blindcap.scoring.corpus import Floats, Ints, WordIds, spans
from blindcap.scoring.inputs import Part, Predictions, References, Texts
from blindcap.scoring.ngrams import ORDERS, extend_ngrams, find_ngrams, run_starts, search
from blindcap.scoring.output import Output
from blindcap.support.notices import warn

if TYPE_CHECKING:
    from blindcap.text.tagging.categories import Category

_SIGMA = 6.0
_FEW_SETS = 3  # Up to so many sets of captions, the references' vectors are not worth their memory.


class CiderD(Metric):
    maskable = counts_overlap = depends_on_set = True
    is_for_short_text = True
    outputs = (
        Output(
            "cider_d",
            "CIDEr-D",
            meaning="CIDEr-D weighs shared words by how rare they are.",
            highest=10,
            place_in_papers=4,
            use_for_one_image=3,
        ),
    )

    def prepare(self, references: References) -> PreparedMetric:
        return CiderCounter(references)


class CiderCounter(PreparedMetric):
    def __init__(self, references: References) -> None:
        self._references, corpus = references, references.texts.words
        self._base = int(corpus.words.max(initial=0)) + 1
        self._unseen_idf = np.log(len(references.counts))
        self._tree, self._idf = [], []
        # For each order and word, the idf of the n-gram that starts there.
        self._weights = np.zeros((ORDERS, len(corpus.words)))
        image_of_word = references.image[corpus.caption]
        positions, nodes = np.arange(len(corpus.words)), np.zeros_like(corpus.words)
        for order in range(ORDERS):
            keys, positions = extend_ngrams(corpus, order, positions, nodes, self._base)
            is_new_ngram = run_starts(keys)
            nodes = np.cumsum(is_new_ngram) - 1
            images = np.bincount(nodes[is_new_ngram | run_starts(image_of_word[positions])])
            self._tree.append(keys[is_new_ngram])
            self._idf.append(self._unseen_idf - np.log(images))
            self._weights[order, positions] = self._idf[order][nodes]
        # If every n-gram is in every image, as with one image, all weights are 0.
        self._has_frequencies = bool((self._weights > 1e-12).any())
        if not self._has_frequencies:
            warn(
                "No CIDEr-D: the references of {images:image} give no document frequencies.",
                images=len(references.counts),
            )
        self._of_texts: WeakKeyDictionary[Texts, Floats] = WeakKeyDictionary()
        self._whole_sets = 0
        self._mask: Category | None = None  # What the kept vectors hide.
        self._vectors: list[Vectors] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_of_texts": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _of_texts=WeakKeyDictionary())

    def _with_vectors(self, mask: Category | None) -> CiderCounter:
        texts, kept = self._references.texts, copy(self)
        words = texts.words if mask is None else texts.words.masked(texts.members(mask))
        vectors = _vectors(words, self._references.image, self._weights)
        kept._mask, kept._vectors, kept._of_texts = mask, list(vectors), self._of_texts
        return kept

    def under(self, mask: Category) -> PreparedMetric:
        return self._with_vectors(mask)

    def _weights_of(self, texts: Texts) -> Floats:
        if texts is self._references.texts:
            return self._weights
        if isinstance(texts, Part):
            return self._weights_of(texts.whole)[:, texts.positions]
        if texts not in self._of_texts:  # Bounds ask for one system's weights 18 times.
            corpus = texts.words
            weights = (corpus.remaining > np.arange(ORDERS)[:, None]) * self._unseen_idf
            found = find_ngrams(self._tree, self._base, corpus, np.zeros_like(corpus.words))
            for order, (positions, nodes) in enumerate(found):
                weights[order, positions] = self._idf[order][nodes]
            self._of_texts[texts] = weights
        return self._of_texts[texts]

    def statistics(self, predictions: Predictions) -> Floats:
        references = predictions.references
        if not self._has_frequencies:
            return np.zeros((len(references.counts), 2))
        self._whole_sets += references is self._references
        if self._vectors is None and self._whole_sets > _FEW_SETS:
            self._vectors = self._with_vectors(None)._vectors

        vectors: Iterable[Vectors] | None = self._vectors
        whole, rows = self._references, references.rows_in(self._references)
        if vectors is None or rows is None or predictions.reference_mask != self._mask:
            whole, rows = references, np.arange(len(references.counts))
            weights = self._weights_of(references.texts)
            vectors = _vectors(predictions.reference_words, references.image, weights)
        words = predictions.words
        own = _vectors(words, np.arange(len(rows)), self._weights_of(predictions.texts))
        similarity = _summed_cosines(own, vectors, whole, rows)

        # coco-caption takes a caption's length from its bigrams.
        lengths = whole.texts.words.lengths[spans(whole.first[rows], references.counts)]
        gap = np.maximum(words.lengths - 1, 0)[references.image] - np.maximum(lengths - 1, 0)
        similarity *= np.exp(-(gap**2) / (2 * _SIGMA**2))
        return mean_rows(
            np.bincount(references.image, similarity) / references.counts * 10 / ORDERS
        )


class Vectors(NamedTuple):
    """Some captions' tf-idf vectors of one order. A node is one n-gram under one image, and an
    entry is that n-gram in one caption, which weighs the sum of its occurrences."""

    base: int
    keys: Ints  # Of the nodes, as in ngrams.py.
    first: NDArray[np.int32]  # For each node its first entry, and then the number of entries.
    caption: NDArray[np.int32]  # For each entry, as is `weight`.
    weight: Floats
    norm: Floats  # For each caption.


def _vectors(corpus: WordIds, image: Ints, weights: Floats) -> Iterator[Vectors]:
    """For each order. `image` is that of each caption."""
    base = int(corpus.words.max(initial=0)) + 1
    positions, nodes = np.arange(len(corpus.words)), image[corpus.caption]
    for order in range(ORDERS):
        keys, positions = extend_ngrams(corpus, order, positions, nodes, base)
        caption, is_new_node = corpus.caption[positions], run_starts(keys)
        nodes = np.cumsum(is_new_node) - 1
        entries = np.flatnonzero(is_new_node | run_starts(caption))
        own = weights[order, positions]
        weight = np.add.reduceat(own, entries) if len(entries) else own
        caption, first = caption[entries], np.flatnonzero(np.append(is_new_node[entries], True))
        norm = np.sqrt(np.bincount(caption, weight * weight, len(corpus.lengths)))
        yield Vectors(
            base, keys[is_new_node], first.astype(np.int32), caption.astype(np.int32), weight, norm
        )


def _summed_cosines(
    predicted: Iterable[Vectors], referenced: Iterable[Vectors], whole: References, rows: Ints
) -> Floats:
    """For each reference of these `rows` of the whole, its clipped cosines with that row's
    prediction, summed over the orders."""
    counts = whole.counts[rows]
    chosen, image = spans(whole.first[rows], counts), np.repeat(np.arange(len(rows)), counts)
    shift = np.cumsum(counts) - counts - whole.first[rows]  # From the whole's numbers to these.
    cosines = np.zeros(len(chosen))
    partner = rows  # For each of the predictions' nodes, the same one among the references'.
    for own, theirs in zip(predicted, referenced, strict=True):
        parent, word = np.divmod(own.keys, own.base)
        above = partner[parent]
        partner, is_found = search(theirs.keys, above * theirs.base + word)
        partner = np.where(is_found & (above >= 0) & (word < theirs.base), partner, -1)
        shared = np.flatnonzero(partner >= 0)  # Each of the predictions' nodes has one entry.
        starts = theirs.first[partner[shared]].astype(np.int64)
        sizes = theirs.first[partner[shared] + 1] - starts
        entries, mine = spans(starts, sizes), np.repeat(shared, sizes)
        clipped = np.minimum(own.weight[mine], theirs.weight[entries]) * theirs.weight[entries]
        dots = np.bincount(theirs.caption[entries] + shift[own.caption[mine]], clipped, len(chosen))
        norms = own.norm[image] * theirs.norm[chosen]
        cosines += dots / np.where(norms > 0, norms, 1.0)
    return cosines
