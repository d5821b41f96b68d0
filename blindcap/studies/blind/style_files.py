"""--style-from: more of a system's outputs, from which its translator learns and no score comes."""

from __future__ import annotations

import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from blindcap.reading.captions import Captions, ReadOptions
from blindcap.reading.matching import keyed_like
from blindcap.reading.reader import read_source
from blindcap.reading.sources import Source, is_path_list
from blindcap.reading.splits import EVERY_SPLIT
from blindcap.reading.systems import System, load_captions
from blindcap.studies.core.inputs import Corpus
from blindcap.support.errors import BlindcapError, counted, listed
from blindcap.support.notices import warn

logger = logging.getLogger(__name__)


def read_style_files(
    corpus: Corpus, given: Source, reading: ReadOptions
) -> dict[str, list[Captions]]:
    """By the name of each system that has some, and without the images that it is scored on."""
    systems = {system.name: system for system in corpus.systems}
    by_system = defaultdict(list)
    for name, source in _sources(given, list(systems)):
        for owner, file in _by_owner(name, _read(source, reading), list(systems)).items():
            corpus.language.check(file.source, list(file.texts()))
            by_system[owner].append(_on_other_images(file, systems[owner]))
    return dict(by_system)


def _sources(given: Source, systems: list[str]) -> Iterator[tuple[str | None, Source]]:
    """Each source, with the system that it was given for, if one was named."""
    if given is None:
        return
    if isinstance(given, Mapping) and given and set(given) <= set(systems):
        yield from given.items()
        return
    paths = [given] if isinstance(given, str | os.PathLike) else given
    if not is_path_list(paths):
        yield None, given
        return
    for path in map(str, paths):
        name, equals, rest = path.partition("=")
        if not equals or os.path.exists(path):
            yield None, path
        elif name in systems:
            yield name, rest
        else:
            raise BlindcapError(
                f"--style-from {path}: {name} is none of the systems, which are "
                f"{listed(systems)}. Name one of them."
            )


def _read(source: Source, reading: ReadOptions) -> Captions:
    reading = replace(reading, splits=(EVERY_SPLIT,))
    is_file = isinstance(source, str) and os.path.isfile(source)
    file = read_source(source, reading) if is_file else load_captions(source, reading, "style_from")
    if file.is_id_list:
        raise BlindcapError(f"{file.source} lists only image ids. Give --style-from captions.")
    return file


def _by_owner(name: str | None, file: Captions, systems: list[str]) -> dict[str, Captions]:
    by_system = {system: captions for (system, _), captions in file.by_system.items()}
    if len(by_system) > 1:
        wanted = [name] if name else systems
        parts = {system: by_system[system] for system in wanted if system in by_system}
        if not parts:
            raise BlindcapError(
                f"{file.source} holds the systems {listed(list(by_system))}, and not "
                f"{listed(wanted)}. Give --style-from the outputs of a system that is scored."
            )
        return parts
    labelled = next((system for system in by_system if system in systems), None)
    owner = name or labelled or (systems[0] if len(systems) == 1 else None)
    if owner is None:
        raise BlindcapError(
            f"There are several systems, so say whose outputs {file.source} holds, as in "
            f"--style-from {systems[0]}={file.source}."
        )
    return {owner: next(iter(by_system.values()), file)}


def _on_other_images(file: Captions, system: System) -> Captions:
    if file.line_aligned or system.file.line_aligned:
        without_ids = file.source if file.line_aligned else system.file.source
        warn(
            "it has no image ids, so nothing can check that {file} is about other images than "
            "those scored. If it is not, the blind score is too high.",
            about=without_ids,
            file=file.source,
        )
        scored_texts = set(system.captions)
        kept = {
            f"{file.source}:{line}": texts
            for line, texts in file.by_image.items()
            if scored_texts.isdisjoint(texts)
        }
    else:
        scored = set(system.images)
        by_image = keyed_like(system.file, file).by_image
        kept = {image: texts for image, texts in by_image.items() if image not in scored}
    if not kept:
        warn("it has only images that are scored, so --style-from adds nothing.", about=file.source)
    elif left_out := len(file.by_image) - len(kept):
        logger.info("%s: leaving out %s being scored.", file.source, counted(left_out, "image"))
    return Captions(file.source, kept)
