"""Predictions that name their images by file, where the references number them."""

from __future__ import annotations

import logging
import re
from contextlib import suppress
from dataclasses import replace

from blindcap.reading.captions import Captions
from blindcap.reading.ids import image_id, is_file_name
from blindcap.support.errors import BlindcapError, counted
from blindcap.support.notices import warn

logger = logging.getLogger(__name__)


def _stem(name: str) -> str:
    base = re.split(r"[/\\]", name.strip())[-1]
    return base.rpartition(".")[0] if is_file_name(base) else base


def _ids_by_file(captions: Captions) -> dict[str, str]:
    """Image ids by whole file name, and by its stem where no other image has that stem."""
    whole: dict[str, str] = {}
    by_stem: dict[str, set[str]] = {}
    for raw, name in captions.file_names:
        if isinstance(name, str):
            with suppress(BlindcapError):
                whole[name.strip()] = image_id(raw)
                by_stem.setdefault(_stem(name), set()).add(image_id(raw))
    return {stem: images.pop() for stem, images in by_stem.items() if len(images) == 1} | whole


def keyed_like(truth: Captions, file: Captions) -> Captions:
    """The predictions under the references' ids, if their own ids are really file names."""
    spelled = {image: file.spellings.get(image, image) for image in file.by_image}
    by_id = sum(image in truth.by_image for image in spelled)
    are_file_names = all(map(is_file_name, spelled.values()))
    if not truth.file_names or (by_id == len(spelled) and not (are_file_names or file.file_names)):
        return file
    known = _ids_by_file(truth)

    def find(name: str) -> str | None:
        return known.get(name.strip()) or known.get(_stem(name))

    found = {image: find(name) for image, name in spelled.items()}
    by_name = sum(image is not None for image in found.values())
    renamed = {image: found[image] or image for image in spelled}
    names_fit_better = by_name > by_id or (are_file_names and by_name == by_id)
    if names_fit_better and len(set(renamed.values())) == len(renamed):
        if any(old != new for old, new in renamed.items()):
            logger.info(
                "%s: images are matched by the file names in %s.", file.source, truth.source
            )
        return replace(
            file,
            by_image={renamed[image]: captions for image, captions in file.by_image.items()},
            spellings={renamed[image]: name for image, name in spelled.items()},
        )
    stated = _ids_by_file(file)
    if astray := {image for name, image in stated.items() if find(name) not in (None, image)}:
        warn(
            f"{file.source}: the ids of {counted(len(astray), 'prediction')} belong to other "
            f"images than their file names do in {truth.source}. They may be row counters; "
            "name the column of file names with --prediction-id-column."
        )
    return file
