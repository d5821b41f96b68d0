"""A costly metric is asked once for each distinct caption and references.

Its answers are kept on disk as they arrive: each caption's row, with its marks and words. A row
of zeros stands for a caption that got no answer.
"""

from __future__ import annotations

import hashlib
import json
import logging
from collections.abc import Mapping, Sequence
from concurrent.futures import as_completed
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from blindcap.scoring.contract import Metric, PreparedMetric
from blindcap.scoring.corpus import Floats
from blindcap.scoring.inputs import Predictions
from blindcap.scoring.marks import Kind, Marks
from blindcap.support import progress
from blindcap.support.cache import TextCache
from blindcap.support.errors import BlindcapError, counted
from blindcap.support.machine import thread_pool
from blindcap.support.notices import warn

logger = logging.getLogger(__name__)

_CACHE_VERSION = 1
_MOST_FRUITLESS = 30  # If so many captions get no score before any gets one, none will.

Answer = dict[str, Any]


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]


class Answers:
    """All that one metric has answered, for any set of images."""

    def __init__(self, identity: object) -> None:
        self.cache = TextCache("answers", _CACHE_VERSION, _digest(identity))
        self.known: dict[str, Answer | None] = {}  # None, for no score, is not kept on disk.
        self.left_out: set[str] = set()  # The images that it is not to score for any system.
        self.is_announced = False
        self.has_scored_systems = (
            False  # What it is asked from then on is made from their captions.
        )
        self.width = 0  # Of a row.


_answers: WeakKeyDictionary[Metric, Answers] = WeakKeyDictionary()


def start_anew(metric: Metric) -> None:
    """An audit asks again for what got no score in an earlier one."""
    _answers.pop(metric, None)


