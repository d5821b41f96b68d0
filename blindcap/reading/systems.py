"""References and the systems to score against them, matched by image id."""

from __future__ import annotations

import logging
import os
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from blindcap.reading.captions import Captions, ReadOptions
from blindcap.reading.ids import sort_key
from blindcap.reading.matching import by_other_ids, keyed_like
from blindcap.reading.memory import as_plain, is_table, read_object
from blindcap.reading.parts import file_and_part
from blindcap.reading.reader import check_alignment, read_source, read_sources
from blindcap.reading.splits import EVERY_SPLIT
from blindcap.support.errors import BlindcapError, counted, excerpt, listed
from blindcap.support.notices import warn

logger = logging.getLogger(__name__)

# A path, a list of paths, or any of the objects that docs/python-api.md lists.
Source: TypeAlias = Any

NO_REFERENCES = "no references"  # The source of the empty ones that stand in for them.


@dataclass(frozen=True)
class System:
    """One captioner's file, and the images of it that are scored, in the order of their ids."""

    name: str
    file: Captions
    images: tuple[str, ...]
    path: str | None  # None if the captions were given in memory.

    @property
    def captions(self) -> list[str]:
        return [self.file.by_image[image][0] for image in self.images]


def load_systems(
    references: Source,
    predictions: Source,
    reference_options: ReadOptions,
    prediction_options: ReadOptions,
    common_images: bool = False,
    labelled_images: Collection[str] = (),
) -> tuple[Captions, list[System]]:
    """Read both sides, from files or from memory, and say what cannot be scored.

    Without references, the `labelled_images` of a metric tell which column holds the ids.
    """
    if references is None:
        return _without_references(predictions, prediction_options, common_images, labelled_images)
    is_one_object = references is predictions
    references = as_plain(references)
    sources = named_sources(as_plain(predictions), _is_by_position(references))
    shared = {os.path.realpath(path) for path in paths_in(references)}.intersection(
        map(os.path.realpath, paths_in(list(sources.values())))
    )
    if shared or is_one_object:
        reference_options = replace(reference_options, is_both_roles=True)
        prediction_options = replace(prediction_options, is_both_roles=True)
    truth = load_captions(references, reference_options, "references")
    files = _prediction_files(sources, prediction_options)
    systems = [_matched(name, file, path, truth) for name, (file, path) in files.items()]
    return truth, _restrict_to_common(systems) if common_images else systems


def _without_references(
    predictions: Source, options: ReadOptions, common_images: bool, labelled: Collection[str]
) -> tuple[Captions, list[System]]:
    """Each predicted image gets one reference without words."""
    truth = Captions(NO_REFERENCES)
    systems = []
    sources = named_sources(as_plain(predictions), False)
    for name, (file, path) in _prediction_files(sources, options).items():
        file = by_other_ids(file, labelled, "the labels")
        _keep_one_prediction(file, None)
        truth.by_image |= {image: [""] for image in file.by_image}
        systems.append(System(name, file, tuple(sorted(file.by_image, key=sort_key)), path))
    return truth, _restrict_to_common(systems) if common_images else systems


def _prediction_files(
    sources: Mapping[str, Source], options: ReadOptions
) -> dict[str, tuple[Captions, str | None]]:
    """Each system's captions and their path. A long table gives the names of its systems, and its
    own name goes before those that another file has too."""
    read = {name: _read_predictions(name, source, options) for name, source in sources.items()}
    if options.system_column and not any(file.by_system for file, _ in read.values()):
        raise BlindcapError(
            f"No file of predictions has a column {options.system_column!r} beside its image ids. "
            "Correct --system-column, or leave it out."
        )
    claims = Counter(n for name, (file, _) in read.items() for n in file.by_system or [name])
    files = {}
    for name, (file, path) in read.items():
        if not file.by_system:
            files[name] = file, path
        for system, captions in file.by_system.items():
            files[system if claims[system] == 1 else f"{name}/{system}"] = captions, path
    return files


def _read_predictions(
    name: str, source: Source, options: ReadOptions
) -> tuple[Captions, str | None]:
    # The references choose the images, so a system's own splits matter only where it has several.
    splits = tuple(split for split in options.splits if not os.path.isfile(split))
    options = replace(options, splits=splits or (EVERY_SPLIT,))
    path = os.fspath(source) if _is_path(source) else None
    file = read_object(name, source, options) if path is None else read_source(path, options)
    if file.is_id_list:
        raise BlindcapError(f"{file.source} lists only image ids. Give a file of captions.")
    return file, path


def load_system(name: str, source: Source, truth: Captions, options: ReadOptions) -> System:
    """The predictions of exactly one system."""
    file, path = _read_predictions(name, source, options)
    if len(file.by_system) > 1:
        raise BlindcapError(
            f"{file.source} holds the systems {listed(list(file.by_system))}. Give one at a time."
        )
    return _matched(name, next(iter(file.by_system.values()), file), path, truth)


def _matched(name: str, file: Captions, path: str | None, truth: Captions) -> System:
    check_alignment([truth, file])
    file = keyed_like(truth, file)
    _keep_one_prediction(file, truth)
    return System(name, file, _shared_images(name, file, truth), path)


def _restrict_to_common(systems: Sequence[System]) -> list[System]:
    common = set.intersection(*(set(system.images) for system in systems))
    if not common:
        names = ", ".join(system.name for system in systems)
        raise BlindcapError(f"No image is scored for all of {names}. Leave --common-images out.")
    logger.info("Scoring the %s that all systems share.", counted(len(common), "image"))
    return [replace(system, images=tuple(sorted(common, key=sort_key))) for system in systems]


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _looks_like_caption(path: str) -> bool:
    return " " in path and not os.path.exists(path) and not re.search(r"[/\\]|\.\w+$", path)


