"""Which objects a caption names."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from blindcap.text.tokenizer import tokenized

# CHAIR's rules for two words that are no synonym themselves. None names no object.
_ANIMALS = "bird cat dog horse sheep cow elephant bear zebra giraffe animal cub".split()
_TWO_WORDS: dict[str, str | None] = {
    **{f"{age} {animal}": animal for age in ("baby", "adult") for animal in _ANIMALS},
    **{"passenger jet": "jet", "passenger train": "train", "toilet seat": "toilet"},
    **{"home plate": None, "train track": None},
}
_PLURALS = (
    *(("s", ""), ("ies", "y"), ("ves", "fe"), ("ves", "f"), ("sses", "s")),
    *(("men", "man"), ("children", "child"), ("mice", "mouse"), ("geese", "goose")),
)
_TAKES_ES = ("s", "x", "ch", "sh", "o")  # So that "skies" are not skis, nor "cares" cars.


class Mention(NamedTuple):
    words: str
    object: str
    start: int  # Among the caption's tokens.
    end: int


class Synonyms:
    def __init__(
        self,
        object_of: Mapping[str, str],
        related: Mapping[str, Sequence[str]] | None = None,
        always_safe: Iterable[str] = (),
    ) -> None:
        """AMBER's also have `related` objects that count for one, and words that never err."""
        self.object_of, self._related = object_of, related or {}
        self.always_safe = frozenset(always_safe)
        content = [
            *sorted(object_of.items()),
            *sorted(self._related.items()),
            *sorted(self.always_safe),
        ]
        self.checksum = f"{zlib.crc32(repr(content).encode()):08x}"
        # Names are looked for as the tokens that a caption would give them: "men 's room".
        self._name_of: dict[str, str | None] = {
            " ".join(tokenized(name).replace("/", " ").split()): name for name in self.object_of
        }
        self._name_of |= _TWO_WORDS if related is None else {}
        self._known = {word for name in self._name_of for word in name.split()}
        self._longest = max(len(name.split()) for name in self._name_of)
        self._singulars: dict[str, str] = {}

    def naming(self, name: str) -> frozenset[str]:
        """The objects whose mention counts as one of this object."""
        return frozenset([name, *self._related.get(name, ())])

    def covered(self, objects: Sequence[str], words: Iterable[str]) -> int:
        """How many of the objects the words name. As in AMBER's script, a word names only one:
        the first that lists it as a synonym, or else the first of that name."""
        places: dict[str, int] = {}
        for place, name in enumerate(objects):
            for synonym in self._related.get(name, ()):
                places.setdefault(synonym, place)
        for place, name in enumerate(objects):
            places.setdefault(name, place)
        return len({places[word] for word in words if word in places})

    def _singular(self, word: str) -> str:
        if word not in self._singulars:
            forms = [word.removesuffix(old) + new for old, new in _PLURALS if word.endswith(old)]
            if word.endswith("es") and word[:-2].endswith(_TAKES_ES):
                forms.append(word[:-2])
            forms = [] if word in self._known else forms
            self._singulars[word] = next((form for form in forms if form in self._known), word)
        return self._singulars[word]

    def mentions(self, tokens: str) -> list[Mention]:
        """In the singular and in order, with repeats; the longest name wins.

        "cups/bowls" names two.
        """
        parts = [(n, part) for n, token in enumerate(tokens.split()) for part in token.split("/")]
        words, found, start = [self._singular(part) for _, part in parts], [], 0
        while start < len(words):
            sizes = range(self._longest if words[start] in self._known else 0, 0, -1)
            phrases = (" ".join(words[start : start + size]) for size in sizes)
            phrase = next((phrase for phrase in phrases if phrase in self._name_of), "")
            end = start + phrase.count(" ") + 1
            if phrase and (name := self._name_of[phrase]) and name in self.object_of:
                found.append(
                    Mention(name, self.object_of[name], parts[start][0], parts[end - 1][0] + 1)
                )
            start = end
        if any(mention.words == "toilet" for mention in found):  # Its seat is no chair.
            return [mention for mention in found if mention.words != "seat"]
        return found


_COLOURS = frozenset("red blue green yellow black white brown pink purple gray grey".split())
_BEFORE_COLOUR = frozenset("is are was in painted bright dark light vibrant deep pale".split())
_AFTER_FRUIT = frozenset(
    """is are was on in at by with near next beside placed sitting sits lies resting that which can
    to and or slice slices half halves wedge wedges peel segments a an the it there""".split()
)


def is_colour(before: str, word: str, after: str, next_after: str) -> bool:
    """Whether "orange", among these neighbours, is no fruit."""
    if word != "orange":  # A plural.
        return False
    if before in _BEFORE_COLOUR or (after in ("and", "or") and next_after in _COLOURS):
        return True
    if after and after not in _AFTER_FRUIT:  # As in "an orange cat".
        return True
    return before in _COLOURS or (before in ("and", "or") and after not in ("slice", "slices"))
