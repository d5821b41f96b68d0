"""Which captions go in which split, with validation and test images kept out of training."""

from __future__ import annotations

import logging
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from blindcap.reading.captions import Captions, ReadOptions
from blindcap.reading.ids import sort_key
from blindcap.reading.reader import read_sources
from blindcap.support.errors import BlindcapError, check_range, counted
from blindcap.support.notices import warn
from blindcap.text.language import ENGLISH, Language

logger = logging.getLogger(__name__)

COCO_2014 = "coco2014"


@dataclass(frozen=True)
class PairSettings:
    """All that decides a dataset's content. Each `*_split` holds split names or id lists."""

    train: Sequence[str] = ()
    validation: Sequence[str] = ()
    test: Sequence[str] = ()
    train_split: Sequence[str] = ()
    validation_split: Sequence[str] = ()
    test_split: Sequence[str] = ()
    id_column: Sequence[str] = ()
    caption_column: Sequence[str] = ()
    coco2014: bool = False
    keep: Sequence[str] = ("noun",)
    tagger: str | None = None
    num_pairs: int | None = None
    seed: int = 0
    language: Language = ENGLISH
    by_sentence: bool | None = None  # None: if the captions have several.
    encoding: str | None = None

    def with_archive(self, archive: str) -> PairSettings:
        """Train on train2014 and validate on val2014. Id lists can narrow either."""
        return replace(
            self,
            train=[archive, *self.train],
            validation=[archive, *self.validation],
            train_split=_or_named(self.train_split, "train2014"),
            validation_split=_or_named(self.validation_split, "val2014"),
        )


def _or_named(splits: Sequence[str], default: str) -> list[str]:
    return [*splits, default] if all(map(os.path.isfile, splits)) else list(splits)


@dataclass(frozen=True)
class SplitCaptions:
    splits: dict[str, Captions]
    dropped_images: int


def read_splits(settings: PairSettings) -> SplitCaptions:
    if not settings.train:
        raise BlindcapError(f"There are no training captions. Give a file, or use {COCO_2014}.")
    check_range("--num-pairs", settings.num_pairs, 1, 10**9)
    check_range("--seed", settings.seed, -(2**64), 2**64)
    train = _read(settings, "train")
    others = {
        name: _read(settings, name)
        for name in ("validation", "test")
        if getattr(settings, name) or getattr(settings, f"{name}_split")
    }
    dropped = _held_out(train, list(others.values()))
    splits = {"train": _with_captions(train, dropped)}
    if not splits["train"].by_image:
        raise BlindcapError(
            f"{train.source} has no caption left once the validation and test images are kept "
            "out. Train on other images than those."
        )
    for name, captions in others.items():
        if any(captions.by_image.values()):
            splits[name] = _with_captions(captions)
        else:
            warn("No {split} image has captions, so there is no such split.", split=name)
    return SplitCaptions(splits, len(dropped))


def _read(settings: PairSettings, name: str) -> Captions:
    options = ReadOptions(
        tuple(getattr(settings, f"{name}_split")),
        tuple(settings.id_column),
        tuple(settings.caption_column),
        language=settings.language.code,
        cleans=True,
        encoding=settings.encoding,
    )
    captions = read_sources(getattr(settings, name), options, fallback=settings.train)
    settings.language.check(captions.source, list(captions.texts()))
    if not captions.line_aligned:
        return captions
    warn(
        "it has no image ids, so nothing can check that its images are in no other split.",
        about=captions.source,
    )
    return replace(captions, by_image={f"{name}-{k}": v for k, v in captions.by_image.items()})


def _held_out(train: Captions, others: Sequence[Captions]) -> set[str]:
    dropped = train.by_image.keys() & {image for other in others for image in other.by_image}
    if others:
        captions = sum(len(train.by_image[image]) for image in dropped)
        logger.info(
            "Dropped %s (%s) from training for being validation or test images.",
            *(counted(len(dropped), "image"), counted(captions, "caption")),
        )
    if len(others) == 2 and (both := others[0].by_image.keys() & others[1].by_image.keys()):
        warn("{images:image} in both validation and test.", images=len(both))
    return dropped


def _with_captions(captions: Captions, dropped: Collection[str] = ()) -> Captions:
    """In the order of their ids."""
    images = (image for image, group in captions.by_image.items() if group and image not in dropped)
    by_image = {image: captions.by_image[image] for image in sorted(images, key=sort_key)}
    return replace(captions, by_image=by_image)
