"""accord as a metric, with the words that explain each score."""

from __future__ import annotations

import collections
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from blindcap.results import Output
from blindcap.scoring.accord.blend import form_of, parts_of, precision_sums, recall_sums
from blindcap.scoring.accord.model import Findings, Model
from blindcap.scoring.contract import DirectMetric, MetricOptions, ratio
from blindcap.scoring.corpus import Corpus, Flags, Floats, Ints
from blindcap.scoring.inputs import Predictions, References, Texts
from blindcap.support.notices import warn
from blindcap.support.weights import load_weights, weights_file, weights_name
from blindcap.tagging.categories import Category

_MANY_UNKNOWN = 0.1
_SAYS_SOMETHING = 0.45  # The weight from which a word is worth listing.
_MATCHED = 0.5

# Scores, categories and examples all ask for a system's findings, which last as long as its texts.
_FINDINGS: WeakKeyDictionary[Texts, tuple[Model, References, Findings]] = WeakKeyDictionary()


@lru_cache(maxsize=2)
def _model(path: Path, name: str) -> Model:
    """Kept apart from the metric, so that a pickled `Scorer` does not carry it."""
    return Model(load_weights(path))


class Accord(DirectMetric):
    has_categories = True
    outputs = (
        Output("accord", "accord"),
        Output("accord_precision", "accord precision", role="score"),
        Output("accord_recall", "accord recall", role="score"),
    )

    def __init__(self, options: MetricOptions) -> None:
        super().__init__(options)
        self._path = weights_file("accord", options.accord_weights)
        self.signature = {"accord": weights_name(self._path)}

    @property
    def model(self) -> Model:
        return _model(self._path, self.signature["accord"])

    def findings(self, predictions: Predictions) -> Findings:
        texts, references, model = predictions.texts, predictions.references, self.model
        kept = _FINDINGS.get(texts)
        if kept and kept[0] is model and kept[1] is references:
            return kept[2]
        found = model.findings(
            texts.vocabulary, texts.words, references.texts.words, references.image
        )
        _FINDINGS[texts] = model, references, found
        return found

    def statistics(self, predictions: Predictions) -> Floats:
        """Each output as a sum and what it is divided by, which for a whole caption is 1."""
        found = self.findings(predictions)
        for side, known in (("predictions", found.known), ("references", found.reference_known)):
            if len(known) and (unknown := 1 - known.mean()) > _MANY_UNKNOWN:
                warn(
                    f"Many words are unknown to accord: about {5 * round(20 * unknown)}% of the "
                    f"{side}'. They match by spelling alone, so it misses their synonyms."
                )
        parts = parts_of(found, predictions.words, _image_of_words(predictions))
        blend = self.model.arrays["blend"].astype(np.float64)
        score = blend / blend.sum() @ np.array(parts) * form_of(found, predictions.words)
        one = np.ones_like(score)
        return np.column_stack([score, one, parts.precision, one, parts.recall, one])

    def scores(self, sums: Floats) -> Mapping[str, Floats]:
        return {
            output.name: ratio(sums[..., 2 * index], sums[..., 2 * index + 1])
            for index, output in enumerate(self.outputs)
        }

    def by_category(self, predictions: Predictions, category: Category) -> Floats:
        found, references = self.findings(predictions), predictions.references.texts
        precision = precision_sums(found, predictions.words, predictions.texts.members(category))
        recall = recall_sums(found, _image_of_words(predictions), references.members(category))
        return np.column_stack([*np.zeros_like(precision), *precision, *recall])

    def words(self, predictions: Predictions) -> Mapping[str, Sequence[list[str]]]:
        found, spelled = self.findings(predictions), predictions.texts.vocabulary.words()
        is_unsupported = (found.match < _MATCHED) | (found.doubt > _MATCHED)
        is_unsupported &= found.weight > _SAYS_SOMETHING
        is_missed = (found.covered < _MATCHED) & (found.reference_weight > _SAYS_SOMETHING)
        missed = _chosen_words(predictions.reference_words, is_missed, spelled)
        return {
            "unsupported": _chosen_words(predictions.words, is_unsupported, spelled),
            "missed": list(map(_agreed_on, predictions.references.grouped(missed))),
        }


def _image_of_words(predictions: Predictions) -> Ints:
    return predictions.references.image[predictions.reference_words.caption]


def _chosen_words(corpus: Corpus, chosen: Flags, spelled: Sequence[str]) -> list[list[str]]:
    """For each caption its chosen words, each once."""
    words: list[dict[str, None]] = [{} for _ in corpus.lengths]
    for caption, word in zip(
        corpus.caption[chosen].tolist(), corpus.words[chosen].tolist(), strict=True
    ):
        words[caption][spelled[word]] = None
    return list(map(list, words))


def _agreed_on(by_reference: list[list[str]]) -> list[str]:
    """Of three or more people, two must have said a word. The most often said come first."""
    counts = collections.Counter(word for words in by_reference for word in words)
    return [word for word, count in counts.most_common() if count > 1 or len(by_reference) < 3]
