"""From findings on words to an image's precision, recall and score."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from blindcap.scoring.accord.model import Findings, sigmoid
from blindcap.scoring.contract import ratio
from blindcap.scoring.corpus import Corpus, Flags, Floats, Ints
from blindcap.scoring.ngrams import count_ngrams

# A caption that is surely no sentence keeps this share of its score.
_LEFT_WITHOUT_FORM = 0.35
_BENEFIT_OF_DOUBT = 3.0  # In logits: terse captions are sentences too.
_REPEATED_ORDER = 3


class Parts(NamedTuple):
    """Each lies between 0 and 1. The score blends them by weights that sum to 1."""

    gist: Floats
    precision: Floats
    recall: Floats
    weakest_word: Floats  # One false word spoils a caption more than its share of the words.


def precision_sums(found: Findings, captions: Corpus, counted: Flags | bool = True) -> Floats:
    """For each image, the weighted support of the counted words, and their weight.

    Half of a word's support is its match. The other half is the checker's belief in it, which
    is what sets a true detail that nobody mentioned apart from a false one.
    """
    support, weight = (found.match + 1 - found.doubt) / 2, found.weight**2 * counted
    images = len(captions.lengths)
    return np.array([np.bincount(captions.caption, w, images) for w in (support * weight, weight)])


def recall_sums(found: Findings, image_of_word: Ints, counted: Flags | bool = True) -> Floats:
    """The same for the references' words, so what several people said weighs several times."""
    weight, images = found.reference_weight * counted, len(found.gist)
    return np.array(
        [np.bincount(image_of_word, w, images) for w in (found.covered * weight, weight)]
    )


def parts_of(found: Findings, captions: Corpus, image_of_word: Ints) -> Parts:
    most_doubt = 1.0 * (captions.lengths == 0)
    np.maximum.at(most_doubt, captions.caption, found.doubt)
    supported, predicted = precision_sums(found, captions)
    covered, referenced = recall_sums(found, image_of_word)
    precision, recall = ratio(supported, predicted, 0.0), ratio(covered, referenced, 0.0)
    return Parts(np.clip(found.gist, 0, 1), precision, recall, 1 - most_doubt)


def form_of(found: Findings, captions: Corpus) -> Floats:
    """1 for a sentence that does not repeat itself, and less for anything else."""
    disorder = sigmoid(found.disorder - _BENEFIT_OF_DOUBT)
    return (1 - (1 - _LEFT_WITHOUT_FORM) * disorder) * _share_of_new_trigrams(captions)


def _share_of_new_trigrams(captions: Corpus) -> Floats:
    base, owner = int(captions.words.max(initial=0)) + 1, np.arange(len(captions.lengths))
    for _, counts in zip(
        range(_REPEATED_ORDER), count_ngrams(captions, captions.caption, base), strict=False
    ):
        owner = owner[counts.keys // base]  # A key starts with the node that it extends.
    distinct = np.bincount(owner, minlength=len(captions.lengths)).astype(np.float64)
    trigrams = captions.lengths.astype(np.float64) - (_REPEATED_ORDER - 1)
    return ratio(distinct, trigrams, 1.0)
