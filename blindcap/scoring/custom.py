"""Users' own metrics: a function, or a class with pycocoevalcap's `compute_score`."""

from __future__ import annotations

import inspect
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from blindcap.reading.ids import as_number
from blindcap.scoring.contract import DirectMetric, Metric, PreparedMetric, mean_rows
from blindcap.scoring.corpus import Floats
from blindcap.scoring.inputs import Predictions, References
from blindcap.scoring.output import Output
from blindcap.scoring.plug_ins import PlugIn
from blindcap.support.errors import BlindcapError, excerpt, listed
from blindcap.support.notices import warn

_SAME_MEAN = 1e-6  # Relative. A mean taken in single precision is still the mean.
_TRIAL_IMAGES = 32
# pycocoevalcap's own classes keep their usual places in a paper's table.
_PLACES_OF_COCO_CLASSES = {"bleu": 1, "meteor": 2, "spice": 5}


def users_metric(item: Any, settings: Mapping[str, Any]) -> Metric:
    plug_in = PlugIn(item)
    code = plug_in.code
    if isinstance(code, type) and issubclass(code, Metric):
        return code.configured(settings)
    if isinstance(code, Metric):
        return code
    if hasattr(code, "compute_score"):
        return ClassMetric(plug_in)
    if callable(code):
        return FunctionMetric(plug_in)
    raise BlindcapError(
        f"The metric {excerpt(item)} is neither a function nor a class with compute_score."
    )


def _created(plug_in: PlugIn) -> Any:
    if not isinstance(plug_in.code, type):
        return plug_in.code
    with plug_in.running(plug_in.code.__name__, "cannot be created"):
        return plug_in.code()


def _output(code: Any, key: str, label: str, **more: Any) -> Output:
    higher_is_better = bool(getattr(code, "higher_is_better", True))
    return Output(
        key,
        label,
        higher_is_better,
        scale=getattr(code, "scale", 100),
        meaning=str(getattr(code, "meaning", "")),
        place_in_papers=_PLACES_OF_COCO_CLASSES.get(key, math.inf),
        **more,
    )


def _checked(
    plug_in: PlugIn, name: str, values: Any, images: Sequence[str], may_lack: bool = False
) -> Floats:
    """One finite number for each image, or an error that names the metric. If it `may_lack` some,
    None and NaN stand for those."""
    with plug_in.running(name, "must return a number for each image"):
        if isinstance(values, str | Mapping):
            raise TypeError(f"it returned a {type(values).__name__}, not a list")
        items = values.tolist() if hasattr(values, "tolist") else values
        numbers = np.array([math.nan if may_lack and v is None else float(v) for v in items])
    if len(numbers) != len(images):
        raise BlindcapError(
            f"The metric {name} returned {len(numbers):,} numbers for {len(images):,} images. "
            "Return one for each image, in order."
        )
    is_usable = np.isfinite(numbers) | (may_lack & np.isnan(numbers))
    if not is_usable.all():
        row = int(is_usable.argmin())
        raise BlindcapError(
            f"The metric {name} returned {'NaN' if np.isnan(numbers[row]) else numbers[row]} for "
            f"image {images[row]}. Return a finite number, for empty captions too."
        )
    return numbers


