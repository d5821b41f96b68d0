"""The captions that the tagger learns from, and those that it is measured on.

All are tokenized, since blindcap tags tokens. No caption of a Karpathy test image is learned from,
and no Flickr caption, so Flickr8k shows how the tagger does on another corpus.
"""

from __future__ import annotations

import random
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import blindcap
from blindcap.text.tokenizer import tokenized

_PEOPLE = ("train.tsv.gz", "captions_val2017.json", "train2017_sample.csv")
_SHORT_SYSTEMS = ("blip2.json", "m2.json", "vinvl.tsv", "show_and_tell.json", "neuraltalk.json")


class Pools(NamedTuple):
    """Distinct captions, in a seeded random order."""

    people: list[str]
    systems: list[str]
    long: list[str]


def _shuffled(captions: Iterable[str]) -> list[str]:
    distinct = sorted(set(map(tokenized, captions)) - {""})
    return random.Random(0).sample(distinct, len(distinct))


def _test_images(data: Path) -> set[str]:
    return set(blindcap.read_captions(data / "coco/karpathy_test_references.json"))


def _captions(files: Iterable[Path], test_images: set[str], of_test: bool) -> list[str]:
    return _shuffled(
        caption
        for path in files
        for image, captions in blindcap.read_captions(path).items()
        if (image in test_images) == of_test
        for caption in captions
    )


def training_pools(data: Path) -> Pools:
    test_images = _test_images(data)
    systems = [data / "systems/show_and_tell.json", data / "systems/wu_attributes.json"]
    return Pools(
        _captions([data / "coco" / name for name in _PEOPLE], test_images, of_test=False),
        _captions(systems, test_images, of_test=False),
        _captions(sorted(data.glob("long/*.jsonl.gz")), test_images, of_test=False),
    )


def held_out(data: Path) -> dict[str, list[str]]:
    test_images = _test_images(data)

    def of_test_images(*files: Path) -> list[str]:
        return _captions(files, test_images, of_test=True)

    short_systems = [data / "systems" / name for name in _SHORT_SYSTEMS]
    return {
        "People, COCO": of_test_images(data / "coco/karpathy_test_references.json")[:1500],
        "Five short systems": of_test_images(*short_systems)[:1500],
        "LLaVA, long": of_test_images(data / "systems/llava_long.json")[:300],
        "People, Flickr8k": _captions([data / "flickr8k/Flickr8k.token.txt"], set(), False)[:1000],
    }
