"""Scores inside a training loop, against references that are prepared once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from numbers import Integral, Real
from typing import Any

import numpy as np

from blindcap.completions import RewardFunction
from blindcap.keywords import naming_keywords
from blindcap.options import FOR_SCORER, Metrics, Options, also_takes
from blindcap.reading.captions import Captions
from blindcap.reading.cells import captions_in
from blindcap.reading.checks import check_references
from blindcap.reading.cleaning import clean_caption
from blindcap.reading.ids import image_id, line_id
from blindcap.reading.memory import as_plain
from blindcap.reading.references import repaired_group
from blindcap.reading.sources import Source
from blindcap.reading.systems import load_captions, load_system
from blindcap.scoring.contract import Metric
from blindcap.scoring.corpus import Floats, Vocabulary
from blindcap.scoring.inputs import References, Texts
from blindcap.scoring.length import Length
from blindcap.scoring.lists import as_list
from blindcap.scoring.statistics import Prepared, Statistics
from blindcap.support.errors import BlindcapError, excerpt
from blindcap.support.notices import each_kind_once, warn

_END = "<END>"  # Tokens are in lower case, so no caption can hold it.


class Scorer:
    """CIDEr-D's document frequencies come from all the references given here, so a caption's score
    does not depend on its batch. A scorer pickles, for data-loader workers.

    >>> scorer = Scorer({1: ["a dog runs"], 2: ["two cats sleep"]})
    >>> scorer.rewards([1, 1], ["a dog runs", "two cats"]).round(2).tolist()
    [7.5, 0.0]
    """

    @naming_keywords
    @also_takes(FOR_SCORER)
    def __init__(
        self,
        references: Source = None,
        metrics: Metrics = None,
        *,
        end_token: bool = False,
        **keywords: Any,
    ) -> None:
        """With `end_token`, the n-gram rewards count the end of a caption as one more word.

        Without `references`, each batch brings its own, and the default metric is ROUGE-L for
        other languages and accord for English, since neither needs any other image.
        """
        options = replace(Options.of(keywords, FOR_SCORER), metrics=metrics)
        self._language = options.caption_language
        of_one_image = "accord" if self._language.is_english else "rouge_l"
        default = of_one_image if references is None else "cider_d"
        self._metrics = [*options.load_metrics([default]), Length()]
        self._has_end_token = end_token
        self._prediction_options = options.reading("prediction")
        self._warned_of: set[str] = set()
        self._truth = Captions("This scorer")
        self._row_of: dict[str, int] = {}
        self._whole: _Rewards | None = None
        if references is None:
            return
        reading = replace(options.reading("reference"), cleans=self._prediction_options.cleans)
        self._truth = load_captions(references, reading, "references")
        by_image = {image: texts for image, texts in self._truth.by_image.items() if texts}
        if not by_image:
            raise BlindcapError(f"{self._truth.source} holds no captions. Give references.")
        check_references(self._truth.source, by_image)
        self._truth = replace(self._truth, by_image=by_image)
        self._row_of = {image: row for row, image in enumerate(by_image)}
        truth = References.of(
            list(by_image),
            list(by_image.values()),
            pictures=options.pictures(),
            language=self._language,
        )
        self._language.check(self._truth.source, truth.texts.text)
        self._whole = _Rewards(self._metrics, truth, end_token)

    def rewards(
        self,
        image_ids: Sequence[Any],
        captions: Sequence[str],
        weights: Mapping[str, float] | None = None,
    ) -> Floats:
        """A number for each caption. Ids may repeat; for references in a list, they are indices.

        It is the first metric's main score, negated if lower is better. `weights`, such as
        `{"cider_d": 1, "bleu_4": 0.5}`, gives a weighted sum of scores in its place. It is NaN
        for a caption that a metric left unscored.
        """
        images = _in_order(image_ids, "image_ids")
        texts = _checked_captions(captions, len(images), "image ids", weights)
        if not texts:
            return np.zeros(0)
        rows = list(map(self._row, images))
        assert self._whole
        return self._weighted(self._whole, rows, texts, weights)

    def rewards_against(
        self,
        references: Sequence[Any],
        captions: Sequence[str],
        weights: Mapping[str, float] | None = None,
    ) -> Floats:
        """As `rewards`, with each caption's own references: one string, or a list of them."""
        if _is_transposed(references):
            raise BlindcapError(
                "The references are a list of tuples, as torch's default collation gives them, so "
                "each tuple may hold one reference of every image. Give a list for each caption: "
                "[list(own) for own in zip(*column)] turns a collated column into that."
            )
        groups = [_group(cell) for cell in _in_order(references, "references")]
        texts = _checked_captions(captions, len(groups), "references", weights)
        if not texts:
            return np.zeros(0)
        unknown = [g for g in groups if not self._whole or _key(g) not in self._row_of_group]
        if self._whole and not unknown:
            rows = [self._row_of_group[_key(group)] for group in groups]
            return self._weighted(self._whole, rows, texts, weights)
        row_of = {group: row for row, group in enumerate(dict.fromkeys(groups))}
        names = [f"{row + 1} of the batch" for row in row_of.values()]
        truth = References.of(names, list(row_of), language=self._language)
        with each_kind_once(self._warned_of):
            check_references("The column of references", dict(zip(names, row_of, strict=True)))
            fix = "To fix the weights, give Scorer the references of the whole dataset."
            if self._whole:
                fix = "The batch has references that this Scorer lacks. Give it those too."
            for metric in (metric for metric in self._needed(weights) if metric.depends_on_set):
                warn(
                    "{metric} weighs words by how rare they are among the references of the batch, "
                    "so a caption's reward depends on its batch. {fix}",
                    metric=metric.label,
                    fix=fix,
                )
            batch = _Rewards(self._needed(weights), truth, self._has_end_token)
        return self._weighted(batch, [row_of[group] for group in groups], texts, weights)

    @cached_property
    def _row_of_group(self) -> dict[tuple[str, ...], int]:
        return {_key(group): row for row, group in enumerate(self._truth.by_image.values())}

    def _weighted(
        self,
        rewards: _Rewards,
        rows: list[int],
        texts: list[str],
        weights: Mapping[str, float] | None,
    ) -> Floats:
        if self._prediction_options.cleans:
            texts = list(map(clean_caption, texts))
        with each_kind_once(self._warned_of):
            statistics = rewards.of(rows, texts, self._needed(weights))
        scores = statistics.per_image()
        if not weights:
            main = next(output for output in statistics.outputs if output.role == "headline")
            weights = {main.name: main.direction}
        if unknown := [name for name in weights if name not in scores]:
            raise BlindcapError(f"This scorer has no {unknown[0]!r}, only {', '.join(scores)}.")
        if undefined := [name for name in weights if np.isnan(scores[name]).any()]:
            row = rows[int(np.isnan(scores[undefined[0]]).argmax())]
            with each_kind_once(self._warned_of):
                warn(
                    "{score} has no value for image {image}, so its caption gets no reward. "
                    "CIDEr-D needs the references of at least two images, a metric with labels "
                    "needs those of the image, and a judge must reply with a score.",
                    score=undefined[0],
                    image=rewards.plain.references.image_ids[row],
                )
        return np.sum([weight * scores[name] for name, weight in weights.items()], axis=0)

    def reward_function(
        self,
        id_column: str = "image_id",
        weights: Mapping[str, float] | None = None,
        *,
        reference_column: str | None = None,
        starts_in_reasoning: bool | None = None,
    ) -> RewardFunction:
        """`rewards` for TRL's `reward_funcs`. The dataset's `id_column` names the images,
        unless its `reference_column` holds their references.

        `starts_in_reasoning` says whether the prompt has opened the model's `<think>`. By default
        that is read from the prompts, which cannot show what a chat template adds to messages.
        """
        if not self._whole and not reference_column:
            raise BlindcapError(
                "This scorer has no references. Name the dataset's column that holds them, as in "
                'reward_function(reference_column="references").'
            )
        name = "blindcap" if weights else self._metrics[0].key
        rewards = partial(
            self.rewards_against if reference_column else self.rewards, weights=weights
        )
        return RewardFunction(rewards, reference_column or id_column, name, starts_in_reasoning)

    def score(self, predictions: Source) -> dict[str, float]:
        """One system's corpus scores as flat numbers: `bleu_4`, `cider_d`, `length` and so on."""
        if not self._whole:
            raise BlindcapError("This scorer has no references. Create it with those to score on.")
        with each_kind_once(self._warned_of):
            system = load_system(
                "predictions", as_plain(predictions), self._truth, self._prediction_options
            )
            self._language.check(system.file.source, system.captions)
            rows = [self._row_of[image] for image in system.images]
            return self._whole.without_end(rows, system.captions, self._metrics).totals()

    def _needed(self, weights: Mapping[str, float] | None) -> Sequence[Metric]:
        """A name that no metric declares may yet be one of several that a user's class gives."""
        metrics = self._metrics
        metric_of = {output.name: metric for metric in metrics for output in metric.outputs}
        if not weights:
            return metrics[:1]
        return (
            list({metric_of[n]: 1 for n in weights})
            if metric_of.keys() >= set(weights)
            else metrics
        )

    def _row(self, image: Any) -> int:
        is_index = self._truth.line_aligned and isinstance(image, Integral)
        row = self._row_of.get(line_id(image + 1) if is_index else image_id(image))
        if row is None:
            raise BlindcapError(
                f"{self._truth.source} has no references for image {excerpt(image)}. "
                "Create the scorer with the references of every image that it will see."
            )
        return row


