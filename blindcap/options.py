"""Every option of the commands that score, declared once. Each class holds those of one stage.

The flags, the keywords of the functions and their defaults all come from these fields. Nothing
heavy is imported, so that `--help` answers at once.
"""

from __future__ import annotations

import inspect
import json
import os
from argparse import BooleanOptionalAction
from collections.abc import Callable, Mapping, Sequence
from dataclasses import Field, dataclass, field, fields, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from blindcap.scoring.flags import BUILT_IN_FLAGS
from blindcap.scoring.registry import BUILT_IN, DEFAULT, load_metrics
from blindcap.support.errors import BlindcapError, check_range, excerpt
from blindcap.translator.decoding.settings import Decoding

if TYPE_CHECKING:
    from blindcap.reading.captions import ReadOptions
    from blindcap.reading.pictures import Pictures
    from blindcap.scoring.contract import Metric
    from blindcap.text.language import Language

PathLike = str | os.PathLike[str]
Names = PathLike | Sequence[PathLike] | None
# A name such as "cider_d", "module:function", a function, a class or its instance; or several.
Metrics = Any
Function = TypeVar("Function", bound=Callable[..., Any])


def names(value: Names) -> tuple[str, ...]:
    several = value if isinstance(value, list | tuple) else [] if value is None else [value]
    return tuple(map(str, several))


def path_or_none(value: PathLike | None) -> str | None:
    return os.fspath(value) if value else None


def json_object(flag: str, value: str | Mapping[str, Any] | None) -> dict[str, Any]:
    try:
        return dict(**json.loads(value if isinstance(value, str) else json.dumps(value or {})))
    except (ValueError, TypeError):
        raise BlindcapError(
            f'{flag} is {excerpt(value)}. Give a JSON object, such as {{"name": false}}.'
        ) from None


def _one(metavar: str, text: str, default: Any = None, kind: type = str) -> Any:
    return field(default=default, metadata={"metavar": metavar, "help": text, "type": kind})


def _several(metavar: str, text: str) -> Any:
    flag = {"metavar": metavar, "help": text, "nargs": "+", "action": "extend"}
    return field(default=None, metadata=flag)


def _switch(text: str, default: bool = False) -> Any:
    """One that is on by default also has the flag `--no-...`."""
    flag = {"help": text, "action": BooleanOptionalAction if default else "store_true"}
    return field(default=default, metadata=flag)


@dataclass(frozen=True)
class Files:
    id_column: Names = _several("NAME", "the column of image ids, if it cannot be told")
    caption_column: Names = _several("NAME", "the column of captions, if it cannot be told")
    encoding: str | None = _one("NAME", "for files that are not Unicode, such as cp1254")
    language: str | None = _one("CODE", "the captions' language, such as de or zh (default: en)")

    def reading_any(self, splits: Names = None) -> ReadOptions:
        """For captions that are neither references nor predictions."""
        from blindcap.reading.captions import ReadOptions
        from blindcap.text.language import Language

        return ReadOptions(
            splits=names(splits),
            id_columns=names(self.id_column),
            caption_columns=names(self.caption_column),
            language=Language.named(self.language).code,
            encoding=self.encoding,
        )


@dataclass(frozen=True)
class Segmenting(Files):
    segmenter: str | None = _one(
        "NAME",
        "spaces, characters, jieba, spacy, or none for tokenized text (default: the usual one)",
    )

    @property
    def caption_language(self) -> Language:
        from blindcap.text.language import Language

        return Language.named(self.language, self.segmenter)


@dataclass(frozen=True)
class ReadingReferences(Segmenting):
    split: Names = _several("NAME", "the references' split, or a file of image ids")
    reference_column: Names = _several(
        "NAME", "the references' column, or a dotted path into records"
    )
    reference_id_column: Names = _several("NAME", "the column of the references' image ids")
    images: Any = _one(
        "SOURCE", "the pictures: a folder, a dataset or Parquet (default: the references' own)"
    )
    image_column: str | None = _one("NAME", "their column, where a dataset has several")

    def pictures(self, references: Any = None) -> Pictures | None:
        from blindcap.reading.pictures import Pictures, pictures_beside

        reading = replace(
            self.reading_any(self.split),
            role="reference",
            role_id_columns=names(self.reference_id_column),
        )
        if self.images is not None:
            return Pictures(self.images, self.image_column, reading)
        return (
            None if references is None else pictures_beside(references, self.image_column, reading)
        )


@dataclass(frozen=True)
class ReadingPredictions(ReadingReferences):
    prediction_column: Names = _several(
        "NAME", "the predictions' column, or a dotted path into records"
    )
    prediction_id_column: Names = _several("NAME", "the column of the predictions' image ids")
    clean: bool = _switch(
        "first remove echoed prompts, reasoning, chat tokens and Markdown (default)", default=True
    )


