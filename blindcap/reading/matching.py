"""Predictions that spell their images' ids otherwise than the references do."""

from __future__ import annotations

import logging
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace

from blindcap.reading.captions import Captions
from blindcap.reading.ids import image_id, is_file_name, unwrapped, without_caption_number
from blindcap.support.errors import BlindcapError, counted
from blindcap.support.notices import GRAVE, warn

logger = logging.getLogger(__name__)

_LEAST_KNOWN_SHARE = 0.9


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
    """The predictions under the references' ids. Only where no id is shared as it stands may a
    folder, an extension or a caption's number on one side be overlooked."""
    file = _by_file_names(truth, file)
    if file.by_image.keys().isdisjoint(truth.by_image):
        _pool_numbered_captions(truth, file)
    if not file.by_image.keys().isdisjoint(truth.by_image):
        return file
    pairs = {(i, short) for i in file.by_image for short in _shorter(i) if short in truth.by_image}
    pairs |= {(short, i) for i in truth.by_image for short in _shorter(i) if short in file.by_image}
    for side, captions in enumerate((truth, file)):
        seen: dict[str, str] = {}
        for pair in sorted(pairs):
            if (first := seen.setdefault(pair[side], pair[1 - side])) != pair[1 - side]:
                raise BlindcapError(
                    f"{captions.source}: both {first} and {pair[1 - side]} could be the other "
                    f"file's image {pair[side]}. Write the ids with their folders in both files."
                )
    if pairs:
        logger.info("%s: ids are matched without their folders or extensions.", file.source)
        return _renamed(file, dict(pairs))
    for column, their_ids in _other_ids(truth).items():
        new_ids = {theirs: image for image, theirs in their_ids.items()}
        if _fit(file.by_image, new_ids):
            _warn_of_other_column(truth.source, column, file.source)
            return _renamed(file, new_ids)
    return by_other_ids(file, truth.by_image, truth.source)


def by_other_ids(file: Captions, known: Collection[str], source_of_known: str) -> Captions:
    """The captions under another column's ids, if those are known and its own are not."""
    if file.by_image.keys().isdisjoint(known):
        for column, new_ids in _other_ids(file).items():
            if _fit(new_ids.values(), known):
                _warn_of_other_column(file.source, column, source_of_known)
                return replace(_renamed(file, new_ids), spellings={})
    return file


def _fit(images: Collection[str], known: Collection[str]) -> bool:
    """A row counter meets a few ids by chance, so nearly all must be known."""
    return sum(image in known for image in images) >= _LEAST_KNOWN_SHARE * len(images)


def _warn_of_other_column(source: str, column: str, other_source: str) -> None:
    warn(
        f"{source}: the images are told by its column {column!r}, since only that one fits the ids "
        f"of {other_source}. Check that it is no mere row counter."
    )


def _other_ids(captions: Captions) -> dict[str, dict[str, str]]:
    """For each further column that names every image once: its id for each of the images."""
    by_column = {}
    for column, (chosen, others) in captions.other_ids.items():
        with suppress(BlindcapError):
            both = zip(map(unwrapped, chosen), map(unwrapped, others), strict=True)
            pairs = {(image_id(own), image_id(other)) for own, other in both}
            pairs = {pair for pair in pairs if pair[0] in captions.by_image}
            sizes = {len(pairs), len(dict(pairs)), len({other for _, other in pairs})}
            if sizes == {len(captions.by_image)}:
                by_column[column] = dict(pairs)
    return by_column


def _shorter(image: str) -> set[str]:
    """An id without some or all of its folders, with and without its extension."""
    parts = re.split(r"[/\\]", image)
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    found = set()
    for tail in [*tails, *(re.sub(r"\.[A-Za-z]\w{1,3}$", "", tail) for tail in tails)]:
        with suppress(BlindcapError):
            found.add(image_id(tail))
    return found - {image}


def _pool_numbered_captions(truth: Captions, file: Captions) -> None:
    """References `clip#0` and `clip#1` are both of `clip`, if that is what the predictions have."""
    stems = {image: without_caption_number(image) for image in truth.by_image}
    if all(stem and stem != image for image, stem in stems.items()):
        pooled: dict[str, list[str]] = {}
        for image, stem in stems.items():
            pooled.setdefault(image_id(stem), []).extend(truth.by_image[image])
        if any(not pooled.keys().isdisjoint({image, *_shorter(image)}) for image in file.by_image):
            truth.by_image = pooled


def _renamed(file: Captions, new_ids: Mapping[str, str]) -> Captions:
    return replace(
        file,
        by_image={new_ids.get(image, image): texts for image, texts in file.by_image.items()},
        spellings={new_ids.get(i, i): file.spellings.get(i, i) for i in file.by_image},
    )


def _by_file_names(truth: Captions, file: Captions) -> Captions:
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
        return _renamed(file, renamed)
    stated = _ids_by_file(file)
    if astray := {image for name, image in stated.items() if find(name) not in (None, image)}:
        warn(
            f"{file.source}: the ids of {counted(len(astray), 'prediction')} belong to other "
            f"images than their file names do in {truth.source}. They may be row counters; "
            "name the column of file names with --prediction-id-column.",
            GRAVE,
        )
    return file
