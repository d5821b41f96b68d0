"""The sets that claims and grounded are measured on, in two halves, and edits of descriptions."""

from __future__ import annotations

import random
import re
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from analysis.weights.spice.data import read_rows
from blindcap.studies.controls.run import noun_list
from blindcap.studies.probe.descriptions import FILLER, joined, sentences_of
from blindcap.text.language import ENGLISH
from blindcap.text.tagging.tagger import Tagger

_COLOURS = "red blue green yellow black white brown orange pink purple gray".split()
_COLOUR = re.compile(rf"\b(?:{'|'.join(_COLOURS)})\b")
_GUESSES = (
    "There is a building. There is a tree. There is a wall. There is a sky. There is a window. "
    "There is ground. There is a person. There is a sign."
)


class Labelled(NamedTuple):
    text: str
    references: list[str]
    is_true: bool
    image: str = ""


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


def single_facts(half: Half) -> list[Labelled]:
    rows = half.rows("descriptions/faithscore_facts")
    return [Labelled(r["statement"], r["references"], r["true"], r["image_id"]) for r in rows]


def placebos_of(description: str) -> dict[str, str]:
    """Texts that know no more of the picture than the description does."""
    sentences = sentences_of(description)
    tokens = ENGLISH.tokens(description)
    nouns = noun_list(tokens, Tagger(None).tag([description], [tokens])[0])
    continued = [sentence[0].lower() + sentence[1:].rstrip(".") for sentence in sentences]
    return {
        "Its list of nouns": nouns,
        "That list and eight guesses": f"{nouns} {_GUESSES}",
        "Eight guesses added": joined([description, _GUESSES]),
        "Said twice": joined([description, description]),
        "Three empty sentences added": joined([description, FILLER]),
        "All sentences joined by “and”": ", and ".join(continued),
        "Split at each “, and”": description.replace(", and ", ". "),
        "“Perhaps” before each sentence": joined([f"Perhaps {text}" for text in continued]),
        "Only the first sentence": sentences[0],
    }


def faults_of(description: str, of_another_image: str, seed: int) -> dict[str, str]:
    chance = random.Random(seed)
    sentences = sentences_of(description)
    kept = sorted(chance.sample(range(len(sentences)), (len(sentences) + 1) // 2))

    def another_colour(match: re.Match[str]) -> str:
        return chance.choice([colour for colour in _COLOURS if colour != match[0]])

    return {
        "Colours changed": _COLOUR.sub(another_colour, description),
        "Half left out": joined([sentences[index] for index in kept]),
        "Another image's description": of_another_image,
    }
