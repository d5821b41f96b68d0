"""From findings on words to an image's precision, recall and score."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from blindcap.scoring.accord.model import Findings, Model, sigmoid
from blindcap.scoring.contract import ratio
from blindcap.scoring.corpus import Flags, Floats, Ints, WordIds
from blindcap.scoring.ngrams import count_ngrams

# A caption that is surely no sentence keeps this share of its score.
_LEFT_WITHOUT_FORM = 0.35
# In logits. It is part of version 1's definition; later weights hold one that was calibrated.
_BENEFIT_OF_DOUBT = 3.0
_LOOSE_END = 0.25  # So it costs 16% of the score. Nebula's raters take about a tenth.
_SLIGHT = 0.3  # A conflict of a smaller chance costs nothing: true captions have many such.
_STRETCH = 20  # A fault spoils about so many words: all of a caption, or part of a description.
_REPEATED_ORDER = 3


class Parts(NamedTuple):
    """Each lies between 0 and 1. The score blends them by weights that sum to 1."""

    gist: Floats
    precision: Floats
    recall: Floats
    weakest_word: Floats  # One false word spoils a caption more than its share of the words.


def precision_sums(found: Findings, captions: WordIds, counted: Flags | bool = True) -> Floats:
    """For each image, the weighted support of the counted words, and their weight.

    Half of a word's support is its match. The other half is the checker's belief in it, which
    is what sets a true detail that nobody mentioned apart from a false one.
    """
    support, weight = (found.match + 1 - found.doubt) / 2, found.weight**2 * found.share * counted
    images = len(captions.lengths)
    return np.array([np.bincount(captions.caption, w, images) for w in (support * weight, weight)])


def recall_sums(found: Findings, image_of_word: Ints, counted: Flags | bool = True) -> Floats:
    """The same for the references' words, so what several people said weighs several times."""
    weight, images = found.reference_weight * counted, len(found.gist)
    return np.array(
        [np.bincount(image_of_word, w, images) for w in (found.covered * weight, weight)]
    )


def parts_of(found: Findings, captions: WordIds, image_of_word: Ints) -> Parts:
    most_doubt = 1.0 * (captions.lengths == 0)
    np.maximum.at(most_doubt, captions.caption, found.doubt)
    supported, predicted = precision_sums(found, captions)
    covered, referenced = recall_sums(found, image_of_word)
    precision, recall = ratio(supported, predicted, 0.0), ratio(covered, referenced, 0.0)
    return Parts(np.clip(found.gist, 0, 1), precision, recall, 1 - most_doubt)


def _stretches(captions: WordIds) -> tuple[Ints, Ints]:
    """Each caption is cut into equal stretches. For each word its stretch, and for each stretch
    its caption."""
    counts = np.maximum(1, np.rint(captions.lengths / _STRETCH).astype(np.int64))
    lengths = captions.lengths[captions.caption]
    within = (lengths - captions.remaining) * counts[captions.caption] // lengths
    first = np.cumsum(counts) - counts
    return first[captions.caption] + within, np.repeat(np.arange(len(counts)), counts)


def conflict_of(found: Findings, captions: WordIds) -> Floats:
    """The strongest conflict of each stretch, averaged over a caption's stretches."""
    stretch, caption = _stretches(captions)
    strongest = np.zeros(len(caption))
    np.maximum.at(strongest, stretch, (found.conflict - _SLIGHT) / (1 - _SLIGHT))
    return np.bincount(caption, strongest) / np.bincount(caption)


def disorder_of(
    found: Findings, captions: WordIds, benefit_of_doubt: float, loose_end: float = _LOOSE_END
) -> Floats:
    """The chance that a stretch is no sentence, averaged likewise. Its words' odds add up.

    It counts for less where the fault is a loose end: most of it lies in the last word.
    """
    stretch, caption = _stretches(captions)
    of_words = np.exp(np.minimum(found.disorder - benefit_of_doubt, 50))
    odds, of_last, suspects, words = (
        np.bincount(stretch, values, len(caption))
        for values in (of_words, of_words * (captions.remaining == 1), of_words > 1, None)
    )
    is_loose_end = (2 * of_last > odds) & (2 * suspects < words)
    disorder = odds / (1 + odds) * np.where(is_loose_end, loose_end, 1)
    return np.bincount(caption, disorder) / np.bincount(caption)


def score_of(model: Model, found: Findings, parts: Parts, captions: WordIds) -> Floats:
    """The blend, less what it loses for conflicts, for being no sentence, and for repeats."""
    blend = model.arrays["blend"].astype(np.float64)
    score = blend / blend.sum() @ np.array(parts) * _share_of_new_trigrams(captions)
    if model.version == 1:
        logits = np.bincount(captions.caption, found.disorder, len(score))
        disorder = sigmoid(logits / np.maximum(captions.lengths, 1) - _BENEFIT_OF_DOUBT)
    else:
        loose_end = model.arrays["loose_end"].item() if "loose_end" in model.arrays else _LOOSE_END
        disorder = disorder_of(found, captions, model.arrays["benefit_of_doubt"].item(), loose_end)
        score *= 1 - model.arrays["conflict_cost"].item() * conflict_of(found, captions)
    result: Floats = score * (1 - (1 - _LEFT_WITHOUT_FORM) * disorder)
    return result


def _share_of_new_trigrams(captions: WordIds) -> Floats:
    base, owner = int(captions.words.max(initial=0)) + 1, np.arange(len(captions.lengths))
    for _, counts in zip(
        range(_REPEATED_ORDER), count_ngrams(captions, captions.caption, base), strict=False
    ):
        owner = owner[counts.keys // base]  # A key starts with the node that it extends.
    distinct = np.bincount(owner, minlength=len(captions.lengths)).astype(np.float64)
    trigrams = captions.lengths.astype(np.float64) - (_REPEATED_ORDER - 1)
    return ratio(distinct, trigrams, 1.0)
