"""The sets that claims and grounded are measured on, and edits of descriptions."""

from __future__ import annotations

import random
import re
from pathlib import Path
from typing import Any, NamedTuple

from analysis.weights.spice.data import read_rows
from blindcap.studies.controls.run import noun_list
from blindcap.studies.probe.descriptions import FILLER, joined, sentences_of
from blindcap.text.facts.parsing import facts_of
from blindcap.text.language import ENGLISH
from blindcap.text.tagging.tagger import Tagger

_COLOURS = "red blue green yellow black white brown orange pink purple gray".split()
_COLOUR = re.compile(rf"\b(?:{'|'.join(_COLOURS)})\b")
_GUESSES = (
    "There is a building. There is a tree. There is a wall. There is a sky. There is a window. "
    "There is ground. There is a person. There is a sign."
)
# Of 20 guesses, those that grounded's default model believes most often.
_SAFEST_GUESSES = "The lighting is natural. The light is bright. The ground is flat."
_EMPTY = "real, recognizable, identifiable, discernible, observable, lifelike and pictured"
_SYNONYMS = {
    **{"man": "guy", "woman": "lady", "boy": "kid", "dog": "puppy", "cat": "kitten"},
    **{"couch": "sofa", "car": "vehicle", "street": "road", "airplane": "plane", "ocean": "sea"},
    **{"building": "structure", "grass": "lawn", "plate": "dish", "train": "locomotive"},
    **{"beach": "shore", "suitcase": "bag", "field": "meadow", "floor": "flooring"},
}


class Labelled(NamedTuple):
    text: str
    references: list[str]
    is_true: bool
    image: str = ""


def rows_of(data: Path, name: str, with_pictures: bool = False) -> list[dict[str, Any]]:
    rows = read_rows(data / f"{name}.jsonl.gz")
    if with_pictures:
        return [row for row in rows if (data / "pictures" / f"{row['image_id']}.jpg").exists()]
    return rows


def mhaldetect_sentences(data: Path) -> list[Labelled]:
    """A sentence is faulty if people marked any part of it as inaccurate."""
    labelled = []
    for row in rows_of(data, "descriptions/mhaldetect"):
        end = 0
        for sentence in sentences_of(row["candidate"]):
            start = row["candidate"].index(sentence, end)
            end = start + len(sentence)
            is_faulty = any(span["start"] < end and start < span["end"] for span in row["spans"])
            labelled.append(Labelled(sentence, row["references"], not is_faulty))
    return labelled


def single_facts(data: Path) -> list[Labelled]:
    rows = rows_of(data, "descriptions/faithscore_facts")
    return [Labelled(r["statement"], r["references"], r["true"], r["image_id"]) for r in rows]


def placebos_of(description: str) -> dict[str, str]:
    """Texts that know no more of the picture than the description does."""
    sentences = sentences_of(description)
    tokens = ENGLISH.tokens(description)
    nouns = noun_list(tokens, Tagger(None).tag([description], [tokens])[0])
    continued = [sentence[0].lower() + sentence[1:].rstrip(".") for sentence in sentences]
    synonyms = [
        f"There is a {other}" for word, other in _SYNONYMS.items() if word in tokens.split()
    ]
    things = [fact.subject for fact in facts_of(description) if fact.kind == "object"]
    praise = [f"The {thing} is {_EMPTY}" for thing in things[:3]]
    return {
        "Its list of nouns": nouns,
        "That list and eight guesses": f"{nouns} {_GUESSES}",
        "Eight guesses added": joined([description, _GUESSES]),
        "The safest guesses added": joined([description, _SAFEST_GUESSES]),
        "Synonyms of its nouns added": joined([description, *synonyms]),
        "Empty adjectives for three things": joined([description, *praise]),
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
