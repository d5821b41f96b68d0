"""A costly metric is asked once for each distinct caption and references.

Its answers are kept on disk as they arrive: each caption's row, with its marks and words. A row
of zeros stands for a caption that got no answer.
"""

from __future__ import annotations

import json
import logging
import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from blindcap.models.sharding import shared_out
from blindcap.scoring.contract import DirectMetric, Metric, PreparedMetric
from blindcap.scoring.corpus import Floats
from blindcap.scoring.inputs import Predictions
from blindcap.scoring.marks import Kind, Marks
from blindcap.support import progress
from blindcap.support.cache import TextCache
from blindcap.support.checksums import digest
from blindcap.support.errors import BlindcapError, counted
from blindcap.support.machine import as_calls_end
from blindcap.support.notices import GRAVE, warn

logger = logging.getLogger(__name__)

_CACHE_VERSION = 2
_MOST_FRUITLESS = 30  # If so many captions get no score before any gets one, none will.
STEPS_FOR_A_SYSTEM = 20  # Of the progress bar.

Answer = dict[str, Any]


class ServedMetric(DirectMetric):
    """A costly metric that asks a server, where the model may have been swapped since last time."""

    is_costly = True

    @abstractmethod
    def identify(self, predictions: Predictions) -> object | None:
        """All that decides its answers today, found by asking about one of these captions.

        None if none of them needs the server.
        """


@dataclass
class _Run:
    """What one metric has answered, for any set of images."""

    cache: TextCache | None = None
    known: dict[str, Answer | None] = field(default_factory=dict)  # None is for no score.
    left_out: set[str] = field(default_factory=set)  # Images that it scores for no system.
    is_announced: bool = False
    has_scored_systems: bool = False  # What it is asked from then on is made from their captions.
    width: int = 0  # Of a row. It is 0 until the first answer.


_runs: WeakKeyDictionary[Metric, _Run] = WeakKeyDictionary()


def score_systems(
    metric: Metric, systems: Sequence[Predictions], later_calls: int = 0
) -> list[Floats]:
    """Each system's rows. An image for which any got no score is left out for all, from now on.

    `later_calls` is the most captions that will be scored afterwards, beside the systems' own.
    """
    run = _runs[metric] = _Run(is_announced=True)
    metric.expect(systems)
    cached = [CachedAnswers(metric, metric.prepare(system.references)) for system in systems]
    missing = [one.missing(system) for one, system in zip(cached, systems, strict=True)]
    captions = sum(len(system.image_ids) for system in systems)
    _announce(metric, len(set().union(*missing)), captions, later_calls)
    tables = []
    for number, (one, system) in enumerate(zip(cached, systems, strict=True), 1):
        progress.step(f"{metric.label}, file {number} of {len(systems)}", STEPS_FOR_A_SYSTEM)
        one.ask_in_shares(system)
        tables.append(one.statistics(system))
    run.has_scored_systems = True
    _leave_out_unscored(metric, systems, tables)
    return [one.statistics(system) for one, system in zip(cached, systems, strict=True)]


def announce_at_most(metric: Metric, calls: int) -> None:
    """Begin a run in which the captions are not known beforehand."""
    logger.info("%s: at most %s in all.", metric.label, counted(calls, "call"))
    _runs[metric] = _Run(is_announced=True)


def _announce(metric: Metric, calls: int, captions: int, later_calls: int) -> None:
    text = f"{metric.label}: {counted(calls, 'call')} for the systems' {captions:,} captions"
    if calls < captions:
        text += " (the rest are repeats, or were answered before)"
    if later_calls:
        text += (
            f", and at most {later_calls:,} more for their shortened, blind and control captions"
        )
    logger.info("%s.", text)


def _leave_out_unscored(
    metric: Metric, systems: Sequence[Predictions], tables: Sequence[Floats]
) -> None:
    failed = [
        system.image_ids[row]
        for system, table in zip(systems, tables, strict=True)
        for row in np.flatnonzero(~table.any(axis=1)).tolist()
    ]
    left_out = _runs[metric].left_out = set(failed)
    if all(left_out.issuperset(system.image_ids) for system in systems):
        raise BlindcapError(
            f"For every image, {metric.label} gave no score for some system's caption, so none is "
            "left to compare them on. Check that it answers with a number."
        )
    if failed:
        warn(
            "{metric} gave no score for {captions:caption}. It leaves out their {images:image} "
            "(such as {example}) for all systems. Another run asks for those again.",
            GRAVE,
            metric=metric.label,
            captions=len(failed),
            images=len(left_out),
            example=failed[0],
        )


