"""Part of reading: which images take part, and what the captioners write for them."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import TYPE_CHECKING

from blindcap.models.captioners import (
    DETAILED_PROMPT,
    SHORT_PROMPT,
    Captioner,
    Settings,
    by_system_name,
    captions_of,
    without_folders,
)
from blindcap.options import Options, json_object, names
from blindcap.reading.captions import Captions
from blindcap.reading.ids import is_line_id, sort_key
from blindcap.reading.pictures import Pictures
from blindcap.studies.core.inputs import LONG
from blindcap.support.checksums import digest
from blindcap.support.errors import BlindcapError, excerpt, require
from blindcap.support.notices import GRAVE, warn

if TYPE_CHECKING:
    from blindcap.models.vision_language import VisionLanguageModel

logger = logging.getLogger(__name__)

_MOST_REFUSED_SHARE = 1 / 3
_MOST_NAMED = 5


def named_captioners(options: Options, pictures: Pictures | None) -> dict[str, str]:
    """Each model by its system's name. A mistyped one is refused before another has worked."""
    models = by_system_name(names(options.captioner))
    if not models:
        for flag in ("captioner_url", "prompt", "processor_args", "generation_args"):
            if getattr(options, flag):
                raise BlindcapError(f"--{flag.replace('_', '-')} is for a model. Add --captioner.")
        return {}
    if pictures is None:
        raise BlindcapError(
            "A captioner needs the pictures. Name their folder or dataset with --images."
        )
    if options.captioner_url and options.processor_args:
        raise BlindcapError(
            "--processor-args is for a model in this process. What a server's request should hold "
            "goes into --generation-args."
        )
    if not options.captioner_url:
        require("A captioner that is not behind --captioner-url", "torch", "transformers")
        from blindcap.models.checkpoints import config_file

        for model in models.values():
            config_file(model)
    return models


def chosen_images(images: Iterable[str], options: Options, pictures: Pictures | None) -> list[str]:
    """The sample, without the images that the `pictures` lack or cannot show.

    Whether an image comes early in the draw depends on its id and the seed alone, so a larger
    sample holds a smaller one, and its captions are in the cache.
    """
    drawn = list(images)
    if options.sample is not None:
        drawn.sort(key=lambda image: digest((options.seed, image)))
    kept: list[str] = []
    missing: list[str] = []
    unreadable: list[str] = []
    for image in drawn:
        if len(kept) == options.sample:
            break
        if pictures is None or pictures.open(image) is not None:
            kept.append(image)
        else:
            (unreadable if image in pictures else missing).append(image)
    if pictures is not None:
        _tell_of_lacking(pictures.name, kept, missing, unreadable)
    return sorted(kept, key=sort_key)


def _some(images: Sequence[str]) -> str:
    return ", ".join(images[:_MOST_NAMED]) + ", ..." * (len(images) > _MOST_NAMED)


def _tell_of_lacking(
    source: str, kept: Sequence[str], missing: Sequence[str], unreadable: Sequence[str]
) -> None:
    if not kept:
        lacking = f" (such as {_some([*unreadable, *missing])})" if missing or unreadable else ""
        raise BlindcapError(
            f"{source} has no readable picture of any image{lacking}. Give --images pictures that "
            "are named after the images' ids."
        )
    if missing:
        wording = "{images:image} without a picture, left out for all systems: {which}."
        warn(wording, GRAVE, about=source, images=len(missing), which=_some(missing))
    if unreadable:
        wording = "{pictures:picture} cannot be read, left out for all systems: {which}."
        warn(wording, GRAVE, about=source, pictures=len(unreadable), which=_some(unreadable))


def settings_of(options: Options, truth: Captions | None) -> Settings:
    """Unless there is a prompt, a chat model is asked for the kind of text that `truth` has."""
    lengths = [len(text.split()) for text in truth.texts()] if truth else []
    return Settings(
        prompt=options.prompt,
        usual_prompt=SHORT_PROMPT if lengths and fmean(lengths) < LONG else DETAILED_PROMPT,
        max_new_tokens=options.max_new_tokens,
        batch_size=options.batch_size,
        processor_args=json_object("--processor-args", options.processor_args),
        generation_args=json_object("--generation-args", options.generation_args),
        seed=options.seed,
    )


def loaded_model(model: str, options: Options) -> VisionLanguageModel:
    from blindcap.models.vision_language import load_vision_language

    return load_vision_language(model, options.device, options.dtype, options.trust_remote_code)


def _captioner(model: str, options: Options, settings: Settings) -> Captioner:
    if options.captioner_url:
        from blindcap.models.served_captioner import ServedCaptioner

        return ServedCaptioner(options.captioner_url, model, settings)
    from blindcap.models.local_captioner import LocalCaptioner

    return LocalCaptioner(loaded_model(model, options), settings)


def captioned(
    name: str,
    model: str,
    pictures: Pictures,
    images: Sequence[str],
    truth: Captions | None,
    options: Options,
) -> Captions:
    """What one model writes, as typed."""
    captioner = _captioner(model, options, settings_of(options, truth))
    if options.prompt is None and (prompt := captioner.about["prompt"]):
        logger.info("%s is asked %s. --prompt changes that.", name, excerpt(prompt))
    written = written_by(captioner, name, pictures, images)
    return replace(
        written,
        spellings=truth.spellings if truth else pictures.spellings,
        language=options.caption_language.code,
        captioner={"model": without_folders(model), **captioner.about},
    )


def written_by(
    captioner: Captioner, name: str, pictures: Pictures, images: Sequence[str]
) -> Captions:
    answers = dict(zip(images, captions_of(captioner, pictures, images, name), strict=True))
    captions = {image: caption for image, caption in answers.items() if caption}
    refused = [image for image in images if image not in captions]
    if len(refused) > _MOST_REFUSED_SHARE * len(images):
        raise BlindcapError(
            f"{name}: the server refused {len(refused):,} of {len(images):,} pictures "
            f"({_some(refused)}). Check its limits on a picture's size, and run again."
        )
    if refused:
        wording = "the server refused or failed on {pictures:picture}, left out: {which}."
        warn(wording, about=name, pictures=len(refused), which=_some(refused))
    return Captions(
        name,
        {image: [caption.text] for image, caption in captions.items()},
        line_aligned=is_line_id(images[0]),
        failed=len(refused),
        reached_limit=frozenset(one.text for one in captions.values() if one.is_cut_off),
    )
