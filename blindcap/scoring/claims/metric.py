"""claims as a metric, with the marked facts that explain each score."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from statistics import fmean, harmonic_mean
from typing import TYPE_CHECKING, Any

import numpy as np

from blindcap.scoring.accord.metric import Accord
from blindcap.scoring.claims import verdicts
from blindcap.scoring.claims.checking import CheckedImage, check_images
from blindcap.scoring.contract import DirectMetric, ratio
from blindcap.scoring.corpus import Floats
from blindcap.scoring.flags import BUILT_IN_FLAGS
from blindcap.scoring.inputs import Predictions
from blindcap.scoring.marked_facts import MarkedFact, as_marks, as_words, precision_without_facts
from blindcap.scoring.marks import Kind, Marks
from blindcap.scoring.output import Output
from blindcap.support.errors import require
from blindcap.support.files import display_name
from blindcap.text.facts.parsing import VERSION as FACTS_VERSION

if TYPE_CHECKING:
    from blindcap.scoring.claims.entailment import EntailmentModel

DEFAULT_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
_VERSION = 2  # Of the rules and constants in this folder, and of the table of chances.
_BY_KIND = "claims, by the kind of fact"

_KINDS = (
    Kind(verdicts.SUPPORTED, "prediction", "a fact that a model finds in the references", "good"),
    Kind(
        verdicts.CONTRADICTED,
        "prediction",
        "a fact that a model finds the references to contradict (with the default model, people "
        "agreed with 3 in 4 such marks in a small test)",
    ),
    Kind(verdicts.UNVERIFIABLE, "prediction", "a fact that the references leave open", "neutral"),
    Kind(verdicts.COVERED, "reference", "a fact that the chosen system covers", "good"),
    Kind(verdicts.LEFT_OUT, "reference", "a fact that the chosen system leaves out"),
)


class Claims(DirectMetric):
    """Checks each fact of a description against the references, and theirs against it."""

    is_costly = True
    is_for_long_text = checks_facts = True
    is_english_only = True
    flags = BUILT_IN_FLAGS["claims"]
    outputs = (
        Output(
            "claims",
            "claims",
            meaning="The score called claims checks each fact of a description against the "
            "references, and each of theirs against the description.",
            use_for_one_image=5,
        ),
        Output("claims_precision", "claims precision", role="score"),
        Output("claims_recall", "claims recall", role="score"),
        Output("claims_contradicted", "claims contradicted", higher_is_better=False, role="score"),
        *(
            Output(f"claims_{group}", f"claims, {group}", role="detail", family=_BY_KIND)
            for group in verdicts.GROUPS
        ),
    )

    def __init__(
        self, model: str | os.PathLike[str] | None = None, device: str | None = None
    ) -> None:
        require("claims", "torch", "transformers")
        self._name = os.fspath(model or DEFAULT_MODEL)
        self._device = device
        self._accord = Accord()

    def __reduce__(self) -> tuple[Any, ...]:
        return Claims, (self._name, self._device)

    @cached_property
    def model(self) -> EntailmentModel:
        from blindcap.scoring.claims.entailment import EntailmentModel

        return EntailmentModel(self._name, self._device)

    @cached_property
    def signature(self) -> Mapping[str, str]:  # type: ignore[override]
        return {
            "claims": f"{_VERSION}/facts-{FACTS_VERSION}/{self._accord.signature['accord']}",
            "claims_model": f"{display_name(self._name)}+{self.model.checksum[:8]}",
        }

    def _checked(self, predictions: Predictions) -> list[CheckedImage]:
        references = predictions.references.grouped(predictions.references.texts.text)
        lexicon = self._accord.model.lexicon
        return check_images(predictions.texts.text, references, self.model, lexicon)

    def statistics(self, predictions: Predictions) -> Floats:
        """Each output as a sum and what it is divided by."""
        rows = list(map(_row, self._checked(predictions), predictions.texts.text))
        return np.array(rows, dtype=np.float64).reshape(-1, 2 * len(self.outputs))

    def scores(self, sums: Floats) -> Mapping[str, Floats]:
        return {
            output.name: ratio(
                sums[..., 2 * index],
                sums[..., 2 * index + 1],
                np.nan if output.role == "detail" else 0.0,
            )
            for index, output in enumerate(self.outputs)
        }

    def _marked(self, predictions: Predictions) -> list[MarkedFact]:
        marked = []
        first_reference = predictions.references.first.tolist()
        for row, image in enumerate(self._checked(predictions)):
            for one in image.description:
                label = verdicts.label_in_description(one)
                marked.append(MarkedFact(label, row, row, one.fact, one.evidence))
            for one, number in zip(image.references, image.stated_by, strict=True):
                label, caption = verdicts.label_in_reference(one), first_reference[row] + number
                marked.append(MarkedFact(label, row, caption, one.fact, one.evidence))
        return marked

    def marks(self, predictions: Predictions) -> Sequence[Marks]:
        return as_marks(self._marked(predictions), _KINDS)

    def words(self, predictions: Predictions) -> Mapping[str, Sequence[list[Any] | None]]:
        return as_words(self._marked(predictions), _KINDS, len(predictions.image_ids))


def _row(image: CheckedImage, caption: str) -> list[tuple[float, float]]:
    by_group = [verdicts.beyond_chance(image, kinds) for kinds in verdicts.GROUPS.values()]
    present = [score for score in by_group if score is not None]
    supports = list(map(verdicts.support, image.description))
    labels = list(map(verdicts.label_in_description, image.description))
    return [
        (fmean(present or [0]), 1),
        (harmonic_mean(supports) if supports else precision_without_facts(caption), 1),
        (fmean(list(map(verdicts.credit, image.references)) or [0]), 1),
        (labels.count(verdicts.CONTRADICTED), len(labels)),
        *((score or 0, score is not None) for score in by_group),
    ]