@dataclass(frozen=True)
class Grouping:
    by: PathLike | Mapping[Any, Any] | None = _one(
        "COLUMN|FILE", "also score subsets: a column of the references, or {id: label}"
    )


@dataclass(frozen=True)
class Reading(Grouping, ReadingPredictions):
    system_column: str | None = _one(
        "NAME", "the column that names each row's system (default: one called system or model)"
    )
    common_images: bool = _switch("score all systems on the images that they share")
    first_sentence: bool = _switch("score only the first sentence of each prediction")
    whole_sentences: bool = _switch("drop a prediction's last sentence if it was cut off")
    item: str | None = _one("WORD", "what is captioned, such as clip (default: image)")

    def reading(self, role: Literal["reference", "prediction"]) -> ReadOptions:

        from blindcap.reading.labels import is_column

        is_reference = role == "reference"
        ids = self.reference_id_column if is_reference else self.prediction_id_column
        captions = self.reference_column if is_reference else self.prediction_column
        return replace(
            self.reading_any(self.split),
            role=role,
            role_id_columns=names(ids),
            role_caption_columns=names(captions),
            system_column=self.system_column,
            label_column=str(self.by) if is_reference and is_column(self.by) else None,
            cleans=self.clean and not is_reference,
        )


@dataclass(frozen=True)
class Devices:
    device: str | None = _one("NAME", "cpu, cuda:1, ... (default: a GPU if there is one)")


@dataclass(frozen=True)
class Seeding:
    seed: int = _one("N", "for all random draws (default: 0)", 0, int)


@dataclass(frozen=True)
class Sampling(Seeding):
    sample: int | None = _one("N", "use N images drawn at random, alike for all systems", kind=int)


@dataclass(frozen=True)
class Prompting:
    prompt: str | None = _one(
        "TEXT",
        "for the captioner (default: a chat model is asked for one sentence if the references "
        "are short, and else for a detailed description)",
    )
    max_new_tokens: int = _one("N", "the longest caption, in tokens (default: 1024)", 1024, int)
    batch_size: int = _one("N", "pictures or requests at once (default: 16)", 16, int)
    processor_args: str | Mapping[str, Any] | None = _one(
        "JSON", 'for the processor, such as {"do_image_splitting": false}'
    )
    generation_args: str | Mapping[str, Any] | None = _one(
        "JSON", 'for generate or the server, such as {"num_beams": 3} (default: greedy)'
    )


@dataclass(frozen=True)
class Captioning(Prompting, Devices):
    captioner: Names = _several("MODEL", "a Hub name or folder, or NAME=MODEL; it writes captions")
    captioner_url: str | None = _one(
        "URL", "its OpenAI-compatible server; a key goes in BLINDCAP_CAPTIONER_KEY"
    )
    dtype: str | None = _one(
        "NAME", "float32, bfloat16 or float16 (default: the model's own, if the device has it)"
    )
    trust_remote_code: bool = _switch("run the code that comes with the captioner")


@dataclass(frozen=True)
class Resampling(Seeding):
    resamples: int = _one("N", "for intervals and tests; 0 for none (default: 1000)", 1000, int)


@dataclass(frozen=True)
class Measuring(Resampling, Devices):
    metrics: Metrics = _several(
        "METRIC",
        f"{', '.join(BUILT_IN)}, coco (the first four), or your own as module:function or "
        "module:Class",
    )


@dataclass(frozen=True)
class Comparing:
    baseline: str | None = _one("NAME", "compare each system with this one, and mark the table")
    per_image: bool | PathLike = _one(
        "FILE", "save each image's scores, as JSON or .parquet", False
    )

    @property
    def per_image_file(self) -> str | None:
        return None if isinstance(self.per_image, int) else path_or_none(self.per_image)


@dataclass(frozen=True)
class Spending:
    costly_controls: bool = _switch("run costly metrics, such as a judge, on all controls too")


@dataclass(frozen=True)
class Seeing:
    sight: bool = _switch("measure what its pictures tell a local captioner (default)", True)


@dataclass(frozen=True)
class Tagging:
    tagger: PathLike | None = _one(
        "NAME", "blindcap (the default), a spaCy pipeline such as en_core_web_sm, or a folder"
    )


@dataclass(frozen=True)
class Categorizing(Tagging):
    categories: str | Sequence[str] | None = _several(
        "CATEGORY",
        "standard (the default nine), noun, NNS, plural=NNS,NNPS, colour=red,blue or colour=@FILE",
    )