class Remembering(PreparedMetric):
    """Stands before a costly metric, and passes on only what that has not answered yet."""

    def __init__(self, metric: Metric, prepared: PreparedMetric) -> None:
        self._metric = metric
        self._prepared = prepared

    @property
    def answers(self) -> Answers:
        if self._metric not in _answers:
            _answers[self._metric] = Answers(self._metric.identity)
        return _answers[self._metric]

    def _questions(self, predictions: Predictions) -> list[str | None]:
        """A key for each caption, or None if its image is left out. A metric that needs no
        references must be looking at the image, so there the id is part of the question."""
        references = predictions.references
        groups = references.grouped(references.texts.text)
        language = predictions.texts.language.fields
        return [
            None
            if image in self.answers.left_out
            else _digest(
                (str(text), list(map(str, group)), language, self._metric.needs_references or image)
            )
            for image, text, group in zip(
                references.image_ids, predictions.texts.text, groups, strict=True
            )
        ]

    def missing(self, predictions: Predictions) -> dict[str, int]:
        """The questions that it would have to ask, each with the row of a caption that poses it."""
        known = self.answers.known
        rows = {
            q: row for row, q in enumerate(self._questions(predictions)) if q and q not in known
        }
        for question, stored in self.answers.cache.get(rows).items():
            self._note(question, json.loads(stored))
        return {question: row for question, row in rows.items() if question not in known}

    def announce_at_most(self, calls: int) -> None:
        logger.info("%s: at most %s in all.", self._metric.label, counted(calls, "call"))
        self.answers.is_announced = True

    def _note(self, question: str, answer: Answer | None) -> None:
        self.answers.known[question] = answer
        if answer:
            self.answers.width = len(answer["row"])
            self._metric.learned = answer["learned"]

    def _asked(self, batch: Predictions) -> list[Answer | None]:
        rows = self._prepared.statistics(batch)
        words = self._prepared.words(batch)
        marks: list[list[Any]] = [[] for _ in rows]
        references = batch.references
        for of_kind in self._prepared.marks(batch):
            for index, (caption, start, end) in enumerate(of_kind.spans()):
                is_predicted = of_kind.kind.side == "prediction"
                row = caption if is_predicted else int(references.image[caption])
                place = 0 if is_predicted else caption - int(references.first[row])
                note = None if of_kind.notes is None else of_kind.notes[index]
                marks[row].append([list(of_kind.kind), place, start, end, note])
        return [
            {
                "row": row.tolist(),
                "marks": marks[index],
                "words": {key: values[index] for key, values in words.items()},
                "learned": self._metric.learned,
            }
            if row.any()
            else None
            for index, row in enumerate(rows)
        ]

    def ask(self, predictions: Predictions, questions: Mapping[str, int]) -> None:
        metric = self._metric
        _ = predictions.words  # What the threads share is made before they start.
        keys = list(questions)
        batches = [keys[i : i + metric.batch_size] for i in range(0, len(keys), metric.batch_size)]

        def ask_and_keep(batch: list[str]) -> None:
            asked = self._asked(predictions.take(np.array([questions[key] for key in batch])))
            for key, answer in zip(batch, asked, strict=True):
                self._note(key, answer)
            self.answers.cache.put(
                {k: json.dumps(a) for k, a in zip(batch, asked, strict=True) if a}
            )
            if not self.answers.width and len(self.answers.known) >= _MOST_FRUITLESS:
                raise self._no_score_at_all()

        try:
            if metric.calls_at_once == 1:
                for done, batch in enumerate(batches):
                    ask_and_keep(batch)
                    progress.advance(done / len(batches))
                return
            with thread_pool(metric.calls_at_once) as start:
                for done, call in enumerate(
                    as_completed([start(ask_and_keep, b) for b in batches])
                ):
                    call.result()
                    progress.advance(done / len(batches))
        except BlindcapError as error:
            if not self.answers.width:
                raise
            raise BlindcapError(
                f"{error} The answers so far are kept, and the next run asks only for the rest."
            ) from error

    def _no_score_at_all(self) -> BlindcapError:
        return BlindcapError(
            f"{self._metric.label} gave no score for any of the first "
            f"{counted(len(self.answers.known), 'caption')}. Check that it answers with a number."
        )

    def _answered(self, predictions: Predictions) -> list[Answer | None]:
        if missing := self.missing(predictions):
            if not self.answers.is_announced:
                logger.info("%s: %s to make.", self._metric.label, counted(len(missing), "call"))
            self.ask(predictions, missing)
            if self.answers.has_scored_systems and not all(map(self.answers.known.get, missing)):
                warn(
                    f"{self._metric.label} gave no score for some shortened, blind or control "
                    "captions. A comparison with those leaves their images out on both sides."
                )
        if not self.answers.width:
            raise self._no_score_at_all()
        return [self.answers.known[q] if q else None for q in self._questions(predictions)]

    def statistics(self, predictions: Predictions) -> Floats:
        answers = self._answered(predictions)
        return np.array([a["row"] if a else [0.0] * self.answers.width for a in answers])

    def marks(self, predictions: Predictions) -> Sequence[Marks]:
        first = predictions.references.first.tolist()
        by_kind: dict[Kind, list[tuple[tuple[int, int, int], str | None]]] = {}
        for row, answer in enumerate(self._answered(predictions)):
            for fields, place, start, end, note in answer["marks"] if answer else ():
                kind = Kind(*fields)
                caption = row if kind.side == "prediction" else first[row] + place
                by_kind.setdefault(kind, []).append(((caption, start, end), note))
        marks = []
        for kind, spans in sorted(by_kind.items()):
            notes = [note for _, note in spans if note is not None]
            marks.append(kind.at(span for span, _ in spans)._replace(notes=notes or None))
        return marks

    def words(self, predictions: Predictions) -> Mapping[str, Sequence[Any]]:
        answers = self._answered(predictions)
        keys = dict.fromkeys(key for answer in answers if answer for key in answer["words"])
        return {key: [answer and answer["words"].get(key) for answer in answers] for key in keys}