def is_path_list(value: object) -> bool:
    return isinstance(value, list | tuple) and bool(value) and all(map(_is_path, value))


def _is_by_position(references: Source) -> bool:
    return isinstance(references, list) and not any(
        _is_path(entry) or isinstance(entry, Mapping) for entry in references[:1]
    )


def paths_in(source: Source) -> list[str]:
    """The files that a source names."""
    entries = source if isinstance(source, list | tuple) else [source]
    paths = (file_and_part(os.fspath(entry))[0] for entry in entries if _is_path(entry))
    return list(filter(os.path.isfile, paths))


def load_captions(source: Source, options: ReadOptions, name: str) -> Captions:
    """Any number of captions for each image. `name` stands for an object in messages."""
    source = [source] if _is_path(source) else as_plain(source)
    if not is_path_list(source):
        return read_sources([name], options, read=lambda _, given: read_object(name, source, given))
    paths = list(map(os.fspath, source))
    for path in paths:
        if _looks_like_caption(path):
            raise BlindcapError(
                f"{name}: {excerpt(path)} is no file. For captions, give a list for each "
                'image: [["a dog runs", "a dog"], ...].'
            )
    return read_sources(paths, options)


def named_sources(predictions: Source, by_position: bool) -> dict[str, Source]:
    """Systems by name."""
    if isinstance(predictions, Mapping) and not is_table(predictions):
        if predictions and all(_is_system(value, by_position) for value in predictions.values()):
            return {str(name): source for name, source in predictions.items()}
        return {"predictions": predictions}
    if _is_path(predictions):
        predictions = [predictions]
    elif by_position or not is_path_list(predictions):
        return {"predictions": predictions}
    elif _looks_like_caption(os.fspath(predictions[0])):
        raise BlindcapError(
            f"predictions: {excerpt(predictions[0])} is no file. The references have image ids, "
            'so give the captions with theirs: {42: "a dog runs", ...}.'
        )
    return named_paths(predictions, "system", "--predictions")


def named_paths(paths: Sequence[Any], kind: str, flag: str) -> dict[str, str]:
    """A file's name is its stem, or that of its part, unless it is written `name=path`."""
    named: dict[str, str] = {}
    for path in map(os.fspath, paths):
        name, equals, rest = path.partition("=")
        if equals and name and not os.path.exists(path) and not re.search(r"[/\\]", name):
            path = rest
        else:
            base = re.sub(r"\.(gz|bz2|xz|zst|zip)$", "", os.path.basename(os.path.normpath(path)))
            name = base if os.path.isdir(path) else os.path.splitext(base)[0]
            name = file_and_part(path)[1] or name
        if name in named:
            raise BlindcapError(
                f"{named[name]} and {path} would both be the {kind} {name!r}. "
                f"Name them apart, as in {flag} first={named[name]} second={path}."
            )
        named[name] = path
    return named


def _is_system(value: object, by_position: bool) -> bool:
    """Whether a value of a dict is a whole system's predictions, and not one image's."""
    if isinstance(value, list):
        are_results = bool(value) and isinstance(value[0], Mapping) and "image_id" in value[0]
        return by_position or (are_results and len({str(v.get("image_id")) for v in value}) > 1)
    if isinstance(value, Mapping) and not is_table(value):
        is_scores = all(isinstance(item, int | float) for item in value.values())
        return not (by_position or "caption" in value or (value and is_scores))
    return isinstance(value, os.PathLike) or is_table(value)


def _keep_one_prediction(file: Captions, truth: Captions | None) -> None:
    several = [image for image, texts in file.by_image.items() if len(set(texts)) > 1]
    if several:
        is_mostly = 2 * len(several) > len(file.by_image)
        if is_mostly and truth and all(len(set(texts)) <= 1 for texts in truth.by_image.values()):
            raise BlindcapError(
                f"{file.source} has several captions an image and {truth.source} has one: "
                "references and predictions look swapped. Exchange the two. If the file holds "
                "several systems, name the column that tells them apart with --system-column."
            )
        first, second = list(dict.fromkeys(file.by_image[several[0]]))[:2]
        raise BlindcapError(
            f"{file.source}: two predictions for image {several[0]} ({excerpt(first)} and "
            f"{excerpt(second)}); {counted(len(several), 'image')} in all with more than one. "
            "Keep one for each image. If a column tells systems apart, name it with "
            "--system-column. Of a list in each record, a path such as --prediction-column "
            "captions.0 picks the first."
        )
    if repeats := sum(len(texts) - 1 for texts in file.by_image.values() if texts):
        warn(f"{file.source}: {counted(repeats, 'repeated prediction')} counted once.")
    for texts in file.by_image.values():
        if not texts:
            texts.append("")


def _shared_images(name: str, file: Captions, truth: Captions) -> tuple[str, ...]:
    known = truth.by_image
    if truth.selected:
        known = {image: texts for image, texts in known.items() if texts}
    shared = sorted(file.by_image.keys() & known.keys(), key=sort_key)
    if not shared:
        predicted_ids, reference_ids = (", ".join(list(s.by_image)[:3]) for s in (file, truth))
        raise BlindcapError(
            f"{file.source} (ids {predicted_ids}) shares no image id with the captions of "
            f"{truth.source} (ids {reference_ids}). Check that both are for the same split, or "
            "name other ids with --prediction-id-column or --reference-id-column."
        )
    unmatched, unpredicted = len(file.by_image) - len(shared), len(known) - len(shared)
    if unmatched or unpredicted:
        warn(
            f"{name}: scoring {counted(len(shared), 'image')}. Left out: "
            f"{counted(unmatched, 'prediction')} without references, "
            f"{counted(unpredicted, 'reference image')} without a prediction."
        )
    return tuple(shared)
