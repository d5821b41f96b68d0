"""Checking descriptions and their references against each other, statement by statement."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from blindcap.scoring.accord.model import Model
from blindcap.scoring.claims import verdicts
from blindcap.scoring.claims.evidence import Content, content_of, find_evidence, weights_of
from blindcap.scoring.claims.statements import Statement, as_sentence, statements_of
from blindcap.scoring.claims.verdicts import Verdict
from blindcap.scoring.claims.wording import check_wording
from blindcap.support import progress
from blindcap.text.language import ENGLISH

if TYPE_CHECKING:
    from blindcap.scoring.claims.entailment import EntailmentModel

_IMAGES_AT_A_TIME = 8  # Enough to fill the model's batches, and few enough for the progress bar.


class Side:
    """A description, or all references of an image.

    Only the distinct statements that say something are checked. They are in `contents`, and
    `verdicts` has one for each of them.
    """

    def __init__(self, texts: Sequence[str], model: EntailmentModel, accord: Model) -> None:
        self._statements = [statements_of(text, model.fits) for text in texts]
        self._index_by_tokens: dict[str, int] = {}
        self.contents: list[Content] = []
        for statement in (statement for own in self._statements for statement in own):
            tokens = ENGLISH.tokens(statement.text)
            content = content_of(statement.text, accord.lexicon)
            if content.words and tokens not in self._index_by_tokens:
                self._index_by_tokens[tokens] = len(self.contents)
                self.contents.append(content)
        self.verdicts: list[Verdict] = []

    def mean(self, values: Sequence[float]) -> float:
        """Of a value for each verdict, by the statements' weights."""
        return float(np.average(values, weights=weights_of(self.contents))) if values else 0.0

    def judged(self) -> Iterator[tuple[int, Statement, Verdict | None]]:
        """Every statement after the number of its text. One that says nothing has no verdict."""
        for number, statements in enumerate(self._statements):
            for statement in statements:
                index = self._index_by_tokens.get(ENGLISH.tokens(statement.text))
                yield number, statement, None if index is None else self.verdicts[index]


class CheckedImage(NamedTuple):
    description: Side
    references: Side


class _Question:
    """One image, between the search for evidence and the model's answers."""

    def __init__(self, image: CheckedImage, model: EntailmentModel) -> None:
        self._image = image
        said = image.description.contents
        known = image.references.contents
        self._for_said = [find_evidence(own, known, model.fits) for own in said]
        self._for_known = [find_evidence(own, said, model.fits) for own in known]
        checks = zip([*self._for_said, *self._for_known], [*said, *known], strict=True)
        self.pairs = [(evidence.premise, as_sentence(own.text)) for evidence, own in checks]

    def decide(self, model: EntailmentModel, accord: Model) -> None:
        description, references = self._image
        of_said, of_known = np.split(model.logits(self.pairs), [len(self._for_said)])
        conflict, disorder = check_wording(
            accord,
            [content.text for content in description.contents],
            [content.text for content in references.contents],
        )
        description.verdicts = list(
            map(verdicts.on_description, of_said, self._for_said, conflict, disorder)
        )
        references.verdicts = [
            verdicts.on_reference(logits, evidence, disorder[evidence.chosen].mean())
            for logits, evidence in zip(of_known, self._for_known, strict=True)
        ]


def check_images(
    descriptions: Sequence[str],
    references: Sequence[Sequence[str]],
    model: EntailmentModel,
    accord: Model,
) -> Iterator[CheckedImage]:
    for start in range(0, len(descriptions), _IMAGES_AT_A_TIME):
        progress.advance(start / len(descriptions))
        rows = range(start, min(start + _IMAGES_AT_A_TIME, len(descriptions)))
        images = [
            CheckedImage(
                Side([descriptions[row]], model, accord), Side(references[row], model, accord)
            )
            for row in rows
        ]
        _give_verdicts(images, model, accord)
        yield from images


def _give_verdicts(images: Sequence[CheckedImage], model: EntailmentModel, accord: Model) -> None:
    questions = []
    for image in images:
        description, references = image
        if description.contents and references.contents:
            questions.append(_Question(image, model))
        else:
            description.verdicts = [Verdict(verdicts.UNVERIFIABLE)] * len(description.contents)
            references.verdicts = [Verdict(verdicts.LEFT_OUT)] * len(references.contents)
    # The model remembers its answers, and is quicker on all these pairs at once.
    model.logits([pair for question in questions for pair in question.pairs])
    for question in questions:
        question.decide(model, accord)
