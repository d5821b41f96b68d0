"""References and the systems to score against them, matched by image id."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from blindcap.errors import BlindcapError, counted, excerpt
from blindcap.reading.captions import Captions, ReadOptions, Rows, collect, numbered
from blindcap.reading.ids import sort_key
from blindcap.reading.json_shapes import from_mapping
from blindcap.reading.reader import check_alignment, read_source, read_sources
from blindcap.reading.splits import EVERY_SPLIT
from blindcap.reading.suspicious import warn_if_suspicious
from blindcap.text.tagged import tokens_of

logger = logging.getLogger(__name__)

Source = str | os.PathLike[str] | Sequence[Any] | Mapping[Any, Any]


@dataclass
class System:
    """One captioner's predictions for the images that are scored, in the order of their ids."""

    name: str
    file: Captions
    images: tuple[str, ...]

    @cached_property
    def captions(self) -> list[str]:
        return [self.file.by_image[image][0] for image in self.images]

    @cached_property
    def tokens(self) -> list[str]:
        known = {caption: tokens_of(caption) for caption in set(self.captions)}
        return [known[caption] for caption in self.captions]


class References:
    """Reference captions, each image's tokenized when first needed."""

    def __init__(self, file: Captions) -> None:
        self.file = file
        self._tokens: dict[str, list[str]] = {}

    def captions(self, images: Iterable[str]) -> list[list[str]]:
        return [self.file.by_image[image] for image in images]

    def tokens(self, images: Sequence[str]) -> list[list[str]]:
        empty = 0
        for image in images:
            if image not in self._tokens:
                tokens = self._tokens[image] = list(map(tokens_of, self.file.by_image[image]))
                if not any(tokens):
                    raise BlindcapError(
                        f"{self.file.source}: image {image} has only empty references. "
                        "Give it a caption, or remove the image."
                    )
                empty += tokens.count("")
        if empty:
            logger.warning(
                "%s: %s without words, kept as coco-caption keeps them. They lower CIDEr-D.",
                *(self.file.source, counted(empty, "reference")),
            )
        return [self._tokens[image] for image in images]


def load_systems(
    references: Source, predictions: Source, options: ReadOptions, common_images: bool = False
) -> tuple[References, list[System]]:
    """Read both sides, from files or from memory, and say what cannot be scored."""
    truth = load_captions(references, options, "references")
    systems = []
    for name, source in _named_sources(predictions, references).items():
        file = _load_predictions(name, source, options)
        check_alignment([truth, file])
        _keep_one_prediction(file, truth)
        systems.append(System(name, file, _shared_images(name, file, truth)))
    if common_images:
        systems = restrict_to_common(systems)
    for system in systems:
        if empty := system.tokens.count(""):
            logger.warning(
                "%s: %s, scored as such.", system.name, counted(empty, "empty prediction")
            )
    return References(truth), systems


def restrict_to_common(systems: Sequence[System]) -> list[System]:
    common = set.intersection(*(set(system.images) for system in systems))
    if not common:
        names = ", ".join(system.name for system in systems)
        raise BlindcapError(f"No image is scored for all of {names}. Leave --common-images out.")
    logger.info("Scoring the %s that all systems share.", counted(len(common), "image"))
    return [replace(system, images=tuple(sorted(common, key=sort_key))) for system in systems]


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _is_by_position(references: Source) -> bool:
    return isinstance(references, Sequence) and not all(map(_is_path, references))


def load_captions(source: Source, options: ReadOptions, role: str) -> Captions:
    """A path, a list of paths, `{id: captions}`, or a list with a list of captions an image."""
    if isinstance(source, str | os.PathLike):
        return read_sources([os.fspath(source)], options)
    if isinstance(source, Sequence) and source and not _is_by_position(source):
        for path in source:
            if (
                " " in os.fspath(path)
                and not os.path.exists(path)
                and not re.search(r"[/\\]|\.\w+$", os.fspath(path))
            ):
                raise BlindcapError(
                    f"{role}: {excerpt(path)} is no file. For captions, give a list for each "
                    'image: [["a dog runs", "a dog"], ...].'
                )
        return read_sources([os.fspath(path) for path in source], options)
    if options.splits:
        raise BlindcapError(f"The {role} are not a file, so they have no splits. Leave split out.")
    return _from_memory(role, source, list)


