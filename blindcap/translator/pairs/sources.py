"""Which captions go in which split, with validation and test images kept out of training."""

from __future__ import annotations

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from blindcap.reading.captions import Captions, ReadOptions
from blindcap.reading.ids import sort_key
from blindcap.reading.reader import read_sources
from blindcap.support.errors import BlindcapError, check_range, counted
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
    by_sentence: bool = False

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


@dataclass
class SplitCaptions:
    splits: dict[str, Captions] = field(default_factory=dict)
    dropped_images: int = 0
    dropped_captions: int = 0


def read_splits(settings: PairSettings) -> SplitCaptions:
    if not settings.train:
        raise BlindcapError(f"There are no training captions. Give a file, or use {COCO_2014}.")
    check_range("--num-pairs", settings.num_pairs, 1, 10**9)
    check_range("--seed", settings.seed, -(2**64), 2**64)
    result = SplitCaptions()
    columns = tuple(settings.id_column), tuple(settings.caption_column)
    for name in ("train", "validation", "test"):
        files, splits = getattr(settings, name), getattr(settings, f"{name}_split")
        if files or splits:
            options = ReadOptions(tuple(splits), *columns, language=settings.language.code)
            result.splits[name] = read_sources(files, options, fallback=settings.train)
    for name, captions in result.splits.items():
        settings.language.check(captions.source, list(captions.texts()))
        if captions.line_aligned:
            logger.warning(
                "%s has no image ids, so nothing can check that its images are in no other split.",
                captions.source,
            )
            captions.by_image = {f"{name}-{k}": v for k, v in captions.by_image.items()}
    _hold_out(result)
    for name, captions in list(result.splits.items()):
        images = sorted(filter(captions.by_image.get, captions.by_image), key=sort_key)
        captions.by_image = {image: captions.by_image[image] for image in images}
        if not images and name != "train":
            logger.warning("No %s image has captions, so there is no such split.", name)
            del result.splits[name]
    if not result.splits["train"].by_image:
        raise BlindcapError(
            f"{result.splits['train'].source} has no caption left once the validation and test "
            "images are kept out. Train on other images than those."
        )
    return result


def _hold_out(result: SplitCaptions) -> None:
    train, *others = result.splits.values()
    for image in train.by_image.keys() & {image for other in others for image in other.by_image}:
        result.dropped_images += 1
        result.dropped_captions += len(train.by_image.pop(image))
    if others:
        logger.info(
            "Dropped %s (%s) from training for being validation or test images.",
            *(counted(result.dropped_images, "image"), counted(result.dropped_captions, "caption")),
        )
    if len(others) == 2 and (both := others[0].by_image.keys() & others[1].by_image.keys()):
        logger.warning("%s in both validation and test.", counted(len(both), "image"))
