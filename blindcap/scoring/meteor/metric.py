"""From alignments to statistics and the score."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np

from blindcap.scoring.contract import DirectMetric, ratio
from blindcap.scoring.corpus import Floats, Ints, Vocabulary, WordIds
from blindcap.scoring.flags import BUILT_IN_FLAGS
from blindcap.scoring.inputs import Predictions
from blindcap.scoring.meteor.alignment import align
from blindcap.scoring.meteor.candidates import Matcher
from blindcap.scoring.meteor.language import English, find_data
from blindcap.scoring.meteor.paraphrases import Paraphrases, load_paraphrases
from blindcap.scoring.output import Output

_KIND_WEIGHTS = np.array([1.0, 0.6, 0.8, 0.6])  # Equal, stem, synonym, paraphrase.
_CONTENT, _FUNCTION = 0.75, 0.25
_RECALL_SHARE, _LARGEST_PENALTY, _PENALTY_POWER = 0.85, 0.6, 0.2
_BATCH_CELLS = 200_000  # Pairs of words at a time.


@lru_cache(maxsize=1)
def _resources(jar: Path, table: Path) -> tuple[English, Paraphrases]:
    """Kept apart from the metric, so that a pickled `Scorer` does not carry them."""
    return English(jar), load_paraphrases(table)


class Meteor(DirectMetric):
    is_english_only = True
    counts_overlap = True
    outputs = (
        Output(
            "meteor",
            "METEOR",
            meaning="METEOR also matches stems, synonyms and paraphrases.",
            place_in_papers=2,
            use_for_one_image=2,
        ),
    )
    signature = {"meteor": "1.5"}
    is_for_short_text = True
    flags = BUILT_IN_FLAGS["meteor"]

    def __init__(self, data: str | os.PathLike[str] | None = None) -> None:
        self._files = find_data(os.fspath(data) if data else None)

    def scores(self, sums: Floats) -> Mapping[str, Floats]:
        return {"meteor": _score(sums)}

    def statistics(self, predictions: Predictions) -> Floats:
        """For each image the row of its best reference, the first on a tie."""
        english, table = _resources(*self._files)
        references, vocabulary = predictions.references, Vocabulary()
        predicted, referenced = (
            vocabulary.encode(list(map(english.normalized, texts.tokens)))
            for texts in (predictions.texts, references.texts)
        )
        words = vocabulary.words()
        matcher = Matcher(words, predicted, referenced, references.image, english, table)
        weights = np.where([word in english.function_words for word in words], _FUNCTION, _CONTENT)
        rows = _rows(matcher, predicted, referenced, references.image, weights)
        return rows[np.lexsort((-_score(rows), references.image))[references.first]]


def _score(statistics: Floats) -> Floats:
    predicted, referenced, in_prediction, in_reference, matched, chunks = np.moveaxis(
        statistics, -1, 0
    )
    precision, recall = ratio(in_prediction, predicted, 0.0), ratio(in_reference, referenced, 0.0)
    mean = ratio(precision * recall, _RECALL_SHARE * precision + (1 - _RECALL_SHARE) * recall, 0.0)
    fragmentation = np.maximum(ratio(chunks, matched, 0.0), 0)
    result: Floats = mean * (1 - _LARGEST_PENALTY * fragmentation**_PENALTY_POWER)
    return result


def _batches(predictions: WordIds, references: WordIds, image: Ints) -> Iterator[tuple[int, int]]:
    """Ranges of the references' words that end with a reference."""
    cells = references.lengths * (predictions.lengths[image] + 1)
    batch = np.cumsum(cells) // _BATCH_CELLS
    is_apart = (np.diff(batch) > 0) | (cells[:-1] > _BATCH_CELLS)
    edges = [0, *references.starts[np.flatnonzero(is_apart) + 1], len(references.words)]
    return zip(edges, edges[1:], strict=False)


def _rows(
    matcher: Matcher, predictions: WordIds, references: WordIds, image: Ints, weights: Floats
) -> Floats:
    """For each reference: both sides' weighted lengths and matches, matched words, and chunks."""
    size = len(image)
    predicted_sums, reference_sums = (
        np.append(0, np.cumsum(weights[corpus.words])) for corpus in (predictions, references)
    )

    def weight(sums: Floats, starts: Ints, lengths: Ints) -> Floats:
        return sums[starts + lengths] - sums[starts]

    in_prediction, in_reference, matched, chunks = np.zeros((4, size))
    for start, end in _batches(predictions, references, image):
        found = matcher.candidates(start, end)
        if len(found.kind):
            chosen, batch_chunks = align(found, predictions, references)
            found, chunks = found.take(chosen), chunks + batch_chunks
            owner, kind = references.caption[found.reference_start], _KIND_WEIGHTS[found.kind]
            predicted = weight(predicted_sums, found.predicted_start, found.predicted_length)
            referenced = weight(reference_sums, found.reference_start, found.reference_length)
            in_prediction += np.bincount(owner, kind * predicted, size)
            in_reference += np.bincount(owner, kind * referenced, size)
            matched += np.bincount(owner, found.predicted_length + found.reference_length, size)
    is_whole = (matched == predictions.lengths[image] + references.lengths) & (chunks == 1)
    return np.column_stack(
        [
            weight(predicted_sums, predictions.starts, predictions.lengths)[image],
            weight(reference_sums, references.starts, references.lengths),
            in_prediction,
            in_reference,
            matched / 2,
            np.where(is_whole, 0, chunks),
        ]
    )
