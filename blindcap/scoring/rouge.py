"""ROUGE-L as coco-caption computes it: the best precision and the best recall, independently."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from blindcap.scoring.contract import DirectMetric, mean_rows
from blindcap.scoring.corpus import Floats, Ints, Vocabulary, WordIds
from blindcap.scoring.inputs import Predictions
from blindcap.scoring.ngrams import maybe_predicted, search
from blindcap.scoring.output import Output

_BETA = 1.2
_BITS = 64


class RougeL(DirectMetric):
    maskable = counts_overlap = True
    is_for_short_text = True
    outputs = (
        Output(
            "rouge_l",
            "ROUGE-L",
            meaning="ROUGE-L finds the longest sequence of words in common.",
            place_in_papers=3,
            use_for_one_image=1,
        ),
    )

    def statistics(self, predictions: Predictions) -> Floats:
        references = predictions.references
        scores = rouge_l(predictions.words, predictions.reference_words, references.image)
        # coco-caption's ROUGE-L keeps "1 1/2" as one word, where its BLEU and CIDEr-D see two.
        # `np.union1d` would import `numpy.ma`, which takes as long as the scoring.
        is_affected = np.zeros(len(scores), dtype=bool)
        is_affected[predictions.texts.with_unbroken_tokens] = True
        is_affected[references.image[references.texts.with_unbroken_tokens]] = True
        if len(rows := np.flatnonzero(is_affected)):
            few, vocabulary = predictions.take(rows), Vocabulary()
            words = vocabulary.encode(_unbroken(few.words, few.texts.tokens))
            reference_tokens = few.references.texts.tokens
            reference_words = vocabulary.encode(_unbroken(few.reference_words, reference_tokens))
            scores[rows] = rouge_l(words, reference_words, few.references.image)
        return mean_rows(scores)


def _unbroken(corpus: WordIds, tokens: Sequence[str]) -> list[str]:
    """The captions spelled in word ids, with those of one token joined into one word."""
    ids = map(str, corpus.words.tolist())
    return [re.sub(r"\S+", lambda _: next(ids), text).replace("\u00a0", "_") for text in tokens]


def common_subsequences(
    predictions: WordIds, references: WordIds, image_of_reference: Ints
) -> Ints:
    """For each reference, the length of its longest common subsequence with the prediction.

    This is the bit-vector recurrence V = (V + (V & M)) | (V & ~M), run for all references at once.
    V has a bit for each predicted word, and M marks those equal to the reference's next word.
    Longer predictions take one pass for every 64 words, handing the addition's carry on.
    """
    base = int(max(predictions.words.max(initial=0), references.words.max(initial=0))) + 1
    offset = predictions.lengths[predictions.caption] - predictions.remaining
    reference_keys = image_of_reference[references.caption] * base + references.words
    longest_first = np.argsort(-references.lengths, kind="stable")
    carry = np.zeros(len(references.words), dtype=bool)
    result = np.zeros(len(references.lengths), dtype=np.int64)
    for first in range(0, int(predictions.lengths.max(initial=0)), _BITS):
        inside = (offset >= first) & (offset < first + _BITS)
        keys, word = np.unique(
            predictions.caption[inside] * base + predictions.words[inside], return_inverse=True
        )
        bits = np.zeros(len(keys), dtype=np.uint64)
        np.add.at(bits, word, np.uint64(1) << (offset[inside] - first).astype(np.uint64))
        index, found = search(keys, reference_keys)
        equal = bits[index] * found
        rows = longest_first[predictions.lengths[image_of_reference[longest_first]] > first]
        lengths, row_starts = references.lengths[rows], references.starts[rows]
        state = np.full(len(rows), np.iinfo(np.uint64).max, dtype=np.uint64)
        for step, active in enumerate(np.searchsorted(-lengths, -np.arange(lengths.max()))):
            positions, before = row_starts[:active] + step, state[:active]
            hits = before & equal[positions]
            partial = before + hits
            total = partial + carry[positions]
            carry[positions] = (partial < before) | (total < partial)
            state[:active] = total | (before - hits)
        result[rows] += np.bitwise_count(~state)
    return result


def rouge_l(predictions: WordIds, references: WordIds, image_of_reference: Ints) -> Floats:
    """ROUGE-L of each prediction."""
    kept = np.flatnonzero(maybe_predicted(predictions, references, image_of_reference))
    lengths = np.bincount(references.caption[kept], minlength=len(references.lengths))
    useful = WordIds.of(references.words[kept], lengths)
    common = common_subsequences(predictions, useful, image_of_reference)
    precision, recall = np.zeros((2, len(predictions.lengths)))
    predicted = np.maximum(predictions.lengths, 1)[image_of_reference]
    np.maximum.at(precision, image_of_reference, common / predicted)
    np.maximum.at(recall, image_of_reference, common / np.maximum(references.lengths, 1))
    weighted = np.where(recall > 0, recall + _BETA**2 * precision, 1.0)
    result: Floats = (1 + _BETA**2) * precision * recall / weighted
    return result
