"""Which translators to use, and on which images they may be scored."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from blindcap.options import Options, Translating, names, path_or_none
from blindcap.reading.captions import Captions
from blindcap.reading.ids import line_id
from blindcap.reading.systems import System
from blindcap.studies.blind.style_files import read_style_files
from blindcap.studies.core.inputs import Corpus
from blindcap.support.errors import BlindcapError, require
from blindcap.support.notices import Notice, warn
from blindcap.text.language import Language
from blindcap.text.tagging.categories import Category, parse_categories
from blindcap.translator.decoding.engines import can_translate
from blindcap.translator.decoding.record import (
    SHIPPED_MODEL,
    ModelRecord,
    load_record,
    model_location,
)
from blindcap.translator.decoding.settings import Decoding
from blindcap.translator.own.running import PACKAGES

OWN_MODEL = "own"  # What --model calls a translator that learns each system's style.
TrainingImages = Literal["refuse", "allow", "skip"]


@dataclass(frozen=True)
class BlindModel:
    source: str  # What --model takes.
    record: ModelRecord
    skips_training_images: bool
    # Whether it is fine-tuned on each system. "if_unfair" is for a model that the user left open.
    learns_style: Literal["never", "always", "if_unfair"] = "never"

    @property
    def name(self) -> str:
        if self.record.name:  # A shipped translator keeps its name wherever it lies.
            return self.record.name
        is_folder = os.path.isdir(self.source)
        return os.path.basename(os.path.abspath(self.source)) if is_folder else self.source

    @property
    def keep(self) -> list[Category]:
        return parse_categories(self.record.keep)


@dataclass(frozen=True)
class BlindPlan:
    models: Sequence[BlindModel]
    style_files: Mapping[str, list[Captions]]  # By the name of a system.
    decoding: Decoding
    order_seeds: int
    tagger: str | None  # The one that the user named.
    first_sentence: bool
    is_optional: bool  # Otherwise it is an error if no system can be translated.

    @property
    def kept_categories(self) -> list[Category]:
        return list(dict.fromkeys(category for model in self.models for category in model.keep))


def asks_for_none(options: Translating) -> bool:
    sources = names(options.model)
    return [source.lower() for source in sources] == ["none"] and not os.path.isdir(sources[0])


def why_no_translator(language: Language) -> str:
    """Why the shipped one cannot be used, if it cannot."""
    if not language.is_english:
        return (
            "The shipped translator is English. Give --model one from: blindcap train "
            f"{language.flags} --train_file F ..."
        )
    return "" if can_translate() else "For it, run: pip install ctranslate2 tokenizers"


def blind_plan(corpus: Corpus, options: Options, is_optional: bool) -> BlindPlan:
    """Where the experiment `is_optional`, the shipped translator skips its training images and
    does not refuse them."""
    if options.allow_training_images and options.skip_training_images:
        raise BlindcapError(
            "--allow-training-images and --skip-training-images contradict. Give one."
        )
    if asks_for_none(options):
        raise BlindcapError("The blind experiment needs a model. Leave --model none out.")
    if not can_translate():
        require("The blind experiment", "ctranslate2", "tokenizers")
    sources = names(options.model)
    policy: TrainingImages = "refuse"
    if options.allow_training_images:
        policy = "allow"
    elif options.skip_training_images or (is_optional and all(map(_is_own, sources))):
        policy = "skip"
    models = [_named_model(source, corpus, policy) for source in sources]
    if not models:
        shipped = checked_model(SHIPPED_MODEL, corpus.systems, policy, corpus.language)
        models = [replace(shipped, learns_style="if_unfair")]
    return BlindPlan(
        models=models,
        style_files=read_style_files(corpus, options.style_from, options.reading("prediction")),
        decoding=options.decoding,
        order_seeds=options.order_seeds,
        tagger=path_or_none(options.tagger),
        first_sentence=options.first_sentence,
        is_optional=is_optional,
    )


def _is_own(source: str) -> bool:
    return source == OWN_MODEL and not os.path.isdir(source)


def _named_model(source: str, corpus: Corpus, policy: TrainingImages) -> BlindModel:
    if not _is_own(source):
        return checked_model(source, corpus.systems, policy, corpus.language)
    if not corpus.language.is_english:
        raise BlindcapError(f"--model own cannot be used. {why_no_translator(corpus.language)}")
    require("--model own", *PACKAGES)
    shipped = checked_model(SHIPPED_MODEL, corpus.systems, policy, corpus.language)
    return replace(shipped, learns_style="always")


def checked_model(
    source: str, systems: Sequence[System], policy: TrainingImages, language: Language
) -> BlindModel:
    """The model with its record, unless it was trained on images that it would be scored on."""
    record = load_record(model_location(source))
    model = BlindModel(source, record or ModelRecord(), policy == "skip")
    if record is None:
        warn("it does not list its training images, so leaks cannot be ruled out.", about=source)
        return model
    if (own := record.caption_language) != language:
        raise BlindcapError(
            f"{model.name} is a translator for {own.flags}, and the captions are read with "
            f"{language.flags}. Give the same, or make one for them with blindcap train."
        )
    trained = set(record.training_images)
    if f"train-{line_id(1)}" in trained:
        warn("it was trained without image ids, so leaks cannot be ruled out.", about=model.name)
    for system in systems:
        if system.file.line_aligned:
            warn(
                "it has no image ids, so leaks cannot be ruled out: the translator may have "
                "learned from captions of these very images.",
                about=system.name,
            )
        if not (seen := [image for image in system.images if image in trained]):
            continue
        finding = "{model} was trained on {seen} of the {images:image} (such as {example})"
        values: dict[str, Any] = {
            "model": model.name,
            "seen": len(seen),
            "images": len(system.images),
            "example": seen[0],
        }
        if policy == "refuse":
            raise BlindcapError(
                f"{Notice(finding, system.name, values)}, so it has read their references. Leave "
                "them out with --skip-training-images. If the ids only coincide, add "
                "--allow-training-images."
            )
        outcome = ". If they are the same images, its scores are too high."
        if policy == "skip":
            outcome = ". The blind part skips them on both sides, which leaves {left}."
            values["left"] = len(system.images) - len(seen)
        warn(finding + outcome, about=system.name, **values)
    return model
