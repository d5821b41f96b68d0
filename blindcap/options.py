"""The keywords that the public functions share, and the settings that each layer makes of them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

from blindcap.reading.captions import ReadOptions
from blindcap.scoring.contract import Metric, MetricOptions
from blindcap.scoring.registry import load_metrics
from blindcap.support.errors import BlindcapError

PathLike = str | os.PathLike[str]
Names = PathLike | Sequence[PathLike] | None
# A name such as "cider_d", "module:function", a function, a class or its instance; or several.
Metrics = Any


def names(value: Names) -> tuple[str, ...]:
    several = value if isinstance(value, list | tuple) else [] if value is None else [value]
    return tuple(map(str, several))


def path_or_none(value: PathLike | None) -> str | None:
    return os.fspath(value) if value else None


@dataclass(frozen=True)
class Options:
    """docs/python-api.md describes each. A function that lacks one leaves it at its default."""

    metrics: Metrics = None
    objects: Any = None
    synonyms: PathLike | None = None
    meteor_data: PathLike | None = None
    accord_weights: PathLike | None = None
    brevity_penalty: bool = True
    split: Names = None
    id_column: Names = None
    caption_column: Names = None
    reference_column: Names = None
    prediction_column: Names = None
    reference_id_column: Names = None
    prediction_id_column: Names = None
    common_images: bool = False
    first_sentence: bool = False
    baseline: str | None = None
    resamples: int = 1000
    seed: int = 0
    per_image: bool | PathLike = False
    tagger: PathLike | None = None

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """From a function's `locals()`, so that it need not list its keywords a second time."""
        return cls(**{f.name: arguments[f.name] for f in fields(cls) if f.name in arguments})

    def reading(self, role: Literal["reference", "prediction"]) -> ReadOptions:
        is_reference = role == "reference"
        ids = self.reference_id_column if is_reference else self.prediction_id_column
        captions = self.reference_column if is_reference else self.prediction_column
        return ReadOptions(
            splits=names(self.split),
            id_columns=names(self.id_column),
            caption_columns=names(self.caption_column),
            role=role,
            role_id_columns=names(ids),
            role_caption_columns=names(captions),
        )

    def load_metrics(self, default: Sequence[str]) -> list[Metric]:
        options = MetricOptions(
            brevity_penalty=self.brevity_penalty,
            objects=self.objects,
            synonyms=path_or_none(self.synonyms),
            meteor_data=path_or_none(self.meteor_data),
            accord_weights=path_or_none(self.accord_weights),
        )
        metrics = load_metrics(default if self.metrics is None else self.metrics, options)
        keys = {output.key for metric in metrics for output in metric.outputs}
        if self.objects is not None and "chair_s" not in keys:
            raise BlindcapError("--objects is for CHAIR alone. Add chair to --metrics.")
        return metrics

    @property
    def per_image_file(self) -> str | None:
        return None if isinstance(self.per_image, int) else path_or_none(self.per_image)