class _Rewards:
    """Metrics that are prepared against some references."""

    def __init__(self, metrics: Sequence[Metric], references: References, end_token: bool) -> None:
        self.plain = Prepared(metrics, references)
        for metric in metrics:
            self.plain.counter(metric)
        self._ended = _with_end_token(self.plain) if end_token else None

    def of(self, rows: list[int], captions: list[str], metrics: Sequence[Metric]) -> Statistics:
        ended = [metric for metric in metrics if self._ended and metric in self._ended.metrics]
        found = dict(self.without_end(rows, captions, [m for m in metrics if m not in ended]).rows)
        if self._ended and ended:
            references = self._ended.references.take(np.array(rows))
            tokens = [f"{references.texts.language.tokens(text)} {_END}" for text in captions]
            found |= self._ended.measure(references.predicted(tokens, are_tokens=True), ended).rows
        return Statistics({metric: found[metric] for metric in metrics})

    def without_end(
        self, rows: list[int], captions: list[str], metrics: Sequence[Metric]
    ) -> Statistics:
        references = self.plain.references.take(np.array(rows))
        return self.plain.measure(references.predicted(captions), metrics)


def _with_end_token(prepared: Prepared) -> Prepared:
    """As in self-critical.pytorch, the end counts in the document frequencies too."""
    texts = prepared.references.texts
    tokens = [f"{text} {_END}" for text in texts.tokens]
    references = replace(
        prepared.references,
        texts=Texts(tokens, Vocabulary(), tokens=tokens, language=texts.language),
    )
    ended = Prepared([metric for metric in prepared.metrics if metric.maskable], references)
    for metric in ended.metrics:
        ended.counter(metric)
    return ended