def _from_memory(role: str, source: object, entry_type: type) -> Captions:
    if isinstance(source, Mapping):
        rows = from_mapping(source)
    elif isinstance(source, Sequence):
        for index, entry in enumerate(source):
            if isinstance(entry, str) != (entry_type is str):
                shape = "one string" if entry_type is str else "a list of strings"
                raise BlindcapError(f"{role}[{index}] is {excerpt(entry)}. Give {shape} an image.")
        rows = Rows(None, source, numbered("entry"))
    else:
        raise BlindcapError(f"{role} is {excerpt(source)}. Give a path, a dict or a list.")
    captions = collect(role, rows)
    warn_if_suspicious(captions)
    return captions


def _load_predictions(name: str, source: Source, options: ReadOptions) -> Captions:
    if not isinstance(source, str | os.PathLike):
        return _from_memory(name, source, str)
    splits = tuple(split for split in options.splits if not os.path.isfile(split))
    file = read_source(os.fspath(source), replace(options, splits=splits or (EVERY_SPLIT,)))
    if file.is_id_list:
        raise BlindcapError(f"{file.source} lists only image ids. Give a file of captions.")
    return file


def _named_sources(predictions: Source, references: Source) -> dict[str, Source]:
    """Systems by name. A file's is its stem, unless it is written `name=path`."""
    by_position = _is_by_position(references)
    if isinstance(predictions, Mapping):
        values = list(predictions.values())
        nested = (os.PathLike, Sequence) if by_position else (os.PathLike, Mapping)
        if values and all(isinstance(v, nested) and not _is_one_caption(v) for v in values):
            return {str(name): source for name, source in predictions.items()}
        return {"predictions": predictions}
    if isinstance(predictions, str | os.PathLike):
        predictions = [predictions]
    elif by_position or not (
        isinstance(predictions, Sequence) and predictions and all(map(_is_path, predictions))
    ):
        return {"predictions": predictions}
    named: dict[str, Source] = {}
    for path in map(os.fspath, predictions):
        name, equals, rest = path.partition("=")
        if equals and name and not os.path.exists(path) and not re.search(r"[/\\]", name):
            path = rest
        else:
            base = re.sub(r"\.(gz|bz2|zip)$", "", os.path.basename(os.path.normpath(path)))
            name = base if os.path.isdir(path) else os.path.splitext(base)[0]
        if name in named:
            raise BlindcapError(
                f"{named[name]} and {path} would both be the system {name!r}. "
                f"Name them apart, as in --predictions first={named[name]} second={path}."
            )
        named[name] = path
    return named


def _is_one_caption(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, Mapping) and "caption" in value)


def _keep_one_prediction(file: Captions, truth: Captions) -> None:
    several = [image for image, texts in file.by_image.items() if len(set(texts)) > 1]
    if several:
        swapped = 2 * len(several) > len(file.by_image) and all(
            len(set(texts)) <= 1 for texts in truth.by_image.values()
        )
        if swapped:
            raise BlindcapError(
                f"{file.source} has several captions an image and {truth.source} has one: "
                "references and predictions look swapped. Exchange the two."
            )
        first, second = list(dict.fromkeys(file.by_image[several[0]]))[:2]
        raise BlindcapError(
            f"{file.source}: two predictions for image {several[0]} ({excerpt(first)} and "
            f"{excerpt(second)}); {counted(len(several), 'image')} in all with more than one. "
            "Keep one for each image, and give each system its own file."
        )
    if repeats := sum(len(texts) - 1 for texts in file.by_image.values() if texts):
        logger.warning("%s: %s counted once.", file.source, counted(repeats, "repeated prediction"))
    for texts in file.by_image.values():
        if not texts:
            texts.append("")


def _shared_images(name: str, file: Captions, truth: Captions) -> tuple[str, ...]:
    known = truth.by_image
    if truth.selected:
        known = {image: texts for image, texts in known.items() if texts}
    shared = sorted(file.by_image.keys() & known.keys(), key=sort_key)
    if not shared:
        ours, theirs = (", ".join(list(side.by_image)[:3]) for side in (file, truth))
        raise BlindcapError(
            f"{file.source} (ids {ours}) shares no image id with the captions of {truth.source} "
            f"(ids {theirs}). Check that both are for the same split, and the id column."
        )
    unmatched, unpredicted = len(file.by_image) - len(shared), len(known) - len(shared)
    if unmatched or unpredicted:
        logger.warning(
            "%s: scoring %s. Left out: %s without references, %s without a prediction.",
            *(name, counted(len(shared), "image"), counted(unmatched, "prediction")),
            counted(unpredicted, "reference image"),
        )
    return tuple(shared)
