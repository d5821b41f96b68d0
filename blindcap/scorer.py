"""Scores inside a training loop, against references that are prepared once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from blindcap.experiments.audit import check_references
from blindcap.options import Metrics, Names, Options, PathLike
from blindcap.reading.ids import image_id, line_id
from blindcap.reading.memory import as_plain
from blindcap.reading.systems import Source, load_captions, load_system
from blindcap.scoring.contract import Metric, MetricOptions
from blindcap.scoring.corpus import Floats
from blindcap.scoring.inputs import References
from blindcap.scoring.length import Length
from blindcap.scoring.lists import as_list
from blindcap.scoring.statistics import Prepared, Statistics
from blindcap.support.errors import BlindcapError, excerpt


class Scorer:
    """CIDEr-D's document frequencies come from all the references given here, so a caption's score
    does not depend on its batch. A scorer pickles, for data-loader workers.

    >>> scorer = Scorer({1: ["a dog runs"], 2: ["two cats sleep"]})
    >>> scorer.rewards([1, 1], ["a dog runs", "two cats"]).round(2).tolist()
    [7.5, 0.0]
    """

    def __init__(
        self,
        references: Source,
        metrics: Metrics = None,
        *,
        objects: Any = None,
        synonyms: PathLike | None = None,
        meteor_data: PathLike | None = None,
        accord_weights: PathLike | None = None,
        brevity_penalty: bool = True,
        split: Names = None,
        id_column: Names = None,
        caption_column: Names = None,
    ) -> None:
        options = Options.among(locals())
        chosen = [*options.load_metrics(["cider_d"]), Length(MetricOptions())]
        self._prediction_options = options.reading("prediction")
        self._truth = load_captions(references, options.reading("reference"), "references")
        self._truth.by_image = {k: texts for k, texts in self._truth.by_image.items() if texts}
        by_image = self._truth.by_image
        self._row_of = {image: row for row, image in enumerate(by_image)}
        self._prepared = Prepared(chosen, References.of(list(by_image), list(by_image.values())))
        if not by_image:
            raise BlindcapError(f"{self._truth.source} holds no captions. Give references.")
        check_references(self._prepared.references, self._truth.source)
        for metric in chosen:
            self._prepared.counter(metric)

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
        images = as_list(as_plain(image_ids), "image_ids")
        texts = as_list(as_plain(captions), "captions")
        if len(images) != len(texts):
            raise BlindcapError(
                f"Got {len(images):,} image ids but {len(texts):,} captions. Give an id for each."
            )
        for index, text in enumerate(texts):
            if not isinstance(text, str):
                raise BlindcapError(f"captions[{index}] is {excerpt(text)}, but must be a string.")
        metrics = self._prepared.metrics
        if not weights:
            main = next(output for output in metrics[0].outputs if output.role == "headline")
            weights = {main.name: 1 if main.higher_is_better else -1}
        metric_of = {output.name: metric for metric in metrics for output in metric.outputs}
        if unknown := [name for name in weights if name not in metric_of]:
            raise BlindcapError(f"This scorer has no {unknown[0]!r}, only {', '.join(metric_of)}.")
        if not texts:
            return np.zeros(0)
        needed = list(dict.fromkeys(metric_of[name] for name in weights))
        scores = self._measure(list(map(self._row, images)), texts, needed).per_image()
        if undefined := [name for name in weights if np.isnan(scores[name]).any()]:
            image = images[int(np.isnan(scores[undefined[0]]).argmax())]
            raise BlindcapError(
                f"{undefined[0]} has no value for image {image}. CIDEr-D needs the references of "
                "at least two images, and CHAIR the image's labels."
            )
        return np.sum([weight * scores[name] for name, weight in weights.items()], axis=0)

    def score(self, predictions: Source) -> dict[str, float]:
        """One system's corpus scores as flat numbers: `bleu_4`, `cider_d`, `length` and so on."""
        system = load_system(
            "predictions", as_plain(predictions), self._truth, self._prediction_options
        )
        rows = [self._row_of[image] for image in system.images]
        return self._measure(rows, system.captions, self._prepared.metrics).totals()

    def _row(self, image: Any) -> int:
        is_index = self._truth.line_aligned and isinstance(image, Integral)
        row = self._row_of.get(line_id(image + 1) if is_index else image_id(image))
        if row is None:
            raise BlindcapError(
                f"{self._truth.source} has no references for image {excerpt(image)}. "
                "Create the scorer with the references of every image that it will see."
            )
        return row

    def _measure(
        self, rows: list[int], captions: list[str], metrics: Sequence[Metric]
    ) -> Statistics:
        references = self._prepared.references.take(np.array(rows))
        return self._prepared.measure(references.predicted(captions), metrics)