@dataclass(frozen=True)
class Searching(Devices):
    num_beams: int | None = _one("N", "beam width (default: the model's)", kind=int)
    length_penalty: float | None = _one("X", "of beam search (default: the model's)", kind=float)
    noun_orders: int | None = _one(
        "N", "take the consensus of N orders (default: the model's)", kind=int
    )
    engine: str | None = _one("NAME", "ctranslate2 or torch (default: as docs/blind.md says)")

    @property
    def decoding(self) -> Decoding:
        return Decoding(
            self.num_beams, self.length_penalty, self.noun_orders, self.device, self.engine
        )


@dataclass(frozen=True)
class Translating(Searching, Tagging):
    model: Names = _several(
        "MODEL",
        "folder, Hub name, own to learn each system's style, or none in a report; several give a "
        "ladder (default: the shipped translator, or own for a system that writes unlike it)",
    )
    style_from: Any = _several(
        "FILE", "more of a system's outputs, on other images, to learn its style from; or NAME=FILE"
    )
    order_seeds: int = _one("N", "repeat with N seeds for the spread over noun orders", 1, int)
    skip_training_images: bool = _switch("leave the model's training images out of the blind part")
    allow_training_images: bool = _switch("go on although scored ids are among the training ids")


@dataclass(frozen=True)
class Controlling:
    train: Any = _several("FILE", "training captions, for the retrieval control")
    train_split: Names = _several("NAME", "their splits, or a file of image ids")


@dataclass(frozen=True)
class Writing:
    output_dir: PathLike | None = _one("DIR", "for results.json and the command's other files")


@dataclass(frozen=True)
class Annotating:
    note: str | None = _one("TEXT", "a remark for the top of the page")


Stages = Sequence[type]


def options_of(stages: Stages) -> dict[str, Field[Any]]:
    return {option.name: option for stage in stages for option in fields(stage)}


@dataclass(frozen=True)
class Options(
    Reading,
    Captioning,
    Sampling,
    Measuring,
    Comparing,
    Spending,
    Seeing,
    Categorizing,
    Translating,
    Controlling,
    Writing,
    Annotating,
):
    """What a command was given. Those that it does not take are at their defaults."""

    metric_settings: Mapping[str, Any] = field(default_factory=dict)  # Such as `accord_weights`.

    def __post_init__(self) -> None:
        check_range("--order-seeds", self.order_seeds, 1, 100)
        for name in ("sample", "max_new_tokens", "batch_size"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and int(value) > 0):
                flag = name.replace("_", "-")
                raise BlindcapError(f"--{flag} is {excerpt(value)}. Give a whole number above 0.")
        if self.dtype not in (None, "float32", "bfloat16", "float16"):
            raise BlindcapError(f"--dtype is {self.dtype}. Give float32, bfloat16 or float16.")
        _ = self.decoding  # It checks its own.

    @classmethod
    def of(cls, keywords: Mapping[str, Any], stages: Stages) -> Options:
        """A keyword of no stage must be a metric's, which loading the metrics checks."""
        taken = options_of(stages)
        given = {name: value for name, value in keywords.items() if name in taken}
        settings = {name: value for name, value in keywords.items() if name not in taken}
        return cls(**given, metric_settings=settings)

    def load_metrics(self, default: Sequence[str]) -> list[Metric]:
        language = self.caption_language
        usual = tuple(name for name in default if language.is_english or name in DEFAULT)
        asked = usual if self.metrics is None else self.metrics
        metrics = load_metrics(asked, self.metric_settings, self.device)
        for metric in metrics:
            if metric.is_english_only and not language.is_english:
                raise BlindcapError(
                    f"{metric.outputs[0].label} is for English alone. In {language.code}, "
                    f"--metrics takes {' '.join(DEFAULT)}, and your own."
                )
        return metrics


def also_takes(stages: Stages) -> Callable[[Function], Function]:
    """Spell a function's `**options` out in its signature, for `help` and for editors."""

    def spell_out(function: Function) -> Function:
        defaults = {name: option.default for name, option in options_of(stages).items()}
        for flag in (flag for flags in BUILT_IN_FLAGS.values() for flag in flags):
            defaults[flag.keyword] = True if flag.takes == "off" else None
        declared = inspect.signature(function)
        *own, _ = declared.parameters.values()
        more = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=value)
            for name, value in defaults.items()
            if name not in declared.parameters
        ]
        vars(function)["__signature__"] = declared.replace(parameters=[*own, *more])
        return function

    return spell_out


FOR_SCORER = (ReadingPredictions, Devices)
FOR_CAPTION = (Captioning, Sampling, ReadingReferences)
FOR_SIGHT = (
    Captioning,
    Sampling,
    ReadingPredictions,
    Grouping,
    Resampling,
    Comparing,
    Categorizing,
    Writing,
)
FOR_CALLBACK = (Prompting, Sampling, ReadingReferences, Tagging, Devices)
FOR_AGREEMENT = (ReadingReferences, Measuring)
FOR_PROBE = (ReadingPredictions, Measuring)
