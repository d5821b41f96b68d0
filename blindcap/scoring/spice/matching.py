"""Merging tuples into a scene graph, and matching two graphs, as SPICE behaves.

A tuple is `(object,)`, `(object, attribute)` or `(subject, relation, object)`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from blindcap.scoring.meteor.language import English

Words = tuple[str, ...]

CATEGORIES = ("object", "attribute", "relation", "colour", "count", "size")
# The attributes that the original's output counts under these categories.
_ATTRIBUTES = {
    "colour": """beige black blue brown cream dark gray green grey light maroon orange pink purple
        red violet white yellow""",
    "count": "one two three four five six seven eight nine ten",
    "size": """baby big bony broad compact cubby curvy enormous expansive extensive fat full-size
        giant gigantic grand great heavy huge large lean little mammoth massive meager mini
        miniature narrow obese oversize overweight plump portly pudgy short skinny slender slim
        small squat stocky sturdy tall thick thin tiny towering trim vast wee wide""",
}
_CATEGORY_OF = {word: name for name, words in _ATTRIBUTES.items() for word in words.split()}

# From a word to itself and its WordNet synsets. Two words are alike if these overlap.
Senses = Callable[[str], frozenset[str]]


def senses_in(english: English) -> Senses:
    @lru_cache(maxsize=100_000)
    def senses(word: str) -> frozenset[str]:
        return frozenset({f"={word}", *english.synsets(word.replace(" ", "_"))})

    return senses


@dataclass(eq=False, slots=True)
class Concept:
    """Words that were merged, since each is like one before it."""

    words: list[str]
    senses: frozenset[str]


Merged = tuple[Concept, ...]


def _merged_into(concepts: list[Concept], word: str, senses: frozenset[str]) -> Concept:
    """The concept that has the word, or else the one most like it, or else a new one."""
    alike = [concept for concept in concepts if not concept.senses.isdisjoint(senses)]
    if not alike:
        concepts.append(Concept([word], senses))
        return concepts[-1]
    for concept in alike:
        if word in concept.words:
            return concept
    best = max(alike, key=lambda one: len(one.senses & senses) / len(one.senses | senses))
    best.words.append(word)
    best.senses |= senses
    return best


def scene_graph(tuples: Iterable[Words], senses: Senses) -> list[Merged]:
    """Like objects become one, and so do like attributes of an object and relations of a pair."""
    objects: list[Concept] = []
    said_of: dict[Merged, list[Concept]] = {}
    for words in tuples:
        nodes = tuple(_merged_into(objects, word, senses(word)) for word in words[::2])
        if len(words) > 1:
            _merged_into(said_of.setdefault(nodes, []), words[1], senses(words[1]))
    statements = ((nodes[0], one, *nodes[1:]) for nodes, said in said_of.items() for one in said)
    return [*((concept,) for concept in objects), *statements]


def categories_of(merged: Merged) -> set[str]:
    """As in the original, an attribute merged from several words is of no narrower kind."""
    narrower = _CATEGORY_OF.get("/".join(merged[1].words)) if len(merged) == 2 else None
    return {CATEGORIES[len(merged) - 1], *filter(None, [narrower])}


def are_alike(first: Merged, second: Merged) -> bool:
    if len(first) != len(second):
        return False
    for one, other in zip(first, second, strict=True):  # noqa: SIM110  (`all` takes twice as long)
        if one.senses.isdisjoint(other.senses):
            return False
    return True


def spelled(merged: Merged) -> str:
    return " | ".join("/".join(concept.words) for concept in merged)


class Counts(NamedTuple):
    matched: int
    predicted: int
    referenced: int

    @property
    def f_score(self) -> float:
        return 2 * self.matched / (self.predicted + self.referenced) if self.matched else 0.0


def counts(caption: Sequence[Merged], references: Sequence[Merged]) -> dict[str, Counts]:
    """Over "all" tuples, and over those of each category."""
    found = {name: [0, 0, 0] for name in ("all", *CATEGORIES)}
    for merged in references:
        for name in ("all", *categories_of(merged)):
            found[name][2] += 1
    for merged in caption:
        alike = [categories_of(other) | {"all"} for other in references if are_alike(merged, other)]
        for name in ("all", *categories_of(merged)):
            found[name][0] += any(name in names for names in alike)
            found[name][1] += 1
    return {name: Counts(*row) for name, row in found.items()}
