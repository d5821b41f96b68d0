"""accord as a metric, with the words that explain each score."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from blindcap.scoring.accord.blend import parts_of, precision_sums, recall_sums, score_of
from blindcap.scoring.accord.model import Findings, Model
from blindcap.scoring.accord.stock_words import without_stock_words
from blindcap.scoring.contract import Metric, PreparedMetric, ratio
from blindcap.scoring.corpus import Flags, Floats, Ints
from blindcap.scoring.flags import BUILT_IN_FLAGS
from blindcap.scoring.inputs import Predictions, References, Texts
from blindcap.scoring.marks import Kind, Marks
from blindcap.scoring.output import Output
from blindcap.support.notices import warn
from blindcap.support.weights import load_weights, weights_file, weights_name, weights_version
from blindcap.text.tagging.categories import Category

_MANY_UNKNOWN = 0.1
_SAYS_SOMETHING = 0.45  # The weight from which a word is worth marking.
_MATCHED = 0.5
# Of the kinds of edit that `probe` makes.
_TRAINED_AGAINST = "object colour count action place roles shuffle repeat invented_clause"
_TRAINED_AGAINST_SINCE_2 = "negation dangling_end harmless"

_UNSUPPORTED = Kind("unsupported", "prediction", "a word that it finds no support for")
_MISSED = Kind("missed", "reference", "what the chosen system missed")


@lru_cache(maxsize=2)
def _model(path: Path, name: str) -> Model:
    """Kept apart from the metric, so that a pickled `Scorer` does not carry it."""
    return Model(load_weights(path))


class Accord(Metric):
    has_categories = is_english_only = True
    outputs = (
        Output(
            "accord",
            "accord",
            meaning="accord is a learned score that also sees synonyms, word order and false "
            "details.",
            use_for_one_image=4,
        ),
        Output("accord_precision", "accord precision", role="score"),
        Output("accord_recall", "accord recall", role="score"),
    )
    is_for_short_text = True
    flags = BUILT_IN_FLAGS["accord"]

    def __init__(self, weights: str | os.PathLike[str] | None = None) -> None:
        self._path = weights_file("accord", os.fspath(weights) if weights else None)
        self.signature = {"accord": weights_name(self._path)}
        later = _TRAINED_AGAINST_SINCE_2 if weights_version(self._path) > 1 else ""
        self.trained_against = f"{_TRAINED_AGAINST} {later}".split()

    @property
    def model(self) -> Model:
        return _model(self._path, self.signature["accord"])

    def prepare(self, references: References) -> PreparedMetric:
        return PreparedAccord(self)

    def scores(self, sums: Floats) -> Mapping[str, Floats]:
        return {
            output.name: ratio(sums[..., 2 * index], sums[..., 2 * index + 1])
            for index, output in enumerate(self.outputs)
        }


class PreparedAccord(PreparedMetric):
    def __init__(self, metric: Accord) -> None:
        self._metric = metric
        # Scores, categories and marks all ask for the findings, which last as long as their texts.
        self._found: WeakKeyDictionary[Texts, tuple[References, Findings]] = WeakKeyDictionary()

    def __reduce__(self) -> tuple[Any, ...]:
        return PreparedAccord, (self._metric,)

    def _new_findings(self, predictions: Predictions) -> Findings:
        found = self._metric.model.findings(predictions)
        self._found[predictions.texts] = predictions.references, found.compact()
        return found

    def _findings(self, predictions: Predictions) -> Findings:
        """In single precision, which is enough for marks and for a category's part."""
        references, _ = self._found.get(predictions.texts, (None, None))
        if references is not predictions.references:
            self._new_findings(predictions)
        return self._found[predictions.texts][1]

    def statistics(self, predictions: Predictions) -> Floats:
        """Each output as a sum and what it is divided by, which for a whole caption is 1."""
        found = self._new_findings(predictions)
        for side, known in (("predictions", found.known), ("references", found.reference_known)):
            if len(known) and (unknown := 1 - known.mean()) > _MANY_UNKNOWN:
                warn(
                    "Many words are unknown to accord: about {percent}% of the {side}'. They "
                    "match by spelling alone, so it misses their synonyms. `blindcap adapt` "
                    "teaches it your domain's words.",
                    percent=5 * round(20 * unknown),
                    side=side,
                )
        parts = parts_of(found, predictions.words, _image_of_words(predictions))
        score = score_of(self._metric.model, found, parts, predictions.words)
        if self._metric.model.version > 2:
            score = self._without_gain_from_stock_words(predictions, score)
        one = np.ones_like(score)
        return np.column_stack([score, one, parts.precision, one, parts.recall, one])

    def _without_gain_from_stock_words(self, predictions: Predictions, score: Floats) -> Floats:
        """A caption that has some scores no more than it would without them."""
        tokens, model = predictions.texts.tokens, self._metric.model
        plain = list(map(without_stock_words, tokens))
        rows = np.flatnonzero(list(map(str.__ne__, tokens, plain)))
        if len(rows):
            bare = predictions.references.take(rows).predicted([plain[row] for row in rows], True)
            found = model.findings(bare)
            parts = parts_of(found, bare.words, _image_of_words(bare))
            score[rows] = np.minimum(score[rows], score_of(model, found, parts, bare.words))
        return score

    def by_category(self, predictions: Predictions, category: Category) -> Floats:
        found, references = self._findings(predictions), predictions.references.texts
        precision = precision_sums(found, predictions.words, predictions.texts.members(category))
        recall = recall_sums(found, _image_of_words(predictions), references.members(category))
        return np.column_stack([*np.zeros_like(precision), *precision, *recall])

    def marks(self, predictions: Predictions) -> Sequence[Marks]:
        found = self._findings(predictions)
        is_unsupported = (found.match < _MATCHED) | (found.doubt > _MATCHED)
        is_unsupported &= found.weight > _SAYS_SOMETHING
        is_unsupported |= found.conflict > _MATCHED
        is_missed = (found.covered < _MATCHED) & (found.reference_weight > _SAYS_SOMETHING)
        return [
            _UNSUPPORTED.where(predictions.words, is_unsupported),
            _MISSED.where(predictions.reference_words, _agreed_on(predictions, is_missed)),
        ]


def _image_of_words(predictions: Predictions) -> Ints:
    return predictions.references.image[predictions.reference_words.caption]


def _agreed_on(predictions: Predictions, is_missed: Flags) -> Flags:
    """Of three or more people, two must have said a word."""
    words, references = predictions.reference_words, predictions.references
    positions, size = np.flatnonzero(is_missed), len(predictions.texts.vocabulary)
    once_each = np.unique(words.caption[positions] * size + words.words[positions])
    keys, people = np.unique(
        references.image[once_each // size] * size + once_each % size, return_counts=True
    )
    image = references.image[words.caption[positions]]
    said_by = people[np.searchsorted(keys, image * size + words.words[positions])]
    agreed = np.zeros_like(is_missed)
    agreed[positions] = (said_by > 1) | (references.counts[image] < 3)
    return agreed
