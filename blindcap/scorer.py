"""Scores inside a training loop, against references that are prepared once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np

from blindcap.completions import RewardFunction
from blindcap.reading.ids import image_id, line_id
from blindcap.reading.memory import as_plain
from blindcap.reading.suspicious import markup_findings
from blindcap.reading.systems import Source, load_captions, load_system
from blindcap.scoring.contract import Metric
from blindcap.scoring.corpus import Floats, Vocabulary
from blindcap.scoring.inputs import References, Texts
from blindcap.scoring.length import Length
from blindcap.scoring.lists import as_list
from blindcap.scoring.statistics import Prepared, Statistics
from blindcap.studies.core.audit import check_references
from blindcap.studies.core.options import FOR_SCORER, Metrics, Options, also_takes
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

    @also_takes(FOR_SCORER)
    def __init__(
        self,
        references: Source,
        metrics: Metrics = None,
        *,
        end_token: bool = False,
        **keywords: Any,
    ) -> None:
        """With `end_token`, the n-gram rewards count the end of a caption as one more word."""
        options = replace(Options.of(keywords, FOR_SCORER), metrics=metrics)
        chosen = [*options.load_metrics(["cider_d"]), Length()]
        self._prediction_options = options.reading("prediction")
        self._truth = load_captions(references, options.reading("reference"), "references")
        self._truth.by_image = {k: texts for k, texts in self._truth.by_image.items() if texts}
        by_image = self._truth.by_image
        self._row_of = {image: row for row, image in enumerate(by_image)}
        groups = list(by_image.values())
        self._prepared = Prepared(
            chosen,
            References.of(
                list(by_image),
                groups,
                pictures=options.pictures(),
                language=options.caption_language,
            ),
        )
        if not by_image:
            raise BlindcapError(f"{self._truth.source} holds no captions. Give references.")
        options.caption_language.check(self._truth.source, self._prepared.references.texts.text)
        check_references(self._prepared.references, self._truth.source)
        for metric in chosen:
            self._prepared.counter(metric)
        self._ended = _with_end_token(self._prepared) if end_token else None
        self._warned_of: set[str] = set()

    def rewards(
        self,
        image_ids: Sequence[Any],
        captions: Sequence[str],
        weights: Mapping[str, float] | None = None,
    ) -> Floats:
        """A number for each caption. Ids may repeat; for references in a list, they are indices.

        It is the first metric's main score, negated if lower is better. `weights`, such as
        `{"cider_d": 1, "bleu_4": 0.5}`, gives a weighted sum of scores in its place.
        """
        images = _in_order(image_ids, "image_ids")
        texts = _in_order(captions, "captions")
        if len(images) != len(texts):
            raise BlindcapError(
                f"Got {len(images):,} image ids but {len(texts):,} captions. Give an id for each."
            )
        for index, text in enumerate(texts):
            if not isinstance(text, str):
                raise BlindcapError(f"captions[{index}] is {excerpt(text)}, but must be a string.")
        if weights is not None and not _are_weights(weights):
            raise BlindcapError(
                f'weights is {excerpt(weights)}. Give a number for each score: {{"cider_d": 1}}.'
            )
        if not texts:
            return np.zeros(0)
        with each_kind_once(self._warned_of):
            for finding in markup_findings(texts, with_prompts=False):
                warn(f"rewards: {finding} reward_function() takes the answer from its tags.")
            statistics = self._rewarded(list(map(self._row, images)), texts, self._needed(weights))
        scores = statistics.per_image()
        if not weights:
            main = next(output for output in statistics.outputs if output.role == "headline")
            weights = {main.name: 1 if main.higher_is_better else -1}
        if unknown := [name for name in weights if name not in scores]:
            raise BlindcapError(f"This scorer has no {unknown[0]!r}, only {', '.join(scores)}.")
        if undefined := [name for name in weights if np.isnan(scores[name]).any()]:
            image = images[int(np.isnan(scores[undefined[0]]).argmax())]
            raise BlindcapError(
                f"{undefined[0]} has no value for image {image}. CIDEr-D needs the references of "
                "at least two images, and a metric with labels needs those of the image."
            )
        return np.sum([weight * scores[name] for name, weight in weights.items()], axis=0)

    def reward_function(
        self,
        id_column: str = "image_id",
        weights: Mapping[str, float] | None = None,
        *,
        starts_in_reasoning: bool | None = None,
    ) -> RewardFunction:
        """`rewards` for TRL's `reward_funcs`. The dataset's `id_column` names the images.

        `starts_in_reasoning` says whether the prompt has opened the model's `<think>`. By default
        that is read from the prompts, which cannot show what a chat template adds to messages.
        """
        name = "blindcap" if weights else self._prepared.metrics[0].key
        rewards = partial(self.rewards, weights=weights)
        return RewardFunction(rewards, id_column, name, starts_in_reasoning)

    def score(self, predictions: Source) -> dict[str, float]:
        """One system's corpus scores as flat numbers: `bleu_4`, `cider_d`, `length` and so on."""
        with each_kind_once(self._warned_of):
            system = load_system(
                "predictions", as_plain(predictions), self._truth, self._prediction_options
            )
            self._prepared.references.texts.language.check(system.file.source, system.captions)
            rows = [self._row_of[image] for image in system.images]
            return self._measure(rows, system.captions, self._prepared.metrics).totals()

    def _needed(self, weights: Mapping[str, float] | None) -> Sequence[Metric]:
        """A name that no metric declares may yet be one of several that a user's class gives."""
        metrics = self._prepared.metrics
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

    def _rewarded(
        self, rows: list[int], captions: list[str], metrics: Sequence[Metric]
    ) -> Statistics:
        ended = [metric for metric in metrics if self._ended and metric in self._ended.metrics]
        found = dict(self._measure(rows, captions, [m for m in metrics if m not in ended]).rows)
        if self._ended and ended:
            references = self._ended.references.take(np.array(rows))
            tokens = [f"{references.texts.language.tokens(text)} {_END}" for text in captions]
            found |= self._ended.measure(references.predicted(tokens, are_tokens=True), ended).rows
        return Statistics({metric: found[metric] for metric in metrics})

    def _measure(
        self, rows: list[int], captions: list[str], metrics: Sequence[Metric]
    ) -> Statistics:
        references = self._prepared.references.take(np.array(rows))
        return self._prepared.measure(references.predicted(captions), metrics)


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


def _in_order(values: Any, name: str) -> list[Any]:
    """A DataFrame's column counts by position, whatever its index."""
    return as_list(as_plain(values.tolist() if hasattr(values, "tolist") else values), name)


def _are_weights(weights: Any) -> bool:
    return isinstance(weights, Mapping) and all(
        isinstance(weight, Real) and np.isfinite(float(weight)) for weight in weights.values()
    )
