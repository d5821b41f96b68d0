"""Edits of a caption by rule, each of one kind. Those that change a fact contradict the references:
they take out a word that some reference has, and put in one that none has."""

from __future__ import annotations

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

_COLOURS = "red blue green yellow black white brown orange pink purple".split()
_NUMBERS = "two three four five six".split()
_OPPOSITES = {"on": "under", "under": "on", "in": "outside", "inside": "outside", "above": "below"}
_OPPOSITES |= {"over": "under", "behind": "in front of", "near": "far from", "outside": "inside"}
_OPENINGS = ("there is", "this is", "we can see", "a photo of", "the image shows")
_DANGLING = ("with a", "in a", "on the", "and a", "next to")
_COMMON = 60  # So many of the captions' most frequent nouns and verbs serve as wrong ones.
# In "a group of zebras", the main object is not the first noun.
_NO_OBJECTS = frozenset("group couple bunch herd pair number top front side view close".split())
# Nor is it in "the image features a dog", where the tagger may even take the verb for a noun.
_FRAME = re.compile(
    r"(?:in |within )?(?:the|this) (?:\S+ )?"
    r"(?:image|picture|photo|photograph|scene|shot|frame|video|clip|audio|recording) "
    r"(?:(?:feature|show|depict|capture|display|showcase|portray|present|contain)s )?"
)


class Caption(NamedTuple):
    words: list[str]
    tags: list[str]
    said: frozenset[str]  # The words of its references.

    def places(self, *tags: str) -> list[int]:
        return [place for place, tag in enumerate(self.tags) if tag in tags]

    @property
    def objects(self) -> list[int]:
        """The last noun of each run of nouns, as "court" is in "a tennis court"."""
        frame = _FRAME.match(" ".join(self.words))
        start = frame[0].count(" ") if frame else 0
        nouns = [place for place in self.places("NN", "NNS") if place >= start]
        return [p for p in nouns if p + 1 not in nouns and self.words[p] not in _NO_OBJECTS]

    def with_word(self, place: int, word: str) -> list[str]:
        words = [*self.words[:place], word, *self.words[place + 1 :]]
        if place and words[place - 1] in ("a", "an"):
            words[place - 1] = "an" if word[0] in "aeiou" else "a"
        return words


Edit = Callable[[Caption], list[str] | None]


def _habits(captions: Sequence[Caption]) -> set[str]:
    """Nouns with which a system opens most captions, whatever their references say."""
    habits: set[str] = set()
    while True:
        openers: dict[str, list[bool]] = {}
        for caption in captions:
            nouns = (caption.words[place] for place in caption.objects)
            if first := next((noun for noun in nouns if noun not in habits), None):
                openers.setdefault(first, []).append(first in caption.said)
        new = {
            noun
            for noun, are_said in openers.items()
            if 2 * len(are_said) > len(captions) and 2 * sum(are_said) < len(are_said)
        }
        if not new:
            return habits
        habits |= new


class Editor:
    def __init__(self, captions: Sequence[Caption], seed: int) -> None:
        self._random = random.Random(seed)
        self._habits = _habits(captions)
        objects = [(c.tags[p], c.words[p]) for c in captions for p in self._objects(c)[:1]]
        verbs = [("VBG", c.words[p]) for c in captions for p in c.places("VBG")]
        self._common: dict[str, list[str]] = {"NN": [], "NNS": [], "VBG": []}
        for (tag, word), _ in Counter(objects + verbs).most_common():
            self._common[tag] += [word] * (len(self._common[tag]) < _COMMON)

    @property
    def kinds(self) -> dict[str, Edit]:
        """The first is the yardstick of the others."""
        return {
            "object": self._object,
            "colour": lambda caption: self._among(caption, _COLOURS),
            "count": lambda caption: self._among(caption, _NUMBERS),
            "action": self._action,
            "place": self._place,
            "roles": self._roles,
            "negation": self._negation,
            "shuffle": self._shuffle,
            "repeat": lambda caption: caption.words * 2,
            "dangling_end": lambda caption: [*caption.words, self._pick(_DANGLING)],
            "invented_clause": self._invention,
            "harmless": self._rewording,
            "vague_ending": lambda caption: [*caption.words, "in the background"],
            "closing_denial": lambda caption: [*caption.words, "is not shown"],
        }

    def _objects(self, caption: Caption) -> list[int]:
        return [place for place in caption.objects if caption.words[place] not in self._habits]

    def _pick(self, choices: Sequence[str]) -> str:
        return choices[int(self._random.random() * len(choices))]

    def _unsaid(self, caption: Caption, words: Iterable[str]) -> str | None:
        stems = {word.removesuffix("s") for word in (*caption.said, *caption.words)}
        new = [word for word in words if word.removesuffix("s") not in stems]
        return self._pick(new) if new else None

    def _replaced(
        self, caption: Caption, places: Iterable[int], others: Callable[[int], Iterable[str]]
    ) -> list[str] | None:
        for place in places:
            if caption.words[place] in caption.said and (
                new := self._unsaid(caption, others(place))
            ):
                return caption.with_word(place, new)
        return None

    def _object(self, caption: Caption) -> list[str] | None:
        places = self._objects(caption)[:1]
        return self._replaced(caption, places, lambda place: self._common[caption.tags[place]])

    def _among(self, caption: Caption, family: Sequence[str]) -> list[str] | None:
        places = [place for place, word in enumerate(caption.words) if word in family]
        places = [place for place in places if not caption.tags[place].startswith("NN")]
        return self._replaced(caption, places, lambda _: family)

    def _action(self, caption: Caption) -> list[str] | None:
        return self._replaced(caption, caption.places("VBG"), lambda _: self._common["VBG"])

    def _place(self, caption: Caption) -> list[str] | None:
        following = [*caption.words[1:], ""]
        places = [
            p
            for p in caption.places("IN")
            if caption.words[p] in _OPPOSITES and following[p] not in _NO_OBJECTS
        ]
        return self._replaced(caption, places, lambda p: [_OPPOSITES[caption.words[p]]])

    def _roles(self, caption: Caption) -> list[str] | None:
        """The first two objects change places, if a verb stands between them."""
        if len(places := self._objects(caption)) < 2 or not any(
            places[0] < p < places[1] for p in caption.places("VBG", "VBZ", "VBP")
        ):
            return None
        first, second = (caption.words[place] for place in places[:2])
        swapped = caption._replace(words=caption.with_word(places[0], second))
        return swapped.with_word(places[1], first) if first != second else None

    def _negation(self, caption: Caption) -> list[str] | None:
        places = [place for place in caption.places("VBG") if caption.words[place] in caption.said]
        return caption.with_word(places[0], f"not {caption.words[places[0]]}") if places else None

    def _shuffle(self, caption: Caption) -> list[str] | None:
        words = sorted(caption.words, key=lambda _: self._random.random())
        return words if words != caption.words else None

    def _invention(self, caption: Caption) -> list[str] | None:
        if not (new := self._unsaid(caption, self._common["NN"])):
            return None
        return [*caption.words, "next to", "an" if new[0] in "aeiou" else "a", new]

    def _rewording(self, caption: Caption) -> list[str] | None:
        """Only before a noun phrase, which stays a sentence with it."""
        is_phrase = caption.words[0] in ("a", "an") and not caption.places("VBZ", "VBP", "VBD")
        return [self._pick(_OPENINGS), *caption.words] if is_phrase else None