class FunctionMetric(DirectMetric):
    """It returns a number for each image, or several scores: as a dict of such lists, or as a dict
    for each image. Their names are `learned` from its first answer."""

    def __init__(self, plug_in: PlugIn) -> None:
        self._plug_in = plug_in
        self._function = _created(plug_in)
        named = getattr(self._function, "func", self._function)  # A `partial` has no name.
        self._name = getattr(named, "__name__", type(named).__name__).strip("<>")
        self.outputs = [_output(self._function, self._name, self._name)]
        self._keywords = _keywords_of(self._function)
        declared = getattr(self._function, "needs_references", "references" in self._keywords)
        self.needs_references = bool(declared)
        self.is_costly = bool(getattr(self._function, "is_costly", False))
        self.batch_size = int(getattr(self._function, "batch_size", 1))
        version = getattr(self._function, "version", None)
        if self.is_costly and version is None:
            raise BlindcapError(
                f"The metric {self._name} is costly, so its answers are kept for later runs, and "
                f'it needs a version: {self._name}.version = "1". Change that whenever its code, '
                "its settings or its model change."
            )
        if version is not None:
            self.signature = {f"{self._name}_version": str(version)}
        self._identity = _home_of(named), self._name, str(version)

    def __reduce__(self) -> tuple[Any, ...]:
        return FunctionMetric, (self._plug_in,)

    @property
    def identity(self) -> object:
        return self._identity

    def outputs_of(self, rows: Floats) -> Sequence[Output]:
        if not self.learned:
            return self.outputs
        first, *others = self.learned
        more = (_output(self._function, n, n, role="score", is_ranked=True) for n in others)
        return [_output(self._function, first, first), *more]

    def statistics(self, predictions: Predictions) -> Floats:
        references = predictions.references
        images = predictions.image_ids
        arguments = {
            "predictions": list(predictions.texts.text),
            "references": references.grouped(references.texts.text),
            "image_ids": list(images),
        }
        with self._plug_in.running(self._name):
            values = self._function(**{name: arguments[name] for name in self._keywords})
        by_name = self._by_name(values)
        if not by_name and self.learned:  # It has several scores, and gave none this time.
            by_name = dict.fromkeys(self.learned, values)
        columns = [
            _checked(self._plug_in, self._name, column, images, self.is_costly)
            for column in (by_name.values() if by_name else [values])
        ]
        rows = mean_rows(*columns)
        is_empty = np.array([not text.strip() for text in predictions.texts.text])
        if np.isnan(rows[is_empty]).any() and not self.outputs[0].higher_is_better:
            raise BlindcapError(
                f"The metric {self._name} gave no score for an empty caption. Return its worst "
                "score for those, or a system would gain by skipping the hard images."
            )
        rows[is_empty] = np.nan_to_num(rows[is_empty])
        rows[np.isnan(rows).any(axis=1)] = 0  # A costly function gave that caption no score.
        return rows

    def _by_name(self, values: Any) -> Mapping[str, Any]:
        """Nothing if the function gives one score."""
        if isinstance(values, list) and any(isinstance(row, Mapping) for row in values):
            records = [row if isinstance(row, Mapping) else {} for row in values]
            names = dict.fromkeys(name for record in records for name in record)
            values = {name: [record.get(name) for record in records] for name in names}
        is_by_name = isinstance(values, Mapping) and all(
            isinstance(name, str) and np.ndim(column) == 1 for name, column in values.items()
        )
        if not is_by_name or not values:
            return {}
        self.learned = self.learned or list(values)
        if set(values) != set(self.learned):
            raise BlindcapError(
                f"The metric {self._name} returned the scores {listed(list(values))}, and before "
                f"that {listed(self.learned)}. Return the same ones every time."
            )
        return {name: values[name] for name in self.learned}


def _home_of(function: Any) -> tuple[str, str]:
    """Its file and its name there, since other functions may have the same name and version."""
    defined = function if hasattr(function, "__qualname__") else type(function)
    module = inspect.getmodule(defined)
    return getattr(module, "__file__", None) or str(defined.__module__), defined.__qualname__


def _keywords_of(function: Any) -> list[str]:
    """Those of the three that it takes. All, where that cannot be told."""
    offered = ["predictions", "references", "image_ids"]
    try:
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):
        return offered
    takes_any = any(one.kind == one.VAR_KEYWORD for one in parameters.values())
    return [name for name in offered if takes_any or name in parameters or name == "predictions"]


class ClassMetric(Metric):
    depends_on_set = True  # It may weigh words by the whole set, as CIDEr does.

    def __init__(self, plug_in: PlugIn) -> None:
        self._plug_in = plug_in
        self.scorer = _created(plug_in)
        if getattr(self.scorer, "is_costly", False):
            raise BlindcapError(
                f"{type(self.scorer).__name__} scores a whole set at once, so its answers cannot "
                "be kept caption by caption. Write a costly metric as a function."
            )
        with plug_in.running(type(self.scorer).__name__):
            has_method = hasattr(self.scorer, "method")
            self.name = str(self.scorer.method() if has_method else type(self.scorer).__name__)
        self.outputs = [_output(self.scorer, self.name.lower(), self.name)]

    def __reduce__(self) -> tuple[Any, ...]:
        return ClassMetric, (self._plug_in,)

    def outputs_of(self, rows: Floats) -> Sequence[Output]:
        """Of several scores at once, as pycocoevalcap's Bleu gives, the last is the main one."""
        scores = rows.shape[-1] - 1
        if scores == 1:
            return self.outputs
        roles = ["score"] * (scores - 1) + ["headline"]
        return [
            _output(
                self.scorer,
                self.key,
                f"{self.name}-{n + 1}",
                position=n,
                role=role,
                is_studied=n == 0,
            )
            for n, role in enumerate(roles)
        ]

    def prepare(self, references: References) -> PreparedMetric:
        return PreparedClass(self, references)

    def compute(self, references: References, tokens: Sequence[str]) -> tuple[list[float], Floats]:
        """One call of `compute_score`: the corpus scores, and a column of images for each."""
        # Some scorers answer in the order of their dicts and some, like SPICE, in that of the
        # sorted keys. Given sorted dicts, both do the same.
        keys, groups = _keys(references.image_ids), references.grouped(references.texts.tokens)
        order = sorted(range(len(keys)), key=keys.__getitem__)
        with self._plug_in.running(self.name):
            corpus, by_image = self.scorer.compute_score(
                {keys[row]: groups[row] for row in order},
                {keys[row]: [tokens[row]] for row in order},
            )
            if not np.ndim(corpus):
                corpus, by_image = [corpus], [by_image]
            wholes = list(map(float, corpus))
            parts = [[_plain_value(value) for value in values] for values in by_image]
        images = [references.image_ids[row] for row in order]
        columns = [_checked(self._plug_in, self.name, part, images) for part in parts]
        if not all(map(math.isfinite, wholes)):
            raise BlindcapError(f"The metric {self.name} returned NaN as its corpus score.")
        return wholes, np.column_stack(columns)[np.argsort(order)]


