"""A single fact, and the things that facts are about."""

from __future__ import annotations

from typing import Literal, NamedTuple

from blindcap.text.facts.vocabulary import PEOPLE, UNCOUNTED

FactKind = Literal["object", "attribute", "count", "relation", "text"]


class Thing(NamedTuple):
    name: str  # Its nouns, such as "tennis racket".
    is_plural: bool = False

    @property
    def head(self) -> str:
        return self.name.rpartition(" ")[2]

    @property
    def is_person(self) -> bool:
        return self.head in PEOPLE

    @property
    def verb(self) -> str:
        return "are" if self.is_plural else "is"

    @property
    def with_article(self) -> str:
        if self.is_plural or self.head in UNCOUNTED:
            return self.name
        return f"{'an' if self.name[0] in 'aeiou' else 'a'} {self.name}"


class Fact(NamedTuple):
    kind: FactKind
    statement: str  # A sentence that can be understood alone.
    subject: str  # Or the written text.
    predicate: str  # A quality, a number, an action, a place, or what links two things.
    other: str  # The second thing of a relation.
    # Its own words, as a range among the description's tokens.
    start: int
    end: int

    @property
    def key(self) -> str:
        """The same for facts that say the same in the same words, a plural's "s" aside."""
        parts = (self.subject, self.predicate, self.other)
        return "|".join((self.kind, *(part.removesuffix("s") for part in parts)))
