"""CIDEr-D as coco-caption computes it, with document frequencies from the prepared references.

Under a mask, an n-gram keeps its weight from the unmasked text; docs/method.md says why.
"""

from __future__ import annotations

import math

import numpy as np

from blindcap.scoring.contract import Metric, PreparedMetric, mean_rows
from blindcap.scoring.corpus import Corpus, Floats, Ints
from blindcap.scoring.inputs import Part, Predictions, References, Texts
from blindcap.scoring.ngrams import ORDERS, extend_ngrams, find_ngrams, run_starts
from blindcap.scoring.output import Output
from blindcap.support.notices import warn

_SIGMA = 6.0
_WORDS_AT_A_TIME = 60_000  # Their arrays stay in the processor's cache.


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
        self._texts, corpus = references.texts, references.texts.words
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
        self._last: tuple[Texts, Floats] = self._texts, self._weights

    def _weights_of(self, texts: Texts) -> Floats:
        if texts is self._texts:
            return self._weights
        if isinstance(texts, Part):
            return self._weights_of(texts.whole)[:, texts.positions]
        last_texts, weights = self._last  # Bounds ask for one system's weights 18 times.
        if texts is not last_texts:
            corpus = texts.words
            weights = (corpus.remaining > np.arange(ORDERS)[:, None]) * self._unseen_idf
            found = find_ngrams(self._tree, self._base, corpus, np.zeros_like(corpus.words))
            for order, (positions, nodes) in enumerate(found):
                weights[order, positions] = self._idf[order][nodes]
            self._last = texts, weights
        return weights

    def statistics(self, predictions: Predictions) -> Floats:
        references = predictions.references
        if not self._has_frequencies:
            return np.zeros((len(references.counts), 2))
        words, reference_words = predictions.words, predictions.reference_words
        weights = self._weights_of(predictions.texts), self._weights_of(references.texts)
        similarity = _in_blocks(words, reference_words, references.image, *weights)
        # coco-caption takes a caption's length from its bigrams.
        bigrams = np.maximum(words.lengths - 1, 0)[references.image]
        gap = bigrams - np.maximum(reference_words.lengths - 1, 0)
        similarity *= np.exp(-(gap**2) / (2 * _SIGMA**2))
        return mean_rows(
            np.bincount(references.image, similarity) / references.counts * 10 / ORDERS
        )


def _in_blocks(
    predictions: Corpus,
    references: Corpus,
    image: Ints,
    predicted_weights: Floats,
    reference_weights: Floats,
) -> Floats:
    """`_summed_cosines`, for some images after the other."""
    images = len(predictions.lengths)
    blocks = 1 + (len(predictions.words) + len(references.words)) // _WORDS_AT_A_TIME
    step = math.ceil(images / blocks)
    cosines = []
    for first in range(0, images, step):
        own = slice(first, first + step)
        theirs = slice(*np.searchsorted(image, [own.start, own.stop]))
        cosines.append(
            _summed_cosines(
                predictions.part(own),
                references.part(theirs),
                image[theirs] - first,
                predicted_weights[:, predictions.positions_of(own)],
                reference_weights[:, references.positions_of(theirs)],
            )
        )
    return np.concatenate(cosines)


def _summed_cosines(
    predictions: Corpus,
    references: Corpus,
    image: Ints,
    predicted_weights: Floats,
    reference_weights: Floats,
) -> Floats:
    """For each reference, its clipped tf-idf cosines with the prediction, summed over the orders.

    Both sides are counted together, image by image, with the predictions' captions first. An entry
    is one n-gram in one caption, and weighs the sum of its occurrences. An n-gram that is neither
    matched nor repeated adds only its square to a norm, as do all that extend it, so it is dropped.
    """
    images, both = len(predictions.lengths), predictions.followed_by(references)
    captions, base = len(both.lengths), int(both.words.max(initial=0)) + 1
    positions = np.arange(len(both.words))
    nodes = np.concatenate([predictions.caption, image[references.caption]])
    cosines = np.zeros(len(references.lengths))
    for order in range(ORDERS):
        weights = np.concatenate([predicted_weights[order], reference_weights[order]])
        keys, positions = extend_ngrams(both, order, positions, nodes, base)
        caption, is_new_node = both.caption[positions], run_starts(keys)
        is_new_entry, nodes = is_new_node | run_starts(caption), np.cumsum(is_new_node) - 1
        is_predicted = caption[is_new_node] < images
        is_alone_in_node = is_new_node & np.append(is_new_node[1:], True)
        is_repeated = ~(is_new_entry & np.append(is_new_entry[1:], True))
        kept = np.flatnonzero(is_repeated | (is_predicted[nodes] & ~is_alone_in_node))
        positions, nodes, caption = positions[kept], nodes[kept], caption[kept]

        own_weights, first = weights[positions], np.flatnonzero(is_new_entry[kept])
        entry_weights = np.add.reduceat(own_weights, first) if len(first) else own_weights
        entry_caption, entry_node = caption[first], nodes[first]
        squares = np.bincount(both.caption, weights * weights, captions).astype(np.float64)
        squares += np.bincount(entry_caption, entry_weights * entry_weights, captions)
        squares -= np.bincount(caption, own_weights * own_weights, captions)

        in_prediction = entry_caption < images
        predicted = np.zeros(len(is_predicted))
        predicted[entry_node[in_prediction]] = entry_weights[in_prediction]
        clipped = np.minimum(predicted[entry_node], entry_weights) * entry_weights
        dots = np.bincount(entry_caption, clipped, captions)[images:]
        norms = np.sqrt(squares[:images][image] * squares[images:])
        cosines += dots / np.where(norms > 0, norms, 1.0)
    return cosines
