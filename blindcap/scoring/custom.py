"""Users' own metrics: a function, or a class with pycocoevalcap's `compute_score`."""

from __future__ import annotations

import importlib
import math
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from functools import reduce
from typing import Any

import numpy as np

from blindcap.reading.ids import as_number
from blindcap.results import Output
from blindcap.scoring.contract import DirectMetric, Metric, MetricOptions, mean_rows
from blindcap.scoring.corpus import Floats
from blindcap.scoring.inputs import Predictions
from blindcap.support.errors import BlindcapError, excerpt, first_line
from blindcap.support.notices import warn

_SAME_MEAN = 1e-6  # Relative. A mean taken in single precision is still the mean.


@contextmanager
def _running(name: str, doing: str = "failed") -> Iterator[None]:
    """The user's code may fail in any way, and may print, which would break --json."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        raise BlindcapError(
            f"The metric {name} {doing} ({type(error).__name__}: {first_line(error)})."
        ) from error


def _imported(spec: str) -> Any:
    """`module:name`. The module may lie in the working folder, or be given as a path to a file."""
    module, _, name = spec.rpartition(":")
    folder = os.getcwd()
    if module.endswith(".py"):
        folder, module = os.path.split(os.path.abspath(module.removesuffix(".py")))
    # Last, so that no file of the user's shadows a library, and for good, for the module's own
    # later imports.
    if folder not in sys.path:
        sys.path.append(folder)
    importlib.invalidate_caches()
    with _running(spec, "cannot be imported"):
        return reduce(getattr, name.split("."), importlib.import_module(module))


def users_metric(item: Any, options: MetricOptions) -> Metric:
    found = _imported(item) if isinstance(item, str) else item
    if isinstance(found, type):
        with _running(found.__name__, "cannot be created"):
            found = found(options) if issubclass(found, Metric) else found()
    if isinstance(found, Metric):
        return found
    if hasattr(found, "compute_score"):
        return ClassMetric(found, options)
    if callable(found):
        return FunctionMetric(found, options)
    raise BlindcapError(
        f"The metric {excerpt(item)} is neither a function nor a class with compute_score."
    )


def _output(code: Any, key: str, label: str, position: int | None = None) -> Output:
    higher_is_better = bool(getattr(code, "higher_is_better", True))
    return Output(
        key, label, higher_is_better, position=position, scale=getattr(code, "scale", 100)
    )


def _checked(name: str, values: Any, predictions: Predictions) -> Floats:
    """One finite number for each image, or an error that names the metric."""
    images = predictions.image_ids
    with _running(name, "must return a number for each image"):
        if isinstance(values, str | Mapping):
            raise TypeError(f"it returned a {type(values).__name__}, not a list")
        listed = values.tolist() if hasattr(values, "tolist") else values
        numbers = np.array([float(value) for value in listed])
    if len(numbers) != len(images):
        raise BlindcapError(
            f"The metric {name} returned {len(numbers):,} numbers for {len(images):,} images. "
            "Return one for each image, in order."
        )
    if not np.isfinite(numbers).all():
        row = int(np.isfinite(numbers).argmin())
        raise BlindcapError(
            f"The metric {name} returned {'NaN' if np.isnan(numbers[row]) else numbers[row]} for "
            f"image {images[row]}. Return a finite number, for empty captions too."
        )
    return numbers


class FunctionMetric(DirectMetric):
    def __init__(self, function: Any, options: MetricOptions) -> None:
        super().__init__(options)
        named = getattr(function, "func", function)  # A `partial` has no name of its own.
        self._name = getattr(named, "__name__", type(named).__name__).strip("<>")
        self._function, self.outputs = function, [_output(function, self._name, self._name)]

    def statistics(self, predictions: Predictions) -> Floats:
        references = predictions.references
        with _running(self._name):
            values = self._function(
                predictions=list(predictions.texts.text),
                references=references.grouped(references.texts.text),
                image_ids=list(predictions.image_ids),
            )
        return mean_rows(_checked(self._name, values, predictions))


class ClassMetric(DirectMetric):
    depends_on_set = True  # It may weigh words by the whole set, as CIDEr does.

    def __init__(self, scorer: Any, options: MetricOptions) -> None:
        super().__init__(options)
        with _running(type(scorer).__name__):
            label = scorer.method() if hasattr(scorer, "method") else type(scorer).__name__
        self._scorer, self._name = scorer, str(label)
        self.outputs = [_output(scorer, self._name.lower(), self._name)]
        self._not_means: dict[str, float] = {}

    def statistics(self, predictions: Predictions) -> Floats:
        # Some scorers answer in the order of their dicts and some, like SPICE, in that of the
        # sorted keys. Given sorted dicts, both do the same.
        keys = _keys(predictions)
        order = sorted(range(len(keys)), key=keys.__getitem__)
        references = predictions.references.grouped(predictions.references.texts.tokens)
        with _running(self._name):
            corpus, by_image = self._scorer.compute_score(
                {keys[row]: references[row] for row in order},
                {keys[row]: [predictions.texts.tokens[row]] for row in order},
            )
            if np.ndim(corpus):  # Several scores at once, like pycocoevalcap's Bleu.
                self.outputs = [
                    _output(self._scorer, self._name.lower(), f"{self._name}-{n + 1}", n)
                    for n in range(len(corpus))
                ]
            else:
                corpus, by_image = [corpus], [by_image]
            wholes = list(map(float, corpus))
            parts = [[_plain_value(value) for value in values] for values in by_image]
        in_order = predictions.take(np.array(order))
        columns = [_checked(self._name, part, in_order)[np.argsort(order)] for part in parts]
        self._not_means = {}
        for output, whole, column in zip(self.outputs, wholes, columns, strict=True):
            if not math.isfinite(whole):
                raise BlindcapError(f"The metric {self._name} returned NaN as its corpus score.")
            if not math.isclose(whole, column.mean(), rel_tol=_SAME_MEAN, abs_tol=1e-12):
                self._not_means[output.name] = whole
        if self._not_means:
            warn(
                f"{self._name} has no interval and no test: its corpus score is not the mean of "
                "its per-image numbers, so resampling those would describe another score."
            )
        return mean_rows(*columns)

    def corpus_scores(self, predictions: Predictions) -> Mapping[str, float]:
        return self._not_means


def _keys(predictions: Predictions) -> list[Any]:
    """The ids as COCO's tools have them. Where an image comes several times, each is `id#row`."""
    images = predictions.image_ids
    if len(set(images)) < len(images):
        return [f"{image}#{row}" for row, image in enumerate(images)]
    numbers = list(map(as_number, images))
    return numbers if all(isinstance(number, int) for number in numbers) else list(images)


def _plain_value(value: Any) -> Any:
    """SPICE gives each image a dict, whose overall F-score is its score."""
    return value["All"]["f"] if isinstance(value, Mapping) and "All" in value else value
