"""References and the systems to score against them, matched by image id."""

from __future__ import annotations

import logging
import os
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from blindcap.reading.broken import broken_in_words, count_broken
from blindcap.reading.captions import Captions, ReadOptions
from blindcap.reading.checks import check_predictions, check_references
from blindcap.reading.ids import sort_key
from blindcap.reading.matching import by_other_ids, keyed_like, pooled_like
from blindcap.reading.memory import as_plain
from blindcap.reading.merging import check_alignment
from blindcap.reading.reader import read_object, read_source, read_sources
from blindcap.reading.sources import (
    Source,
    is_path,
    is_path_list,
    looks_like_caption,
    named_sources,
    paths_in,
)
from blindcap.reading.splits import EVERY_SPLIT
from blindcap.support.errors import BlindcapError, counted, excerpt, listed
from blindcap.support.notices import MINOR, warn

logger = logging.getLogger(__name__)


NO_REFERENCES = "no references"  # The source of the empty ones that stand in for them.


@dataclass(frozen=True)
class System:
    """One captioner's file, and the images of it that are scored, in the order of their ids."""

    name: str
    file: Captions
    images: tuple[str, ...]
    path: str | None  # None if the captions were given in memory.
    more_runs: tuple[System, ...] = ()  # Of the same system, such as with other seeds.

    @property
    def runs(self) -> list[System]:
        return [self, *self.more_runs]

    def on(self, images: Collection[str]) -> System:
        """With all its runs on these images alone."""
        kept = tuple(image for image in self.images if image in images)
        return replace(self, images=kept, more_runs=tuple(run.on(images) for run in self.more_runs))

    @property
    def captions(self) -> list[str]:
        return [self.file.by_image[image][0] for image in self.images]

    @cached_property
    def broken(self) -> dict[str, int]:
        """How many of this run's scored captions are of each of `broken.KINDS`."""
        return count_broken(self.captions, self.file.language, self.file.reached_limit)


def load_systems(
    references: Source,
    predictions: Source,
    reference_options: ReadOptions,
    prediction_options: ReadOptions,
    common_images: bool = False,
) -> tuple[Captions, list[System]]:
    """Read both sides, from files or from memory, check them, and say what cannot be scored."""
    truth, systems = matched_systems(references, predictions, reference_options, prediction_options)
    return checked_systems(truth, systems, prediction_options.cleans, common_images)


def matched_systems(
    references: Source,
    predictions: Source,
    reference_options: ReadOptions,
    prediction_options: ReadOptions,
    labelled_images: Collection[str] = (),
) -> tuple[Captions | None, list[System]]:
    """Either side may be None. Without references, the `labelled_images` of a metric tell which
    column holds the ids."""
    if predictions is None:
        options = _beside(reference_options, prediction_options, is_both_roles=False)
        return None if references is None else load_captions(references, options, "references"), []
    if references is None:
        return None, _without_references(predictions, prediction_options, labelled_images)
    return _both_sides(references, predictions, reference_options, prediction_options)


def checked_systems(
    truth: Captions | None, systems: Sequence[System], cleans: bool, common_images: bool
) -> tuple[Captions, list[System]]:
    if common_images:
        systems = _restrict_to_common(systems)
    images = dict.fromkeys(image for system in systems for image in system.images)
    if truth:
        check_references(truth.source, {image: truth.by_image[image] for image in images})
    for system in systems:
        for run in system.runs:
            name = run.file.source if system.more_runs else system.name
            check_predictions(name, run.file, run.images, truth, cleans)
            if kinds := broken_in_words(run.broken):
                warn("broken predictions are scored as they are: {kinds}.", about=name, kinds=kinds)
    # Without references, each predicted image gets one that has no words.
    return truth or Captions(NO_REFERENCES, {image: [""] for image in images}), list(systems)


def _both_sides(
    references: Source, predictions: Source, for_references: ReadOptions, for_systems: ReadOptions
) -> tuple[Captions, list[System]]:
    is_one_object = references is predictions
    references = as_plain(references)
    sources = named_sources(as_plain(predictions), _is_by_position(references))
    shared = {os.path.realpath(path) for path in paths_in(references)}.intersection(
        map(os.path.realpath, paths_in([run for runs in sources.values() for run in runs]))
    )
    is_both_roles = bool(shared) or is_one_object
    truth = load_captions(
        references, _beside(for_references, for_systems, is_both_roles), "references"
    )
    files = _prediction_files(sources, _beside(for_systems, for_references, is_both_roles))
    truth = pooled_like(truth, [file for runs in files.values() for file, _ in runs])
    systems = [
        _with_runs([_matched(name, file, path, truth) for file, path in runs])
        for name, runs in files.items()
    ]
    return truth, systems


def _beside(own: ReadOptions, other: ReadOptions, is_both_roles: bool) -> ReadOptions:
    """One side's options, with what it must know of the other's."""
    theirs = tuple(name for name in other.role_caption_columns if name not in own.named_captions)
    cleans = own.cleans or other.cleans
    return replace(own, is_both_roles=is_both_roles, other_role_columns=theirs, cleans=cleans)


def _without_references(
    predictions: Source, options: ReadOptions, labelled: Collection[str]
) -> list[System]:
    systems = []
    sources = named_sources(as_plain(predictions), False)
    for name, files in _prediction_files(sources, options).items():
        runs = []
        for file, path in files:
            file = _one_prediction_each(by_other_ids(file, labelled, "the labels"), None)
            runs.append(System(name, file, tuple(sorted(file.by_image, key=sort_key)), path))
        systems.append(_with_runs(runs))
    return systems


