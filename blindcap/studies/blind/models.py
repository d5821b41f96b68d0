"""Which translators to use, and on which images they may be scored."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from blindcap.reading.ids import line_id
from blindcap.reading.systems import System
from blindcap.support.errors import BlindcapError
from blindcap.support.notices import warn
from blindcap.text.language import Language
from blindcap.translation.record import ModelRecord, load_record, model_location

TrainingImages = Literal["refuse", "allow", "skip"]


@dataclass(frozen=True)
class BlindModel:
    source: str  # What --model takes.
    record: ModelRecord
    skips_training_images: bool

    @property
    def name(self) -> str:
        if self.record.name:  # A shipped translator keeps its name wherever it lies.
            return self.record.name
        is_folder = os.path.isdir(self.source)
        return os.path.basename(os.path.abspath(self.source)) if is_folder else self.source


def checked_model(
    source: str, systems: Sequence[System], policy: TrainingImages, language: Language
) -> BlindModel:
    """The model with its record, unless it was trained on images that it would be scored on."""
    record = load_record(model_location(source))
    model = BlindModel(source, record or ModelRecord(), policy == "skip")
    if record is None:
        warn(f"{source} does not list its training images, so leaks cannot be ruled out.")
        return model
    if (own := record.spoken) != language:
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