def _group(cell: Any) -> tuple[str, ...]:
    """One caption's references, from a cell of a dataset."""
    group = captions_in(cell)
    if not group:
        raise BlindcapError(f"{excerpt(cell)} are no references. Give a string or a list of them.")
    return tuple(repaired_group(group))


def _key(references: Sequence[str]) -> tuple[str, ...]:
    """The same for one image's references in a file and in a batch, whatever their order or
    spaces."""
    return tuple(sorted(" ".join(text.split()) for text in references if text.strip()))


def _is_transposed(references: Any) -> bool:
    """torch's default collation turns a column of lists into a list of tuples, of which the first
    holds every image's first reference. Only a square batch would then pass unnoticed."""
    return (
        isinstance(references, list)
        and len(references) > 1
        and all(isinstance(cell, tuple) and len(cell) == len(references) for cell in references)
    )


def _checked_captions(captions: Any, expected: int, kind: str, weights: Any) -> list[str]:
    texts = _in_order(captions, "captions")
    if len(texts) != expected:
        raise BlindcapError(
            f"Got {expected:,} {kind} but {len(texts):,} captions. Give as many of each."
        )
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise BlindcapError(f"captions[{index}] is {excerpt(text)}, but must be a string.")
    if weights is not None and not _are_weights(weights):
        raise BlindcapError(
            f'weights is {excerpt(weights)}. Give a number for each score: {{"cider_d": 1}}.'
        )
    return texts


def _in_order(values: Any, name: str) -> list[Any]:
    """A DataFrame's column counts by position, whatever its index."""
    return as_list(as_plain(values.tolist() if hasattr(values, "tolist") else values), name)


def _are_weights(weights: Any) -> bool:
    return isinstance(weights, Mapping) and all(
        isinstance(weight, Real) and np.isfinite(float(weight)) for weight in weights.values()
    )
