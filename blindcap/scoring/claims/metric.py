"""claims as a metric, with the marked statements that explain each score."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from blindcap.scoring.accord.metric import Accord
from blindcap.scoring.claims import verdicts
from blindcap.scoring.claims.checking import CheckedImage, check_images
from blindcap.scoring.claims.statements import Statement
from blindcap.scoring.claims.verdicts import Verdict
from blindcap.scoring.contract import DirectMetric, ratio
from blindcap.scoring.corpus import Floats
from blindcap.scoring.flags import BUILT_IN_FLAGS
from blindcap.scoring.inputs import Predictions
from blindcap.scoring.marks import Kind, Marks
from blindcap.scoring.output import Output
from blindcap.support.errors import require
from blindcap.support.files import display_name

if TYPE_CHECKING:
    from blindcap.scoring.claims.entailment import EntailmentModel

DEFAULT_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
_VERSION = 1  # Of the rules and constants in this folder.

_KINDS = (
    Kind(verdicts.SUPPORTED, "prediction", "a statement that the references support", "good"),
    Kind(verdicts.CONTRADICTED, "prediction", "a statement that the references contradict"),
    Kind(verdicts.UNVERIFIABLE, "prediction", "an unverifiable statement", "neutral"),
    Kind(verdicts.COVERED, "reference", "a statement that the chosen system covers", "good"),
    Kind(verdicts.LEFT_OUT, "reference", "a statement that the chosen system leaves out"),
)


class Claims(DirectMetric):
    """Checks each statement of a description against the references, and theirs against it."""

    is_costly = True
    is_for_long_text = True
    is_english_only = True
    # It uses accord's checker, which learned from these edits.
    trained_against = "object colour count action place roles negation shuffle dangling_end".split()
    flags = BUILT_IN_FLAGS["claims"]
    outputs = (
        Output(
            "claims",
            "claims",
            meaning="The score called claims checks each statement of a description against the "
            "references, and each of theirs against the description.",
            use_for_one_image=5,
        ),
        Output("claims_precision", "claims precision", role="score"),
        Output("claims_recall", "claims recall", role="score"),
        Output("claims_contradicted", "claims contradicted", higher_is_better=False, role="score"),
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
            "claims": f"{_VERSION}/{self._accord.signature['accord']}",
            "claims_model": f"{display_name(self._name)}+{self.model.checksum[:8]}",
        }

    def _checked(self, predictions: Predictions) -> Iterator[CheckedImage]:
        references = predictions.references.grouped(predictions.references.texts.text)
        return check_images(predictions.texts.text, references, self.model, self._accord.model)

    def statistics(self, predictions: Predictions) -> Floats:
        return np.array([_row(image) for image in self._checked(predictions)]).reshape(-1, 6)

    def scores(self, sums: Floats) -> Mapping[str, Floats]:
        both, precision, recall, images, contradicted, statements = np.moveaxis(sums, -1, 0)
        return {
            "claims": ratio(both, images),
            "claims_precision": ratio(precision, images),
            "claims_recall": ratio(recall, images),
            "claims_contradicted": ratio(contradicted, statements, 0.0),
        }

    def _judged(self, predictions: Predictions) -> Iterator[tuple[int, int, Statement, Verdict]]:
        """Each statement after the row of its image, and the number of its caption on its side."""
        first_reference = predictions.references.first.tolist()
        for row, image in enumerate(self._checked(predictions)):
            for _, statement, verdict in image.description.judged():
                yield row, row, statement, verdict or Verdict(verdicts.UNVERIFIABLE)
            for number, statement, verdict in image.references.judged():
                if verdict:  # What says nothing cannot be left out.
                    yield row, first_reference[row] + number, statement, verdict

    def marks(self, predictions: Predictions) -> Sequence[Marks]:
        spans: dict[str, list[tuple[int, int, int]]] = {kind.name: [] for kind in _KINDS}
        notes: dict[str, list[str]] = {kind.name: [] for kind in _KINDS}
        for _, caption, statement, verdict in self._judged(predictions):
            if statement.end > statement.start:
                spans[verdict.label].append((caption, statement.start, statement.end))
                notes[verdict.label].append(verdict.evidence)
        return [kind.at(spans[kind.name])._replace(notes=notes[kind.name]) for kind in _KINDS]

    def words(self, predictions: Predictions) -> Mapping[str, Sequence[list[Any] | None]]:
        """By label, each image's statements as typed, beside the evidence that decided them."""
        by_label: dict[str, list[list[dict[str, str]]]] = {
            kind.name: [[] for _ in predictions.image_ids] for kind in _KINDS
        }
        for row, _, statement, verdict in self._judged(predictions):
            entry = {"statement": statement.text, "evidence": verdict.evidence}
            by_label[verdict.label][row].append(entry)
        return by_label


def _row(image: CheckedImage) -> list[float]:
    description, references = image
    precision = description.mean([verdict.support for verdict in description.verdicts])
    # Without the credit's match of words, vague statements that nothing contradicts would pay.
    credited = description.mean([verdict.credit for verdict in description.verdicts])
    recall = references.mean([verdict.credit for verdict in references.verdicts])
    both = 2 * credited * recall / (credited + recall) if recall else 0.0
    labels = [verdict.label for verdict in description.verdicts]
    return [both, precision, recall, 1, labels.count(verdicts.CONTRADICTED), len(labels)]
