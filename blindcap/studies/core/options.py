"""What a command was asked for, and the settings that each layer makes of that."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from blindcap.reading.captions import ReadOptions
from blindcap.reading.labels import is_column
from blindcap.reading.pictures import Pictures
from blindcap.reading.sources import Source
from blindcap.scoring.contract import Metric
from blindcap.scoring.flags import BUILT_IN_FLAGS
from blindcap.scoring.registry import DEFAULT, load_metrics
from blindcap.scoring.signature import has_brevity_penalty, metric_fields, signature
from blindcap.support.errors import BlindcapError, check_range
from blindcap.text.language import Language
from blindcap.translator.decoding.settings import Decoding

PathLike = str | os.PathLike[str]
Names = PathLike | Sequence[PathLike] | None
# A name such as "cider_d", "module:function", a function, a class or its instance; or several.
Metrics = Any
Command = Literal["score", "bounds", "blind", "report"]
Function = TypeVar("Function", bound=Callable[..., Any])

_REFERENCES = (
    "split",
    "id_column",
    "caption_column",
    "reference_column",
    "reference_id_column",
    "language",
    "segmenter",
)
_PREDICTIONS = ("prediction_column", "prediction_id_column")
FOR_SCORER = ("images", *_REFERENCES, *_PREDICTIONS)
FOR_AGREEMENT = ("metrics", "images", *_REFERENCES, "resamples", "seed")
FOR_PROBE = (*FOR_AGREEMENT, *_PREDICTIONS)
FOR_AUDITS = (
    *FOR_AGREEMENT,
    *_PREDICTIONS,
    "system_column",
    "common_images",
    "first_sentence",
    "whole_sentences",
    "clean",
    "by",
    "costly_controls",
    "baseline",
    "item",
    "per_image",
)


def names(value: Names) -> tuple[str, ...]:
    several = value if isinstance(value, list | tuple) else [] if value is None else [value]
    return tuple(map(str, several))


def path_or_none(value: PathLike | None) -> str | None:
    return os.fspath(value) if value else None


@dataclass(frozen=True)
class Options:
    """docs/python-api.md describes each. A function that lacks one leaves it at its default."""

    metrics: Metrics = None
    metric_settings: Mapping[str, Any] = field(default_factory=dict)  # Such as `accord_weights`.
    images: PathLike | None = None
    language: str | None = None
    segmenter: str | None = None
    split: Names = None
    id_column: Names = None
    caption_column: Names = None
    reference_column: Names = None
    prediction_column: Names = None
    reference_id_column: Names = None
    prediction_id_column: Names = None
    system_column: str | None = None
    common_images: bool = False
    first_sentence: bool = False
    whole_sentences: bool = False
    clean: bool = False
    by: PathLike | Mapping[Any, Any] | None = None
    costly_controls: bool = False
    baseline: str | None = None
    resamples: int = 1000
    seed: int = 0
    per_image: bool | PathLike = False

    # Only some of the audits have these.
    command: Command = "score"
    output_dir: PathLike | None = None
    categories: str | Sequence[str] | None = None
    tagger: PathLike | None = None
    model: Names = None
    style_from: Source | None = None
    decoding: Decoding = field(default_factory=Decoding)
    order_seeds: int = 1
    allow_training_images: bool = False
    skip_training_images: bool = False
    train: Source | None = None
    train_split: Names = None
    note: str | None = None
    item: str | None = None

    def __post_init__(self) -> None:
        check_range("--order-seeds", self.order_seeds, 1, 100)

    @classmethod
    def of(cls, keywords: Mapping[str, Any], shared: Sequence[str], **own: Any) -> Options:
        """A keyword that is not `shared` must be a metric's, which loading the metrics checks."""
        settings = {name: value for name, value in keywords.items() if name not in shared}
        given = {name: keywords[name] for name in shared if name in keywords}
        return cls(**given, **own, metric_settings=settings)

    def reading(self, role: Literal["reference", "prediction"]) -> ReadOptions:
        is_reference = role == "reference"
        ids = self.reference_id_column if is_reference else self.prediction_id_column
        captions = self.reference_column if is_reference else self.prediction_column
        return ReadOptions(
            splits=names(self.split),
            id_columns=names(self.id_column),
            caption_columns=names(self.caption_column),
            role=role,
            language=self.caption_language.code,
            role_id_columns=names(ids),
            role_caption_columns=names(captions),
            system_column=self.system_column,
            label_column=str(self.by) if is_reference and is_column(self.by) else None,
            cleans=self.clean and not is_reference,
        )

    @property
    def caption_language(self) -> Language:
        return Language.named(self.language, self.segmenter)

    def load_metrics(self, default: Sequence[str]) -> list[Metric]:
        language = self.caption_language
        usual = [name for name in default if language.is_english or name in DEFAULT]
        asked = usual if self.metrics is None else self.metrics
        metrics = load_metrics(asked, self.metric_settings)
        for metric in metrics:
            if metric.is_english_only and not language.is_english:
                raise BlindcapError(
                    f"{metric.outputs[0].label} is for English alone. In {language.code}, "
                    f"--metrics takes {' '.join(DEFAULT)}, and your own."
                )
        return metrics

    def signature(self, metrics: Sequence[Metric], tagger: str = "none") -> str:
        """For results without categories and translators."""
        return signature(
            tokenizer=self.caption_language.tokenizer,
            tagger=tagger,
            brevity_penalty=has_brevity_penalty(metrics),
            others=self.caption_language.fields | metric_fields(metrics),
            resamples=self.resamples,
            seed=self.seed,
        )

    def pictures(self) -> Pictures | None:
        return Pictures(self.images) if self.images else None

    @property
    def per_image_file(self) -> str | None:
        return None if isinstance(self.per_image, int) else path_or_none(self.per_image)


def also_takes(shared: Sequence[str]) -> Callable[[Function], Function]:
    """Spell a function's `**options` out in its signature, for `help` and for editors."""

    def spell_out(function: Function) -> Function:
        defaults = {name: getattr(Options, name) for name in shared}
        for flag in (flag for flags in BUILT_IN_FLAGS.values() for flag in flags):
            defaults[flag.keyword] = True if flag.takes == "off" else None
        declared, kind = inspect.signature(function), inspect.Parameter.KEYWORD_ONLY
        *own, _ = declared.parameters.values()
        more = [inspect.Parameter(name, kind, default=value) for name, value in defaults.items()]
        vars(function)["__signature__"] = declared.replace(parameters=[*own, *more])
        return function

    return spell_out
