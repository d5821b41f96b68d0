"""Predictions that spell their images' ids otherwise than the references do."""

from __future__ import annotations

import logging
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from blindcap.reading.captions import Captions
from blindcap.reading.ids import image_id, is_file_name, without_caption_number
from blindcap.support.errors import BlindcapError
from blindcap.support.notices import warn

logger = logging.getLogger(__name__)

_LEAST_KNOWN_SHARE = 0.9


def keyed_like(truth: Captions, file: Captions) -> Captions:
    """The predictions under the references' ids. Only where no id is shared as it stands may a
    folder or an extension on one side be overlooked, or another column be tried."""
    file = _by_file_names(truth, file)
    if not file.by_image.keys().isdisjoint(truth.by_image):
        return file
    if new_ids := _without_folders(truth, file):
        logger.info("%s: ids are matched without their folders or extensions.", file.source)
        return _renamed(file, new_ids)
    for column, their_ids in _other_ids(truth).items():
        new_ids = {theirs: image for image, theirs in their_ids.items()}
        if _fit(file.by_image, new_ids):
            _warn_of_other_column(truth.source, column, file.source)
            return _renamed(file, new_ids)
    return by_other_ids(file, truth.by_image, truth.source)


def by_other_ids(file: Captions, known: Collection[str], source_of_known: str) -> Captions:
    """The captions under another column's ids, if those are known and its own are not."""
    if known and file.by_image.keys().isdisjoint(known):
        for column, new_ids in _other_ids(file).items():
            if _fit(new_ids.values(), known):
                _warn_of_other_column(file.source, column, source_of_known)
                return replace(_renamed(file, new_ids), spellings={})
    return file


def pooled_like(truth: Captions, files: Sequence[Captions]) -> Captions:
    """References `clip#0` and `clip#1` are both of `clip`, unless predictions have such ids."""
    is_numbered = all(without_caption_number(image) not in ("", image) for image in truth.by_image)
    if not is_numbered or any(file.by_image.keys() & truth.by_image.keys() for file in files):
        return truth
    pooled: dict[str, list[str]] = {}
    for image, texts in truth.by_image.items():
        pooled.setdefault(image_id(without_caption_number(image)), []).extend(texts)
    return replace(truth, by_image=pooled, aliases={})


def _renamed(file: Captions, new_ids: Mapping[str, str]) -> Captions:
    return replace(
        file,
        by_image={new_ids.get(image, image): texts for image, texts in file.by_image.items()},
        spellings={new_ids.get(i, i): file.spellings.get(i, i) for i in file.by_image},
        aliases={},
    )


def _fit(images: Collection[str], known: Collection[str]) -> bool:
    """A row counter meets a few ids by chance, so nearly all must be known."""
    return sum(image in known for image in images) >= _LEAST_KNOWN_SHARE * len(images)


def _warn_of_other_column(source: str, column: str, other_source: str) -> None:
    warn(
        "the images are told by its column {column!r}, since only that one fits {other}.",
        about=source,
        column=column,
        other=other_source,
    )


def _other_ids(captions: Captions) -> dict[str, dict[str, str]]:
    """For each further column that names every image once: its id for each of the images."""
    by_column = {}
    for column, names in captions.aliases.items():
        with suppress(BlindcapError):
            other_ids = {i: image_id(names[i]) for i in captions.by_image if i in names}
            if len(set(other_ids.values())) == len(captions.by_image):
                by_column[column] = other_ids
    return by_column


def _without_folders(truth: Captions, file: Captions) -> dict[str, str]:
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
    return dict(pairs)


def _shorter(image: str) -> set[str]:
    """An id without some or all of its folders, with and without its extension."""
    parts = re.split(r"[/\\]", image)
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    found = set()
    for tail in [*tails, *(re.sub(r"\.[A-Za-z]\w{1,3}$", "", tail) for tail in tails)]:
        with suppress(BlindcapError):
            found.add(image_id(tail))
    return found - {image}


def _file_names(captions: Captions) -> dict[str, str]:
    """By image, from the first further column that holds files' names."""
    for names in captions.aliases.values():
        if is_file_name(str(next(iter(names.values())))):
            return {image: str(name).strip() for image, name in names.items()}
    return {}


def _stem(name: str) -> str:
    base = re.split(r"[/\\]", name)[-1]
    return base.rpartition(".")[0] if is_file_name(base) else base


def _images_named(names: Mapping[str, str], known_names: Mapping[str, str]) -> dict[str, str]:
    """For those that it can, the known image with the same name, or the only one with its stem."""
    stems = Counter(map(_stem, known_names.values()))
    by_stem = {_stem(name): image for image, name in known_names.items() if stems[_stem(name)] == 1}
    by_name = {name: image for image, name in known_names.items()}
    found = {image: by_name.get(name) or by_stem.get(_stem(name)) for image, name in names.items()}
    return {image: known for image, known in found.items() if known}


def _by_file_names(truth: Captions, file: Captions) -> Captions:
    """A file's name tells its image more surely than a number, which may count the rows."""
    spelled = {image: file.spellings.get(image, image) for image in file.by_image}
    by_id = sum(image in truth.by_image for image in spelled)
    are_file_names = all(map(is_file_name, spelled.values()))
    stated = {} if are_file_names else _file_names(file)
    if by_id == len(spelled) and not (are_file_names or stated):
        return file
    known_names = _file_names(truth)
    if known_names:
        found = _images_named(spelled, known_names)
        if len(found) + are_file_names > by_id and len(set(found.values())) == len(found):
            return _under_found_ids(file, found, truth)
    # Without names of their own, the references may have names for ids.
    found = _images_named(stated, known_names) if known_names else _as_ids(stated, truth)
    astray = [image for image, known in found.items() if known != image]
    if not astray:
        return file
    is_surer = len(found) >= by_id if known_names else len(found) > by_id and _fit(stated, found)
    if is_surer and len(set(found.values())) == len(found):
        warn(
            "the ids of {predictions:prediction} do not go with their file names in {references}, "
            "so the images are told by their file names.",
            about=file.source,
            predictions=len(astray),
            references=truth.source,
        )
        return _under_found_ids(file, found, truth)
    if not known_names and not _fit(stated, found):
        return file
    raise BlindcapError(
        f"{file.source}: the prediction with the id {astray[0]} is for {stated[astray[0]]}, which "
        f"is image {found[astray[0]]} in {truth.source}. Name the column that tells the images "
        "with --prediction-id-column."
    )


def _as_ids(names: Mapping[str, str], truth: Captions) -> dict[str, str]:
    found = {}
    for image, name in names.items():
        with suppress(BlindcapError):
            for known in {image_id(name), *_shorter(name)} & truth.by_image.keys():
                found[image] = known
    return found


def _under_found_ids(file: Captions, found: Mapping[str, str], truth: Captions) -> Captions:
    """A prediction whose file the references lack must not pass for the image with its number."""
    logger.info("%s: images are matched by the file names in %s.", file.source, truth.source)
    unknown = {
        image: f"{image} (unknown file)" for image in file.by_image if image in truth.by_image
    }
    return _renamed(file, {**unknown, **found})
