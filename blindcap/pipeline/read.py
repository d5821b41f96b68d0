"""The first stage: from what the user gave to a `Corpus`."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from blindcap.options import Options
from blindcap.pipeline.captioning import captioned, chosen_images, named_captioners
from blindcap.reading.captions import Captions
from blindcap.reading.cleaning import cleaned
from blindcap.reading.ids import sort_key
from blindcap.reading.pictures import Pictures
from blindcap.reading.sources import Source, paths_in
from blindcap.reading.systems import System, checked_systems, matched_systems
from blindcap.scoring.contract import Metric
from blindcap.studies.core.inputs import Corpus
from blindcap.support.errors import BlindcapError, listed
from blindcap.support.notices import GRAVE, warn
from blindcap.text.language import is_visibly_not_english

_CLIP_FILE = re.compile(r"(?i)\.(wav|flac|mp3|ogg|m4a|mp4|avi|mkv|webm)$")


@dataclass(frozen=True)
class Given:
    """What is known before any captioner has run."""

    truth: Captions | None
    systems: Sequence[System]
    captioners: Mapping[str, str]  # Each model by its system's name.
    pictures: Pictures | None
    input_files: Sequence[str]

    @property
    def names(self) -> list[str]:
        return [*(system.name for system in self.systems), *self.captioners]


def read_files(
    references: Source, predictions: Source, options: Options, metrics: Sequence[Metric] = ()
) -> Given:
    if predictions is None and not options.captioner:
        raise BlindcapError(
            "There are no captions. Give a system's with --predictions, or name a model with "
            "--captioner."
        )
    if references is None and (needing := [m.key for m in metrics if m.needs_references]):
        raise BlindcapError(f"{needing[0]} needs people's captions. Add --references.")
    pictures = options.pictures(references)
    captioners = named_captioners(options, pictures)
    truth, systems = matched_systems(
        references,
        predictions,
        options.reading("reference"),
        options.reading("prediction"),
        {image for metric in metrics for image in metric.labelled_images},
    )
    sources = [references, options.split, options.train, options.style_from, options.by]
    sources += [*options.metric_settings.values(), options.images]
    sources += [run.path for system in systems for run in system.runs]
    files = [path for source in sources for path in paths_in(source)]
    given = Given(truth, systems, captioners, pictures, files)
    if options.baseline is not None and options.baseline not in given.names:
        raise BlindcapError(
            f"--baseline {options.baseline} is none of the systems, which are "
            f"{listed(given.names)}. Name one of them."
        )
    return given


def images_to_caption(given: Given, options: Options) -> list[str]:
    assert given.pictures is not None
    images: Collection[str]
    if given.systems and (options.sample or options.common_images):
        images = _common_images(given.systems)
    elif given.truth:
        images = [image for image, texts in given.truth.by_image.items() if texts]
    else:
        images = {i for system in given.systems for i in system.images} or given.pictures.images
    return chosen_images(sorted(images, key=sort_key), options, given.pictures)


def _common_images(systems: Sequence[System]) -> set[str]:
    if common := set.intersection(*(set(system.images) for system in systems)):
        return common
    names = listed([system.name for system in systems])
    raise BlindcapError(f"{names} share no image. Leave --sample and --common-images out.")


def _narrowed(systems: Sequence[System], images: Collection[str]) -> list[System]:
    narrowed = [system.on(images) for system in systems]
    if empty := [system.name for system in narrowed if not system.images]:
        raise BlindcapError(f"{empty[0]} has no caption for any readable picture. Leave it out.")
    return narrowed


def _with_captioners(given: Given, options: Options) -> list[System]:
    assert given.pictures is not None
    if twice := [system.name for system in given.systems if system.name in given.captioners]:
        raise BlindcapError(
            f"Predictions and a captioner would both be called {twice[0]!r}. Name one of them "
            f"apart, as in other={given.captioners[twice[0]]}."
        )
    images = images_to_caption(given, options)
    systems = _narrowed(given.systems, set(images))
    for name, model in given.captioners.items():
        file = captioned(name, model, given.pictures, images, given.truth, options)
        file = cleaned(file, {}) if options.clean else file
        systems.append(System(name, file, tuple(file.by_image), None))
    return systems


def warn_of_own_checks(captioners: Mapping[str, str], metrics: Sequence[Metric]) -> None:
    checkers = {getattr(metric, "model_name", None) for metric in metrics}
    for name in (name for name, model in captioners.items() if model in checkers):
        warn(
            "the same model writes these captions and checks them, and may believe its own "
            "mistakes. Name another with --grounded-model.",
            GRAVE,
            about=name,
        )


def _scored_systems(given: Given, options: Options, metrics: Sequence[Metric]) -> Sequence[System]:
    if given.captioners:
        return _with_captioners(given, options)
    is_looking = any(metric.needs_pictures for metric in metrics)
    pictures = given.pictures if is_looking else None
    if options.sample is None and pictures is None:
        return given.systems
    every = {image for system in given.systems for image in system.images}
    images = sorted(_common_images(given.systems) if options.sample else every, key=sort_key)
    return _narrowed(given.systems, set(chosen_images(images, options, pictures)))


def read(given: Given, options: Options, metrics: Sequence[Metric]) -> Corpus:
    systems = _scored_systems(given, options, metrics)
    truth, systems = checked_systems(given.truth, systems, options.clean, options.common_images)
    images = sorted({image for system in systems for image in system.images}, key=sort_key)
    if given.pictures and options.images is not None:
        given.pictures.check(images)

    language = options.caption_language
    runs = [run for system in systems for run in system.runs]
    files = [(file.source, list(file.texts())) for file in (truth, *(run.file for run in runs))]
    for source, texts in files:
        language.check(source, texts)
    foreign = (s for s, texts in files if language.is_english and is_visibly_not_english(texts))
    return Corpus(
        truth=truth,
        has_references=given.truth is not None,
        systems=systems,
        images=images,
        language=language,
        not_english=next(foreign, None),
        pictures=given.pictures,
        item=options.item or ("clip" if _CLIP_FILE.search(images[0]) else "image"),
        input_files=given.input_files,
    )
