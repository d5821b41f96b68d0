"""Which translators to use, and on which images they may be scored."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from blindcap.reading.ids import line_id
from blindcap.reading.systems import System
from blindcap.studies.core.audit import Audit
from blindcap.studies.core.options import names
from blindcap.support.errors import BlindcapError, require
from blindcap.support.notices import warn
from blindcap.text.language import Language
from blindcap.translator.decoding.engines import can_translate
from blindcap.translator.decoding.record import (
    SHIPPED_MODEL,
    ModelRecord,
    load_record,
    model_location,
)
from blindcap.translator.decoding.settings import Decoding
from blindcap.translator.own.learning import PACKAGES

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


def chosen_models(audit: Audit) -> list[BlindModel]:
    """In a report the blind part is optional, so there the shipped translator never fails it."""
    options = audit.options
    if options.allow_training_images and options.skip_training_images:
        raise BlindcapError(
            "--allow-training-images and --skip-training-images contradict. Give one."
        )
    sources = names(options.model)
    if options.command == "report" and not _report_has_blind_part(audit, sources):
        if options.decoding != Decoding() or options.order_seeds != 1:
            warn("The flags for decoding have no effect, since this report has no blind part.")
        return []
    if _is_none(sources):
        raise BlindcapError("The blind experiment needs a model. Leave --model none out.")
    if not audit.has_references:
        raise BlindcapError("The blind experiment needs people's captions. Add --references.")
    if not can_translate():
        require("The blind experiment", "ctranslate2", "tokenizers")
    policy: TrainingImages = "refuse"
    if options.allow_training_images:
        policy = "allow"
    elif options.skip_training_images or (
        options.command == "report" and all(map(_is_own, sources))
    ):
        policy = "skip"
    if not sources:
        shipped = checked_model(SHIPPED_MODEL, audit.systems, policy, audit.language)
        return [replace(shipped, learns_style="if_unfair")]
    return [_named_model(source, audit, policy) for source in sources]


def _is_own(source: str) -> bool:
    return source == OWN_MODEL and not os.path.isdir(source)


def _named_model(source: str, audit: Audit, policy: TrainingImages) -> BlindModel:
    if not _is_own(source):
        return checked_model(source, audit.systems, policy, audit.language)
    if not audit.language.is_english:
        raise BlindcapError(
            "--model own starts from the shipped translator, which is English. Give --model one "
            f"from: blindcap train {audit.language.flags} --train_file F ..."
        )
    require("--model own", *PACKAGES)
    shipped = checked_model(SHIPPED_MODEL, audit.systems, policy, audit.language)
    return replace(shipped, learns_style="always")


def _is_none(sources: Sequence[str]) -> bool:
    return [source.lower() for source in sources] == ["none"] and not os.path.isdir(sources[0])


def _report_has_blind_part(audit: Audit, sources: Sequence[str]) -> bool:
    if sources:
        return not _is_none(sources)
    if not audit.is_whole_report:
        return False
    if not audit.language.is_english:
        warn(
            "The blind part is left out, since the shipped translator is English. Give "
            f"--model one from: blindcap train {audit.language.flags} --train_file F ..."
        )
        return False
    if not can_translate():
        warn("The blind part is left out. For it, run: pip install ctranslate2 tokenizers")
        return False
    return True


def checked_model(
    source: str, systems: Sequence[System], policy: TrainingImages, language: Language
) -> BlindModel:
    """The model with its record, unless it was trained on images that it would be scored on."""
    record = load_record(model_location(source))
    model = BlindModel(source, record or ModelRecord(), policy == "skip")
    if record is None:
        warn(f"{source} does not list its training images, so leaks cannot be ruled out.")
        return model
    if (own := record.caption_language) != language:
        raise BlindcapError(
            f"{model.name} is a translator for {own.flags}, and the captions are read with "
            f"{language.flags}. Give the same, or make one for them with blindcap train."
        )
    trained = set(record.training_images)
    if f"train-{line_id(1)}" in trained:
        warn(f"{model.name} was trained without image ids, so leaks cannot be ruled out.")
    for system in systems:
        if system.file.line_aligned:
            warn(f"{system.name} has no image ids, so leaks cannot be ruled out.")
        if not (seen := [image for image in system.images if image in trained]):
            continue
        finding = (
            f"{model.name} was trained on {len(seen):,} of the {len(system.images):,} images "
            f"scored for {system.name} (such as {seen[0]})"
        )
        if policy == "refuse":
            raise BlindcapError(
                f"{finding}, so it has read their references. Leave them out with "
                "--skip-training-images. If the ids only coincide, add --allow-training-images."
            )
        if policy == "allow":
            warn(f"{finding}. If they are the same images, its scores are too high.")
        else:
            left = len(system.images) - len(seen)
            warn(f"{finding}. The blind part skips them on both sides, which leaves {left:,}.")
    return model
