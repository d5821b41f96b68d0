"""The first stage: from what the user gave to a `Corpus`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from blindcap.options import Options
from blindcap.reading.ids import sort_key
from blindcap.reading.sources import Source, paths_in
from blindcap.reading.systems import load_systems
from blindcap.scoring.contract import Metric
from blindcap.studies.core.inputs import Corpus
from blindcap.support.errors import BlindcapError, listed
from blindcap.text.language import is_visibly_not_english

_CLIP_FILE = re.compile(r"(?i)\.(wav|flac|mp3|ogg|m4a|mp4|avi|mkv|webm)$")


def read(
    references: Source, predictions: Source, options: Options, metrics: Sequence[Metric]
) -> Corpus:
    if predictions is None:
        raise BlindcapError("There are no predictions. Give a system's captions.")
    if references is None and (needing := [m.key for m in metrics if m.needs_references]):
        raise BlindcapError(f"{needing[0]} needs people's captions. Add --references.")
    pictures = options.pictures(references)
    truth, systems = load_systems(
        references,
        predictions,
        options.reading("reference"),
        options.reading("prediction"),
        options.common_images,
        {image for metric in metrics for image in metric.labelled_images},
    )
    names = [system.name for system in systems]
    if options.baseline is not None and options.baseline not in names:
        raise BlindcapError(
            f"--baseline {options.baseline} is none of the systems, which are {listed(names)}. "
            "Name one of them."
        )
    images = sorted({image for system in systems for image in system.images}, key=sort_key)
    if pictures and options.images is not None:
        pictures.check(images)

    language = options.caption_language
    runs = [run for system in systems for run in system.runs]
    files = [(file.source, list(file.texts())) for file in (truth, *(run.file for run in runs))]
    for source, texts in files:
        language.check(source, texts)
    foreign = (s for s, texts in files if language.is_english and is_visibly_not_english(texts))

    sources = [references, options.split, options.train, options.style_from, options.by]
    sources += [*options.metric_settings.values(), *(run.path for run in runs)]
    return Corpus(
        truth=truth,
        has_references=references is not None,
        systems=systems,
        images=images,
        language=language,
        not_english=next(foreign, None),
        pictures=pictures,
        item=options.item or ("clip" if _CLIP_FILE.search(images[0]) else "image"),
        input_files=[path for source in sources for path in paths_in(source)],
    )
