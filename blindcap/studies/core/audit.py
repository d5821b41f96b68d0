"""Systems, their references and the metrics: what every experiment starts from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from blindcap.reading.captions import Captions
from blindcap.reading.ids import sort_key
from blindcap.reading.pictures import Pictures
from blindcap.reading.systems import NO_REFERENCES, System
from blindcap.scoring.contract import Metric
from blindcap.scoring.corpus import Ints
from blindcap.scoring.estimate import Estimate, Estimator
from blindcap.scoring.inputs import Predictions, References, Texts
from blindcap.scoring.length import Length
from blindcap.scoring.statistics import Prepared, Statistics
from blindcap.studies.core.results import Output, Versus
from blindcap.support import progress
from blindcap.support.errors import BlindcapError, counted
from blindcap.support.notices import warn
from blindcap.tagging.categories import Category
from blindcap.tagging.tagger import Tagger
from blindcap.text.language import ENGLISH, Language

_KEPT_IMAGE_SETS = 2


@dataclass(frozen=True, eq=False)
class Scored:
    """A caption for each of some images, and what each adds to the scores."""

    rows: Ints  # The images, as ascending rows of the audit's references.
    texts: Texts
    statistics: Statistics
    mask: Category | None = None  # Hidden on both sides, as for the upper bound.


@dataclass(frozen=True)
class TaggerChoice:
    asked: str | None = None  # By --tagger.
    recorded: str | None = None  # The name of the one that the translator was trained with.
    tags_references: bool = True


def check_references(references: References, source: str) -> None:
    words = np.bincount(references.image, references.texts.words.lengths, len(references.counts))
    if not words.all():
        image = references.image_ids[int(words.argmin())]
        raise BlindcapError(
            f"{source}: image {image} has only empty references. "
            "Give it a caption, or remove the image."
        )
    if empty := int((references.texts.words.lengths == 0).sum()):
        warn(
            f"{source}: {counted(empty, 'reference')} without words, kept as coco-caption keeps "
            "them. They lower CIDEr-D."
        )


class Audit:
    def __init__(
        self,
        truth: Captions,
        systems: Sequence[System],
        metrics: Sequence[Metric],
        estimator: Estimator,
        tagger: TaggerChoice,
        first_sentence: bool = False,
        pictures: Pictures | None = None,
        language: Language = ENGLISH,
    ) -> None:
        self.language = language
        for file in (truth, *(system.file for system in systems)):
            language.check(file.source, list(file.texts()))
        self.truth, self.systems, self.estimator = truth, systems, estimator
        self.chosen_metrics, self.tagger_choice = metrics, tagger
        self.metrics = [*metrics, Length()]
        images = sorted({image for system in systems for image in system.images}, key=sort_key)
        groups = [truth.by_image[image] for image in images]
        self.references = References.of(images, groups, self._tag, pictures, language)
        self.has_references = truth.source != NO_REFERENCES
        if self.has_references:
            check_references(self.references, truth.source)
        self._prepared: dict[bytes, Prepared] = {}
        row_of = {image: row for row, image in enumerate(images)}
        self.scored: dict[str, Scored] = {}
        for system in systems:
            captions = system.captions
            if first_sentence:
                captions = [language.sentences(text)[0] for text in captions]
            rows = np.array([row_of[image] for image in system.images])
            progress.step(f"Scoring {system.name}", 1)
            self.scored[system.name] = self.measure(rows, captions)
            self.scored[system.name].statistics.check_keys()

    @property
    def outputs(self) -> list[Output]:
        return next(iter(self.scored.values())).statistics.outputs

    @property
    def maskable(self) -> list[Metric]:
        return [metric for metric in self.metrics if metric.maskable]

    def on(self, rows: Ints) -> Prepared:
        """The metrics against these images' references. Only the latest few sets are kept, or
        memory would grow with the number of pairs of systems."""
        prepared = self._prepared.pop(rows.tobytes(), None)
        while len(self._prepared) >= _KEPT_IMAGE_SETS:
            del self._prepared[next(iter(self._prepared))]
        prepared = prepared or Prepared(self.metrics, self.references.take(rows))
        self._prepared[rows.tobytes()] = prepared
        return prepared

    def by_image_set(self) -> list[dict[str, Scored]]:
        """The systems, those with the same images together."""
        groups: dict[bytes, dict[str, Scored]] = {}
        for name, scored in self.scored.items():
            groups.setdefault(scored.rows.tobytes(), {})[name] = scored
        return list(groups.values())

    def predictions(self, scored: Scored) -> Predictions:
        references = self.on(scored.rows).references
        return Predictions(scored.texts, references, scored.mask, masks_references=True)

    def measure(self, rows: Ints, captions: Sequence[str], are_tokens: bool = False) -> Scored:
        prepared = self.on(rows)
        predictions = prepared.references.predicted(captions, are_tokens)
        return Scored(rows, predictions.texts, prepared.measure(predictions))

    def narrow(self, scored: Scored, rows: Ints) -> Scored:
        """The same captions, on those of their images that are in `rows`."""
        if len(rows) == len(scored.rows):
            return scored
        places, prepared = np.searchsorted(scored.rows, rows), self.on(rows)
        texts = scored.texts.take(places)
        predictions = Predictions(texts, prepared.references, scored.mask, masks_references=True)
        statistics = prepared.narrow(predictions, scored.statistics, places)
        return replace(scored, rows=rows, texts=texts, statistics=statistics)

    def estimate(self, scored: Scored) -> Estimate:
        return self.estimator.estimate(scored.statistics)

    def tagger_for(self, recorded: str | None) -> Tagger:
        files = [system.file for system in self.systems]
        files += [self.truth] if self.tagger_choice.tags_references and self.has_references else []
        return Tagger(
            self.tagger_choice.asked,
            [(f.source, f.texts()) for f in files],
            recorded,
            self.language,
        )

    @cached_property
    def tagger(self) -> Tagger:
        return self.tagger_for(self.tagger_choice.recorded)

    def _tag(self, captions: Sequence[str], tokens: Sequence[str]) -> list[str]:
        return self.tagger.tag(captions, tokens)

    def tag_everything(self, categories: Sequence[Category]) -> None:
        """Tag in one go, so that spaCy starts once, and check that the categories' tags exist."""
        every = [scored.texts for scored in self.scored.values()] + [self.references.texts]
        self.tagger.check(
            categories, self._tag(_joined(t.text for t in every), _joined(t.tokens for t in every))
        )


def _joined(lists: Iterable[Sequence[str]]) -> list[str]:
    return list(chain.from_iterable(lists))


def versus(estimate: Estimate, system: Estimate, images: int) -> Versus:
    """Other captions' scores on a system's images, and the paired gap: system minus those."""
    return Versus(images, estimate.scores, (system - estimate).scores, (estimate / system).scores)