def _with_runs(runs: Sequence[System]) -> System:
    """One system from its runs: on the images that all have, and without copies."""
    name = runs[0].name
    shared = set.intersection(*(set(run.images) for run in runs))
    if any(len(run.images) > len(shared) for run in runs):
        sizes = listed([f"{run.file.source} has {len(run.images):,}" for run in runs])
        if not shared:
            raise BlindcapError(
                f"The runs of {name} share no image: {sizes}. Runs must be on the same images. If "
                "these are parts of one run, join them into one file."
            )
        warn(
            "the runs cover different images: {sizes}. They are scored on the {shared} that all "
            "of them have.",
            about=name,
            sizes=sizes,
            shared=len(shared),
        )
    different: dict[tuple[str, ...], System] = {}
    for run in (run.on(shared) for run in runs):
        first = different.setdefault(tuple(run.captions), run)
        if first is not run:
            warn(
                "the run {copy} is a copy of {original}. It is left out, since a copy would make "
                "the scores look surer than they are.",
                about=name,
                copy=run.file.source,
                original=first.file.source,
            )
    first, *others = different.values()
    return replace(first, more_runs=tuple(others))


def _prediction_files(
    sources: Mapping[str, Sequence[Source]], options: ReadOptions
) -> dict[str, list[tuple[Captions, str | None]]]:
    """Each run's captions and their path, by system. A long table gives the names of its systems,
    and its own name goes before those that another file has too."""
    parts: dict[tuple[str, str], list[tuple[Captions, str | None]]] = {}
    for name, runs in sources.items():
        for number, source in enumerate(runs, 1):
            label = f"{name} (run {number})" if len(runs) > 1 else name
            file, path = _read_predictions(label, source, options)
            table = file.by_system or {("", ""): file}
            for system in dict.fromkeys(system for system, _ in table):
                seeds = sorted((run for own, run in table if own == system), key=sort_key)
                parts.setdefault((name, system), []).extend((table[system, s], path) for s in seeds)
    if options.system_column and not any(system for _, system in parts):
        raise BlindcapError(
            f"No file of predictions has a column {options.system_column!r} beside its image ids. "
            "Correct --system-column, or leave it out."
        )
    claims = Counter(system or name for name, system in parts)
    return {
        (f"{name}/{system}" if system and claims[system] > 1 else system or name): runs
        for (name, system), runs in parts.items()
    }


def _read_predictions(
    name: str, source: Source, options: ReadOptions
) -> tuple[Captions, str | None]:
    # The references choose the images, so a system's own splits matter only where it has several.
    splits = tuple(split for split in options.splits if not os.path.isfile(split))
    options = replace(options, splits=splits or (EVERY_SPLIT,))
    path = os.fspath(source) if is_path(source) else None
    file = read_object(name, source, options) if path is None else read_source(path, options)
    if file.is_id_list:
        raise BlindcapError(f"{file.source} lists only image ids. Give a file of captions.")
    return file, path


def load_system(name: str, source: Source, truth: Captions, options: ReadOptions) -> System:
    """The predictions of exactly one system."""
    file, path = _read_predictions(name, source, options)
    if len(file.by_system) > 1:
        raise BlindcapError(f"{file.source} holds several systems or runs. Give one at a time.")
    system = _matched(name, next(iter(file.by_system.values()), file), path, truth)
    check_predictions(name, system.file, system.images, truth, options.cleans)
    return system


def _matched(name: str, file: Captions, path: str | None, truth: Captions) -> System:
    check_alignment([truth, file])
    file = _one_prediction_each(keyed_like(truth, file), truth)
    return System(name, file, _shared_images(name, file, truth), path)


def _restrict_to_common(systems: Sequence[System]) -> list[System]:
    common = set.intersection(*(set(system.images) for system in systems))
    if not common:
        names = ", ".join(system.name for system in systems)
        raise BlindcapError(f"No image is scored for all of {names}. Leave --common-images out.")
    logger.info("Scoring the %s that all systems share.", counted(len(common), "image"))
    return [system.on(common) for system in systems]


def _is_by_position(references: Source) -> bool:
    return isinstance(references, list) and not any(
        is_path(entry) or isinstance(entry, Mapping) for entry in references[:1]
    )


def load_captions(source: Source, options: ReadOptions, name: str) -> Captions:
    """Any number of captions for each image. `name` stands for an object in messages."""
    source = [source] if is_path(source) else as_plain(source)
    if not is_path_list(source):
        return read_sources([name], options, read=lambda _, given: read_object(name, source, given))
    paths = list(map(os.fspath, source))
    for path in paths:
        if looks_like_caption(path):
            raise BlindcapError(
                f"{name}: {excerpt(path)} is no file. For captions, give a list for each "
                'image: [["a dog runs", "a dog"], ...].'
            )
    return read_sources(paths, options)


def _one_prediction_each(file: Captions, truth: Captions | None) -> Captions:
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
        warn(
            "{repeats:repeated prediction} counted once.", MINOR, about=file.source, repeats=repeats
        )
    return replace(file, by_image={i: texts[:1] or [""] for i, texts in file.by_image.items()})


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
            "scoring {images:image}. Left out: {without_references:prediction} without references, "
            "{without_prediction:reference image} without a prediction.",
            MINOR,
            about=name,
            images=len(shared),
            without_references=unmatched,
            without_prediction=unpredicted,
        )
    return tuple(shared)
