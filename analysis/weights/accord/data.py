"""The captions that accord learns from: no Flickr caption, and no image of val2017, of Karpathy's
test split, or of his validation split, whose ratings the blend is chosen on."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import blindcap
from blindcap.text.tokenizer import tokenized

_LEARNED_FROM = ("train.tsv.gz", "train2017_sample.csv")
_KEPT_OUT = ("captions_val2017.json", "karpathy_test_references.json", "validation.tsv.gz")


class TrainingCaptions(NamedTuple):
    """Tokenized."""

    groups: list[list[str]]  # People's captions, for each image.
    sentences: list[str]  # From models' long descriptions: well-formed, but not known to be true.


def training_captions(data: Path) -> TrainingCaptions:
    kept_out = {
        image for name in _KEPT_OUT for image in blindcap.read_captions(data / "coco" / name)
    }
    by_image: dict[str, list[str]] = {}
    for name in _LEARNED_FROM:
        for image, captions in blindcap.read_captions(data / "coco" / name).items():
            if image not in kept_out:
                by_image.setdefault(image, list(filter(None, map(tokenized, captions))))
    sentences = {
        tokenized(sentence)
        for path in sorted(data.glob("long/*.jsonl.gz"))
        for image, (description,) in blindcap.read_captions(path).items()
        if image not in kept_out
        for sentence in description.split(".")
    }
    return TrainingCaptions(
        list(by_image.values()), sorted(text for text in sentences if text.count(" ") > 3)
    )
