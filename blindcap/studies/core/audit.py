"""Systems, their references and the metrics: what every study starts from."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import TypeVar

import numpy as np

from blindcap.reading.captions import Captions
from blindcap.reading.ids import sort_key
from blindcap.reading.sources import Source, paths_in
from blindcap.reading.systems import System, load_systems
from blindcap.scoring.contract import Metric
from blindcap.scoring.corpus import Ints
from blindcap.scoring.estimate import Estimate, Estimator
from blindcap.scoring.inputs import Predictions, References, Texts
from blindcap.scoring.length import Length
from blindcap.scoring.registry import DEFAULT, WITH_ACCORD
from blindcap.scoring.statistics import Prepared, Statistics
from blindcap.studies.core.options import Options, path_or_none
from blindcap.studies.core.results import Output, Versus
from blindcap.studies.core.runs import Runs, Tested, paired_test
from blindcap.support import progress
from blindcap.support.errors import BlindcapError, counted, listed
from blindcap.support.notices import warn
from blindcap.text.tagging.categories import Category, parse_categories
from blindcap.text.tagging.tagger import Tagger

logger = logging.getLogger(__name__)

_KEPT_IMAGES = 2  # Prepared sets may hold so many times the audit's images.

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Scored:
    """A caption for each of some images, and what each adds to the scores."""

    rows: Ints  # The images, as ascending rows of the audit's references.
    texts: Texts
    statistics: Statistics
    mask: Category | None = None  # Hidden on both sides, as for the upper bound.
    more_runs: tuple[Scored, ...] = ()  # The fields above are those of the first.

    @property
    def runs(self) -> list[Scored]:
        return [replace(self, more_runs=()) if self.more_runs else self, *self.more_runs]

    @property
    def of_runs(self) -> list[Statistics]:
        return [self.statistics, *(run.statistics for run in self.more_runs)]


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
    """Creating one reads the files and loads the metrics. `score_systems` starts the work."""

    def __init__(self, options: Options, references: Source, predictions: Source) -> None:
        self.options = options
        self.language = options.caption_language
        self.estimator = Estimator(options.resamples, options.seed)
        pictures = options.pictures()
        self.chosen_metrics = options.load_metrics(
            WITH_ACCORD if options.command == "report" else DEFAULT
        )
        self.metrics = [*self.chosen_metrics, Length()]
        self.has_references = references is not None
        self.categories = self._chosen_categories()
        self.tagger_choice = TaggerChoice(
            path_or_none(options.tagger), tags_references=options.command != "blind"
        )
        self.truth, self.systems = self._read(references, predictions)
        images = sorted({image for system in self.systems for image in system.images}, key=sort_key)
        if pictures:
            pictures.check(images)
        groups = [self.truth.by_image[image] for image in images]
        self.references = References.of(images, groups, self._tag, pictures, self.language)
        sources = [references, options.split, *options.metric_settings.values(), options.train]
        sources += [options.style_from, options.by]
        sources += [run.path for system in self.systems for run in system.runs]
        self.input_files = [path for source in sources for path in paths_in(source)]
        self.scored: dict[str, Scored] = {}
        self._prepared: dict[bytes, Prepared] = {}

    @property
    def is_whole_report(self) -> bool:
        """Otherwise a report has the paper's experiments only where a flag asks for them."""
        stands_alone = len(self.chosen_metrics) == 1 and self.chosen_metrics[0].stands_alone
        return self.options.command == "report" and self.has_references and not stands_alone

    @cached_property
    def tester(self) -> Estimator:
        """For paired tests. Holm's adjustment multiplies the smallest p by the number of pairs, so
        with many systems it takes more resamples before any pair can be told apart."""
        return self.estimator.enough_for(self.pairs)

    @property
    def pairs(self) -> int:
        systems = len(self.systems)
        return systems - 1 if self.options.baseline else systems * (systems - 1) // 2

    @property
    def with_controls(self) -> bool:
        return self.is_whole_report or self.options.train is not None

    def _chosen_categories(self) -> list[Category]:
        options = self.options
        are_wanted = options.command == "bounds" or self.is_whole_report or options.categories
        return parse_categories(options.categories) if are_wanted else []

    def _read(self, references: Source, predictions: Source) -> tuple[Captions, list[System]]:
        options = self.options
        if predictions is None:
            raise BlindcapError("There are no predictions. Give a system's captions.")
        needing = [metric.key for metric in self.chosen_metrics if metric.needs_references]
        if references is None and needing:
            raise BlindcapError(f"{needing[0]} needs people's captions. Add --references.")
        if references is None and (self.categories or self.with_controls):
            raise BlindcapError("Bounds and controls need people's captions. Add --references.")
        truth, systems = load_systems(
            references,
            predictions,
            options.reading("reference"),
            options.reading("prediction"),
            options.common_images,
            {image for metric in self.chosen_metrics for image in metric.labelled_images},
        )
        names = [system.name for system in systems]
        if options.baseline is not None and options.baseline not in names:
            raise BlindcapError(
                f"--baseline {options.baseline} is none of the systems, which are "
                f"{listed(names)}. Name one of them."
            )
        return truth, systems

    def captions_of(self, run: System) -> list[str]:
        """As they are scored, after --whole-sentences and --first-sentence."""
        captions = run.captions
        if self.options.whole_sentences:
            captions = list(map(self.language.whole_sentences, captions))
            dropped = sum(map(str.__ne__, captions, run.captions))
            logger.info(
                "%s: --whole-sentences dropped an unfinished last sentence from %s.",
                run.file.source,
                counted(dropped, "caption"),
            )
        if self.options.first_sentence:
            captions = [self.language.sentences(text)[0] for text in captions]
        return captions

    def score_systems(self) -> None:
        """With all but the costly metrics, which `costs.py` adds once the files are checked."""
        for file in (self.truth, *(run.file for system in self.systems for run in system.runs)):
            self.language.check(file.source, list(file.texts()))
        if self.has_references:
            check_references(self.references, self.truth.source)
        row_of = {image: row for row, image in enumerate(self.references.image_ids)}
        for system in self.systems:
            rows = np.array([row_of[image] for image in system.images])
            progress.step(f"Scoring {system.name}", 1)
            first, *others = (
                self.measure(rows, self.captions_of(run), metrics=self.cheap_metrics)
                for run in system.runs
            )
            self.scored[system.name] = replace(first, more_runs=tuple(others))

    @property
    def cheap_metrics(self) -> list[Metric]:
        return [metric for metric in self.metrics if not metric.is_costly]

    @property
    def control_metrics(self) -> list[Metric]:
        """Those that controls are scored with."""
        return self.metrics if self.options.costly_controls else self.cheap_metrics

    @property
    def outputs(self) -> list[Output]:
        return next(iter(self.scored.values())).statistics.outputs

    @property
    def maskable(self) -> list[Metric]:
        return [metric for metric in self.metrics if metric.maskable]

    def spread(self, rows: Ints, values: Sequence[Item]) -> list[Item | None]:
        """Values for some images, as a list for all of the audit's."""
        by_row = dict(zip(rows.tolist(), values, strict=True))
        return [by_row.get(row) for row in range(len(self.references.counts))]

    def shown_scores(self, scored: Scored, output: Output) -> list[float | None]:
        """For each of the audit's images, as the page shows them."""
        values = (scored.statistics.per_image()[output.name] * output.scale).tolist()
        rounded = [None if math.isnan(value) else round(value, 1) for value in values]
        return self.spread(scored.rows, rounded)

    def on(self, rows: Ints) -> Prepared:
        """The metrics against these images' references. Only the latest few sets are kept, or
        memory would grow with the number of pairs of systems."""
        prepared = self._prepared.pop(rows.tobytes(), None)
        room = _KEPT_IMAGES * len(self.references.counts) - len(rows)
        while sum(len(kept.references.counts) for kept in self._prepared.values()) > room:
            del self._prepared[next(iter(self._prepared))]
        prepared = prepared or Prepared(self.metrics, self.references.take(rows))
        self._prepared[rows.tobytes()] = prepared
        return prepared

    def release(self) -> None:
        """Free the memory of all that was prepared and scored, once the results are complete."""
        self._prepared.clear()
        self.scored.clear()

    def by_image_set(self) -> list[dict[str, Scored]]:
        """The systems, those with the same images together."""
        groups: dict[bytes, dict[str, Scored]] = {}
        for name, scored in self.scored.items():
            groups.setdefault(scored.rows.tobytes(), {})[name] = scored
        return list(groups.values())

    def predictions(self, scored: Scored) -> Predictions:
        references = self.on(scored.rows).references
        return Predictions(scored.texts, references, scored.mask, masks_references=True)

    def measure(
        self,
        rows: Ints,
        captions: Sequence[str],
        are_tokens: bool = False,
        metrics: Sequence[Metric] | None = None,
    ) -> Scored:
        prepared = self.on(rows)
        predictions = prepared.references.predicted(captions, are_tokens)
        return Scored(rows, predictions.texts, prepared.measure(predictions, metrics))

    def narrow(self, scored: Scored, rows: Ints) -> Scored:
        """The same captions, on those of their images that are in `rows`."""
        if len(rows) == len(scored.rows):
            return scored
        places = np.searchsorted(scored.rows, rows)
        prepared = self.on(rows)
        texts = scored.texts.take(places)
        predictions = Predictions(texts, prepared.references, scored.mask, masks_references=True)
        statistics = prepared.narrow(predictions, scored.statistics, places)
        more_runs = tuple(self.narrow(run, rows) for run in scored.more_runs)
        return replace(scored, rows=rows, texts=texts, statistics=statistics, more_runs=more_runs)

    def estimate(self, scored: Scored) -> Estimate:
        return self.estimator.estimate(scored.statistics)

    def tested(self, first: Runs, second: Runs) -> Tested:
        return paired_test(self.estimator, self.tester, first, second)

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