class PreparedClass(PreparedMetric):
    def __init__(self, metric: ClassMetric, references: References) -> None:
        self._metric, self._references = metric, references

    def statistics(self, predictions: Predictions) -> Floats:
        return self.measure(predictions)[0]

    def measure(self, predictions: Predictions) -> tuple[Floats, Mapping[str, float]]:
        is_batch = predictions.references is not self._references
        wholes, table = (
            ([], self._among_all_images(predictions))
            if is_batch and self._needs_all_images
            else self._metric.compute(predictions.references, predictions.texts.tokens)
        )
        rows = mean_rows(*table.T)
        not_means = {
            output.name: whole
            for output, whole, column in zip(
                self._metric.outputs_of(rows), wholes, table.T, strict=False
            )
            if not math.isclose(whole, column.mean(), rel_tol=_SAME_MEAN, abs_tol=1e-12)
        }
        if not_means and not is_batch:
            warn(
                "{metric} has no interval and no test: its corpus score is not the mean of its "
                "per-image numbers, so resampling those would describe another score.",
                metric=self._metric.name,
            )
        return rows, not_means

    @cached_property
    def _stand_ins(self) -> list[str]:
        """For each image a caption that is partly right: the start of its first reference."""
        tokens = self._references.texts.tokens
        return [
            tokens[first].rpartition(" ")[0] or tokens[first] for first in self._references.first
        ]

    @cached_property
    def _needs_all_images(self) -> bool:
        """Whether an image's score depends on the others: as the class says, or else on trial."""
        if (declared := getattr(self._metric.scorer, "depends_on_set", None)) is not None:
            return bool(declared)
        size = min(_TRIAL_IMAGES, len(self._references.counts))
        alone, among = (
            self._metric.compute(self._references.take(np.arange(n)), self._stand_ins[:n])[1]
            for n in (1, size)
        )
        if np.allclose(alone[0], among[0], rtol=1e-4, atol=1e-7) and among[0].any():
            return False
        if size < len(self._references.counts):
            warn(
                "{metric} weighs words by all the references, so every batch is scored among all "
                "of them. That is slow; the built-in cider_d counts them only once.",
                metric=self._metric.name,
            )
        return True

    def _among_all_images(self, batch: Predictions) -> Floats:
        """Each image must be there exactly once, so its n-th caption goes into the n-th call."""
        row_of = {key: row for row, key in enumerate(_identities(self._references))}
        calls: list[dict[int, int]] = []
        seen: Counter[int] = Counter()
        for index, row in enumerate(map(row_of.__getitem__, _identities(batch.references))):
            calls += [{}] * (seen[row] == len(calls))
            calls[seen[row]][row] = index
            seen[row] += 1
        found: dict[int, Floats] = {}
        for index_of in calls:
            tokens = list(self._stand_ins)
            for row, index in index_of.items():
                tokens[row] = batch.texts.tokens[index]
            table = self._metric.compute(self._references, tokens)[1]
            found |= {index: table[row] for row, index in index_of.items()}
        return np.array([found[index] for index in sorted(found)])


def _identities(references: References) -> list[tuple[str, ...]]:
    groups = references.grouped(references.texts.tokens)
    return [(image, *group) for image, group in zip(references.image_ids, groups, strict=True)]


def _keys(images: Sequence[str]) -> list[Any]:
    """The ids as COCO's tools have them. Where an image comes several times, each is `id#row`."""
    if len(set(images)) < len(images):
        return [f"{image}#{row}" for row, image in enumerate(images)]
    numbers = list(map(as_number, images))
    return numbers if all(isinstance(number, int) for number in numbers) else list(images)


def _plain_value(value: Any) -> Any:
    """SPICE gives each image a dict, whose overall F-score is its score."""
    return value["All"]["f"] if isinstance(value, Mapping) and "All" in value else value
