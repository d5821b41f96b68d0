"""grounded as a metric, with the marked facts that explain each score."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from blindcap.models.server import Address
from blindcap.reading.pictures import Pictures
from blindcap.scoring.accord.metric import Accord
from blindcap.scoring.contract import mean_rows
from blindcap.scoring.corpus import Floats
from blindcap.scoring.costly import ServedMetric
from blindcap.scoring.flags import BUILT_IN_FLAGS
from blindcap.scoring.grounded.question import QUESTION, Checker
from blindcap.scoring.grounded.verdicts import FALSE, TRUE, UNSURE, Verdict, score_of, verdicts_on
from blindcap.scoring.inputs import Predictions
from blindcap.scoring.marked_facts import MarkedFact, as_marks, as_words, precision_without_facts
from blindcap.scoring.marks import Kind, Marks
from blindcap.scoring.output import Output
from blindcap.support.cache import TextCache
from blindcap.support.checksums import digest
from blindcap.support.errors import BlindcapError, require
from blindcap.text.facts.parsing import VERSION as FACTS_VERSION
from blindcap.text.facts.parsing import facts_of

DEFAULT_MODEL = "HuggingFaceTB/SmolVLM-500M-Instruct"
_VERSION = 1  # Of the rules and constants in this folder.
_CACHE_VERSION = 1
_REQUESTS_AT_ONCE = 8


def _kinds(is_default_model: bool) -> list[Kind]:
    """The share is that of docs/grounded.md."""
    right = " (people agreed with 9 in 10 such marks in a small test)"
    if not is_default_model:
        right = " (how often this model is right has not been measured)"
    return [
        Kind(TRUE, "prediction", f"a fact that a model finds true of the picture{right}", "good"),
        Kind(FALSE, "prediction", f"a fact that a model finds false{right}"),
        Kind(UNSURE, "prediction", "a fact of which the model is unsure", "neutral"),
    ]


class Grounded(ServedMetric):
    """Asks a vision-language model whether each fact of a description is true of the picture."""

    needs_references, needs_pictures = False, True
    is_for_long_text = checks_facts = is_english_only = True
    batch_size = 1
    flags = BUILT_IN_FLAGS["grounded"]
    outputs = (
        Output(
            "grounded",
            "grounded",
            meaning="The score called grounded rises with the facts that a model finds true of "
            "the picture and that one could not have guessed, and falls with false ones.",
            use_for_one_image=6,
        ),
        Output("grounded_precision", "grounded precision", role="score"),
    )

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        url: str | None = None,
        device: str | None = None,
    ) -> None:
        self.model_name = os.fspath(model or DEFAULT_MODEL)
        self._device = device
        self._address = Address.checked(url, self.model_name, "grounded") if url else None
        if not url:
            require("grounded", "torch", "transformers")
        elif not model:
            raise BlindcapError("Name the server's model with --grounded-model.")
        self.calls_at_once = _REQUESTS_AT_ONCE if url else 1
        self._kinds = _kinds(self.model_name == DEFAULT_MODEL and not url)
        self._accord = Accord()
        self._expected: dict[str, list[str]] = {}  # By image, the captions that will be scored.
        self._known: dict[str, float | None] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Grounded, (self.model_name, self._address and self._address.url, self._device)

    @cached_property
    def checker(self) -> Checker:
        if self._address:
            from blindcap.scoring.grounded.served import ServedChecker

            return ServedChecker(self._address)
        from blindcap.scoring.grounded.local import LocalChecker

        return LocalChecker(self.model_name, self._device)

    @property
    def signature(self) -> Mapping[str, str]:  # type: ignore[override]
        version = f"{_VERSION}/facts-{FACTS_VERSION}/{self._accord.signature['accord']}"
        return {"grounded": version, **self.checker.signature}

    def identify(self, predictions: Predictions) -> object:
        return self.identity, self.checker.identity

    def expect(self, systems: Sequence[Predictions]) -> None:
        if self._address:  # A server may have another model by now.
            self.__dict__.pop("checker", None)
            self._known = {}
        self._expected = defaultdict(list)
        for system in systems:
            for image, caption in zip(system.image_ids, system.texts.text, strict=True):
                self._expected[image].append(caption)

    def _learn(self, pictures: Pictures, image: str, caption: str) -> list[float | None]:
        """The answers for the caption's facts. While the checker has the picture before it, it is
        also asked about the other systems' captions."""
        content, picture = pictures.content(image), pictures.key(image)
        captions = [caption, *self._expected.pop(image, [])]
        key_of = {
            fact.statement: digest((picture, fact.statement))
            for text in captions
            for fact in facts_of(text)
        }
        if wanted := set(key_of.values()) - self._known.keys():
            cache = TextCache("facts", _CACHE_VERSION, digest((self.checker.identity, QUESTION)))
            self._known |= {key: float(answer) for key, answer in cache.get(wanted).items()}
            new = [statement for statement, key in key_of.items() if key not in self._known]
            if new and content and pictures.open(image) is not None:
                found = self.checker.log_odds(content, new)
                answers = dict(zip(map(key_of.__getitem__, new), found, strict=True))
                cache.put({key: repr(odds) for key, odds in answers.items() if odds is not None})
                self._known |= answers
        return [self._known.get(key_of[fact.statement]) for fact in facts_of(caption)]

    def verdicts(self, predictions: Predictions) -> Iterator[list[Verdict] | None]:
        """For each caption. None if any of its facts got no answer."""
        pictures = predictions.references.pictures
        if pictures is None:
            raise BlindcapError("grounded looks at the pictures. Name them with --images.")
        for image, caption in zip(predictions.image_ids, predictions.texts.text, strict=True):
            facts, lexicon = facts_of(caption), self._accord.model.lexicon
            answers = [odds for odds in self._learn(pictures, image, caption) if odds is not None]
            yield verdicts_on(facts, answers, lexicon) if len(answers) == len(facts) else None

    def statistics(self, predictions: Predictions) -> Floats:
        judged = list(self.verdicts(predictions))
        precisions = [
            fmean(one.belief for one in verdicts) if verdicts else precision_without_facts(caption)
            for verdicts, caption in zip(judged, predictions.texts.text, strict=True)
        ]
        rows = mean_rows([score_of(verdicts or []) for verdicts in judged], precisions)
        return rows * np.array([[verdicts is not None] for verdicts in judged])

    def _marked(self, predictions: Predictions) -> list[MarkedFact]:
        return [
            MarkedFact(verdict.label, row, row, verdict.fact)
            for row, verdicts in enumerate(self.verdicts(predictions))
            for verdict in verdicts or []
        ]

    def marks(self, predictions: Predictions) -> Sequence[Marks]:
        return as_marks(self._marked(predictions), self._kinds)

    def words(self, predictions: Predictions) -> Mapping[str, Sequence[list[Any] | None]]:
        return as_words(self._marked(predictions), self._kinds, len(predictions.image_ids))