class CachedAnswers(PreparedMetric):
    """Stands before a costly metric, and passes on only what that has not answered yet."""

    def __init__(self, metric: Metric, prepared: PreparedMetric) -> None:
        self._metric = metric
        self._prepared = prepared

    @property
    def _run(self) -> _Run:
        return _runs.setdefault(self._metric, _Run())

    def _questions(self, predictions: Predictions) -> list[str | None]:
        """A key for each caption, or None if its image is left out. A metric that needs no
        references must be looking at the image, so that is part of the question."""
        references, left_out = predictions.references, self._run.left_out
        groups = references.grouped(references.texts.text)
        language = predictions.texts.language.fields
        pictures = references.pictures if self._metric.needs_pictures else None

        def about(image: str) -> object:
            return pictures.key(image) if pictures else self._metric.needs_references or image

        return [
            None
            if image in left_out
            else digest((str(text), list(map(str, group)), language, about(image)))
            for image, text, group in zip(
                references.image_ids, predictions.texts.text, groups, strict=True
            )
        ]

    def missing(self, predictions: Predictions) -> dict[str, int]:
        """The questions that it would have to ask, each with the row of a caption that poses it."""
        run, metric = self._run, self._metric
        if run.cache is None:
            identity = (
                metric.identify(predictions)
                if isinstance(metric, ServedMetric)
                else metric.identity
            )
            if identity is not None:
                run.cache = TextCache("answers", _CACHE_VERSION, digest(identity))
        questions = enumerate(self._questions(predictions))
        rows = {question: row for row, question in questions if question}
        stored = run.cache.get(rows.keys() - run.known.keys()) if run.cache else {}
        for question, answer in stored.items():
            self._note(question, json.loads(answer))
        return {question: row for question, row in rows.items() if question not in run.known}

    def ask_in_shares(self, predictions: Predictions) -> None:
        """Where several processes run, each asks a share of the questions, and learns all."""
        rows = {key: row for row, key in enumerate(self._questions(predictions)) if key}

        def answer(questions: Sequence[str]) -> list[Answer | None]:
            if not questions:
                return []
            own = predictions.take(np.array([rows[question] for question in questions]))
            self._check_that_it_scores(own)
            return self._answered(own)

        for question, found in zip(rows, shared_out(list(rows), answer), strict=True):
            self._note(question, found)

    def _check_that_it_scores(self, predictions: Predictions) -> None:
        """Refuse a metric that scores none of the first captions, before the rest are paid for."""
        texts = predictions.texts.text
        missing = self.missing(predictions)
        with_words = (item for item in missing.items() if texts[item[1]].strip())
        size = self._metric.batch_size
        first = dict(islice(with_words, size * math.ceil(_MOST_FRUITLESS / size)))
        self._ask(predictions, first)
        if len(first) >= _MOST_FRUITLESS and not self._run.width:
            raise BlindcapError(
                f"{self._metric.label} gave no score for any of the first {len(first)} captions. "
                "Check that it answers with a number, and that its replies are not cut off."
            )

    def _note(self, question: str, answer: Answer | None) -> None:
        self._run.known[question] = answer
        if answer:
            self._run.width = max(self._run.width, len(answer["row"]))
            self._metric.learned = answer["learned"] or self._metric.learned

    def _answers_to(self, batch: Predictions) -> list[Answer | None]:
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

    def _ask(self, predictions: Predictions, questions: Mapping[str, int]) -> None:
        run, size = self._run, self._metric.batch_size
        _shared = predictions.words  # What the threads share is made before they start.
        keys = list(questions)
        batches = [keys[start : start + size] for start in range(0, len(keys), size)]

        def ask_and_keep(batch: list[str]) -> None:
            rows = np.array([questions[key] for key in batch])
            answers = dict(zip(batch, self._answers_to(predictions.take(rows)), strict=True))
            for question, answer in answers.items():
                self._note(question, answer)
            if run.cache:
                run.cache.put({key: json.dumps(found) for key, found in answers.items() if found})

        calls = as_calls_end(ask_and_keep, batches, self._metric.calls_at_once)
        try:
            for done, _ in enumerate(calls, 1):
                progress.advance(done / len(batches))
        except BlindcapError as error:
            if not run.width:
                raise
            raise BlindcapError(
                f"{error} The answers so far are kept, and the next run asks only for the rest."
            ) from error

    def _answered(self, predictions: Predictions) -> list[Answer | None]:
        run = self._run
        if missing := self.missing(predictions):
            if not run.is_announced:
                logger.info("%s: %s to make.", self._metric.label, counted(len(missing), "call"))
            self._ask(predictions, missing)
            if run.has_scored_systems and not all(map(run.known.get, missing)):
                warn(
                    "{metric} gave no score for some shortened, blind or control captions. A "
                    "comparison with those leaves their images out on both sides.",
                    metric=self._metric.label,
                )
        return [run.known[q] if q else None for q in self._questions(predictions)]

    def statistics(self, predictions: Predictions) -> Floats:
        answers = self._answered(predictions)
        rows: list[list[float]] = [answer["row"] if answer else [] for answer in answers]
        width = self._run.width or len(self._metric.outputs) + 1
        # An empty caption may have got its 0 before a function had shown how many scores it has.
        return np.array([[0.0] * (width - len(row)) + row for row in rows])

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
