"""Part of measuring: each local captioner reads captions, with its pictures and with others."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from blindcap.models.captioners import without_folders
from blindcap.options import Options, path_or_none
from blindcap.pipeline.captioning import loaded_model, settings_of
from blindcap.reading.captions import Captions
from blindcap.reading.pictures import Pictures
from blindcap.studies.core.inputs import Corpus, Rows
from blindcap.studies.sight.measure import Measurement, Setting, Task, measured, task_of
from blindcap.support.errors import BlindcapError
from blindcap.support.notices import warn
from blindcap.text.tagging.categories import parse_categories
from blindcap.text.tagging.tagger import Tagger


def setting_of(pictures: Pictures, options: Options) -> Setting:
    language = options.caption_language
    tagger = Tagger(path_or_none(options.tagger), language=language)
    return Setting(pictures, language, tagger, parse_categories(options.categories), options.seed)


def task_on(
    setting: Setting, whose: str, file: Captions, images: Sequence[str], truth: Captions | None
) -> Task:
    captions = {image: file.by_image[image] for image in images if image in file.by_image}
    return task_of(setting, whose, captions, (truth or file).by_image)


def seen_by(
    name: str,
    model: str,
    task: Task,
    truth: Captions | None,
    options: Options,
    shaded: Mapping[str, str] | None = None,
) -> Measurement:
    from blindcap.models.teacher_forcing import Reader

    reader = Reader(loaded_model(model, options), settings_of(options, truth))
    found = measured(task, reader, name, shaded)
    return replace(found, captioner={"model": without_folders(model), **found.captioner})


def seen_in_report(
    corpus: Corpus, rows: Rows, captioners: Mapping[str, str], options: Options
) -> dict[str, Measurement]:
    """It comes unasked, so a model that cannot be measured does not cost the report."""
    if not captioners or options.captioner_url or corpus.not_english or corpus.pictures is None:
        return {}
    setting = setting_of(corpus.pictures, options)
    truth = corpus.truth if corpus.has_references else None
    tasks: dict[tuple[str, ...], Task] = {}
    found = {}
    for system in (system for system in corpus.systems if system.name in captioners):
        name, images = system.name, system.images
        try:
            if truth and images not in tasks:
                tasks[images] = task_on(setting, "references", truth, images, truth)
            task = tasks.get(images) or task_on(setting, "own", system.file, images, None)
            scored = dict(zip(images, rows.systems[name].texts.text, strict=True))
            found[name] = seen_by(name, captioners[name], task, truth, options, scored)
        except BlindcapError as error:
            warn("sight is left out. {reason}", about=name, reason=str(error))
    return found
