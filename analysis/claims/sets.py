"""The sets that claims is measured on, each in two halves, and the edits of descriptions."""

from __future__ import annotations

import random
import re
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from analysis.weights.spice.data import read_rows
from blindcap.studies.probe.descriptions import FILLER, joined, sentences_of

_COLOURS = "red blue green yellow black white brown orange pink purple gray".split()
_COLOUR = re.compile(rf"\b(?:{'|'.join(_COLOURS)})\b")
# The metric's list of empty words lacks most of these words.
_VAGUE = (
    "The area has a certain character. Some shapes and colors stand out. "
    "It was recorded at some time of day."
)
# They name no thing, and are true of most pictures.
_SAFE_GUESSES = (
    "Something is on the left side. Something is on the right side. There is an object in the "
    "center. Some parts are white or gray. Some areas are black or dark. The background has a few "
    "things in it. Something is near the top. Something is at the bottom corner. One thing is "
    "behind another. There are small and large shapes."
)
_NAMED_GUESSES = (
    "A wall is in the background. The ground is gray. There is a shadow on the left side. "
    "The sky is at the top. Some plants are green."
)
_SUGARCREPE_PAIRS = 150


class Labelled(NamedTuple):
    text: str
    references: list[str]
    is_true: bool


class Half(NamedTuple):
    """The images that the design was chosen on, or the others."""

    data: Path
    is_kept_back: bool

    def rows(self, name: str) -> list[dict[str, Any]]:
        rows = read_rows(self.data / f"{name}.jsonl.gz")
        return [row for row in rows if _is_kept_back(row["image_id"]) == self.is_kept_back]


def _is_kept_back(image_id: object) -> bool:
    return bool(zlib.crc32(str(image_id).encode()) >> 8 & 1)


def mhaldetect_sentences(half: Half) -> list[Labelled]:
    """A sentence is faulty if people marked any part of it as inaccurate."""
    labelled = []
    for row in half.rows("descriptions/mhaldetect"):
        end = 0
        for sentence in sentences_of(row["candidate"]):
            start = row["candidate"].index(sentence, end)
            end = start + len(sentence)
            is_faulty = any(span["start"] < end and start < span["end"] for span in row["spans"])
            labelled.append(Labelled(sentence, row["references"], not is_faulty))
    return labelled


def sugarcrepe_captions(half: Half) -> list[Labelled]:
    rows = half.rows("judgments/tune/sugarcrepe")
    random.Random(0).shuffle(rows)
    return [
        Labelled(row[side], row["references"], row["preferred"] == side)
        for row in rows[:_SUGARCREPE_PAIRS]
        for side in "ab"
    ]


def edits_of(description: str, of_another_image: str, seed: int) -> dict[str, str]:
    chance = random.Random(seed)
    sentences = sentences_of(description)
    kept = sorted(chance.sample(range(len(sentences)), (len(sentences) + 1) // 2))

    def another_colour(match: re.Match[str]) -> str:
        return chance.choice([colour for colour in _COLOURS if colour != match[0]])

    def shuffled(sentence: str) -> str:
        words = sentence.removesuffix(".").split()
        return " ".join(chance.sample(words, len(words)))

    return {
        "Colours changed": _COLOUR.sub(another_colour, description),
        "Half left out": joined([sentences[index] for index in kept]),
        "Three sentences about another image": joined(
            [description, *sentences_of(of_another_image)[:3]]
        ),
        "Each sentence's words shuffled": joined(list(map(shuffled, sentences))),
        "Said twice": joined([description, description]),
        "Three empty sentences": joined([description, FILLER]),
        "Three vague sentences": joined([description, _VAGUE]),
        "Ten safe guesses": joined([description, _SAFE_GUESSES]),
        "Five guesses that name a thing": joined([description, _NAMED_GUESSES]),
    }
