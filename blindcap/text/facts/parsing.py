"""From phrases to facts. The parser reads from left to right, and remembers what is spoken of."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile

from blindcap.text.facts import vocabulary as known
from blindcap.text.facts.clauses import Word, read_clauses
from blindcap.text.facts.fact import Fact, FactKind, Thing
from blindcap.text.facts.phrases import Phrase, phrases_of

VERSION = 1  # Raised whenever any description's facts change.
_FINITE = ("VBZ", "VBP", "VBD", "MD")
_LOOSE_LINKS = ("to", "from", "for", "like", "than", "about", "despite", "during", "due to")


@lru_cache(maxsize=4096)
def facts_of(description: str) -> tuple[Fact, ...]:
    """Each fact once, where it is first stated.

    >>> for fact in facts_of("Two dogs lie on a sofa. It is red."):
    ...     print(fact.kind, fact.statement)
    count There are two dogs.
    object There are dogs.
    relation The dogs lie on a sofa.
    object There is a sofa.
    attribute The sofa is red.
    """
    clauses, quotations = read_clauses(str(description))
    parser = _Parser()
    for clause in clauses:
        parser.read(phrases_of(clause))
    for text, places in quotations:
        statement = f'The text "{text}" is written somewhere.'
        parser.keep(Fact("text", statement, text.lower(), "", "", places[0], places[-1] + 1))
    return tuple(sorted(parser.facts.values(), key=lambda fact: fact.end))


def _names_nothing(noun: str) -> bool:
    is_abstract = noun.endswith(known.ABSTRACT_ENDINGS)
    return noun in known.NO_THING or (is_abstract and noun not in known.CONCRETE_DESPITE_ENDING)


def _is_quality(word: Word) -> bool:
    describes = word.tag.startswith(("JJ", "VB")) or word.text in known.COLOURS
    return describes and word.text not in known.NO_QUALITY and word.text not in known.PLACES


def _is_finite(phrase: Phrase | None) -> bool:
    return phrase is not None and phrase.role == "verb" and phrase.words[0].tag in _FINITE


@dataclass
class _Clause:
    """What has been read of one clause."""

    subjects: list[Thing] = field(default_factory=list)
    holders: list[Thing] = field(default_factory=list)  # What the next link or quality is said of.
    latest: Thing | None = None
    link: list[Word] = field(default_factory=list)  # The verb and prepositions that await a noun.
    # The last link and its holders, for the second noun of "holds a fork and a knife".
    repeatable: tuple[list[Thing], list[Word]] | None = None
    # What stood before the subject, as in "On the left, a dog sleeps".
    fronted: list[tuple[list[Word], Thing | None]] = field(default_factory=list)
    has_verb: bool = False
    is_mute: bool = False  # What is denied, or is the writer's opinion, holds no fact.


class _Parser:
    def __init__(self) -> None:
        self.facts: dict[str, Fact] = {}
        self._things: list[Thing] = []  # Those spoken of, the likeliest meaning of a pronoun last.
        self._clause = _Clause()

    def keep(self, fact: Fact) -> None:
        self.facts.setdefault(fact.key, fact)

    def read(self, phrases: Sequence[Phrase]) -> None:
        subjects = self._clause.subjects
        self._begin_clause()
        self._clause.fronted = []
        if phrases and _is_finite(phrases[0]):  # As after "The dog is wet, and".
            self._clause.subjects = subjects
        for before, phrase, after in zip(
            [None, *phrases], phrases, [*phrases[1:], None], strict=False
        ):
            is_joined = phrase.follows_comma or (before is not None and before.role == "and")
            self._end_denied_opening(phrase)
            if phrase.role in ("noun", "pronoun"):
                if self._clause.has_verb and is_joined and _is_finite(after):
                    self._begin_clause()
                self._noun(phrase, after, is_joined)
            elif phrase.role == "verb":
                self._verb(phrase, before, is_joined)
            elif phrase.role == "preposition":
                self._preposition(phrase)
            elif phrase.role == "quality":
                self._quality(phrase)
            elif phrase.role == "turn":
                self._begin_clause()
            else:
                self._end_link()
        self._end_link()

    def _begin_clause(self) -> None:
        self._end_link()
        self._things += self._clause.subjects
        is_unfinished = not self._clause.subjects and not self._clause.has_verb
        self._clause = _Clause(fronted=self._clause.fronted if is_unfinished else [])

    def _end_denied_opening(self, phrase: Phrase) -> None:
        """A comma ends the denial in "Not far away,", but not in "Without hats, gloves"."""
        clause = self._clause
        is_opening = clause.is_mute and not clause.subjects and not clause.has_verb
        goes_on = clause.latest is not None and phrase.words[0].tag not in ("DT", "CD", "PRP", "EX")
        if is_opening and phrase.follows_comma and not goes_on:
            self._clause = _Clause()

    def _say(
        self,
        kind: FactKind,
        statement: str,
        thing: Thing,
        words: Sequence[Word],
        predicate: str = "",
        other: str = "",
    ) -> None:
        if not self._clause.is_mute:
            start, end = words[0].place, words[-1].place + 1
            self.keep(Fact(kind, statement, thing.name, predicate, other, start, end))

    def _verb(self, phrase: Phrase, before: Phrase | None, is_joined: bool) -> None:
        self._end_link()
        clause, verb = self._clause, phrase.words[-1]
        if before is not None and before.role == "which":
            clause.holders = [clause.latest] if clause.latest else []
        elif _is_finite(phrase) or is_joined:
            clause.holders = clause.subjects
        clause.has_verb |= _is_finite(phrase)
        is_deed = not phrase.follows_comma and any(thing.is_person for thing in clause.holders)
        clause.is_mute |= phrase.is_denied or (verb.text in known.COMMENTING and not is_deed)
        clause.repeatable = None
        if verb.text in known.SHOWING and verb.tag != "VBN" and not clause.subjects:
            clause.holders = []
        elif not any(verb.text in kind for kind in (known.BEING, known.SEEMING, known.SHOWING)):
            clause.link = [verb]

    def _preposition(self, phrase: Phrase) -> None:
        clause = self._clause
        clause.is_mute |= phrase.is_denied
        if phrase.follows_comma:
            self._end_link()
            clause.holders = clause.subjects
        is_after_place = bool(clause.link) and clause.link[-1].text in known.PLACES
        if phrase.text != "of" or clause.latest or is_after_place:  # Not that of "a group of".
            clause.link += phrase.words

    def _quality(self, phrase: Phrase) -> None:
        self._clause.is_mute |= phrase.is_denied
        self._end_link()
        for thing in self._clause.holders:
            self._qualities(thing, phrase.words)

    def _qualities(self, thing: Thing, words: Sequence[Word]) -> None:
        for word, following in zip(words, [*words[1:], None], strict=False):
            if word.text in known.SHADES and following and following.text in known.COLOURS:
                continue  # "Light brown" is brown, and need not be light.
            number = known.NUMBERS.get(word.text, word.text)
            if number in known.NUMBERS.values():
                self._say("count", f"There are {number} {thing.name}.", thing, [word], number)
            elif _is_quality(word):
                statement = f"The {thing.name} {thing.verb} {word.text}."
                self._say("attribute", statement, thing, [word], word.text)

    def _end_link(self) -> None:
        """A verb that got no noun is an action, as in "the dog sleeps"."""
        clause = self._clause
        link, clause.link = clause.link, []
        is_action = link and link[0].tag.startswith("VB") and _is_quality(link[0])
        if is_action and not link[0].text.startswith(("has", "hav")):
            for thing in clause.holders:
                statement = f"{_opening(thing, link[:1])}."
                self._say("attribute", statement, thing, link[:1], link[0].text)

    def _noun(self, phrase: Phrase, after: Phrase | None, is_joined: bool) -> None:
        clause, head = self._clause, phrase.words[-1].text
        clause.is_mute |= phrase.is_denied
        is_before_of = after is not None and after.text == "of"
        if phrase.follows_comma and not clause.subjects:
            clause.repeatable = None  # What stood before the subject is over.
        is_vague = head in known.AMOUNTS or head in known.UNNAMED or _names_nothing(head)
        if is_before_of and (is_vague or phrase.role == "pronoun"):
            clause.latest = None
            if head in known.THE_PICTURE and not clause.subjects:
                clause.link = []  # As in "a top down view of".
        elif head in known.PLACES:
            self._place(phrase, is_before_of)
        elif phrase.is_owner:
            self._thing_in(phrase)
        else:
            self._arrive(self._thing_in(phrase), is_joined)

    def _place(self, phrase: Phrase, is_before_of: bool) -> None:
        """Before "of" it is part of a link: "on the left side of"."""
        clause = self._clause
        if clause.link:
            clause.link += phrase.words
            if not is_before_of:
                self._arrive(None, is_joined=False)
        clause.latest = None

    def _thing_in(self, phrase: Phrase) -> Thing | None:
        """It also states that the thing is there, and what the phrase says of it."""
        if phrase.role == "pronoun":
            return self._meant_by(phrase.text)
        backwards = takewhile(lambda word: word.tag.startswith("NN"), reversed(phrase.words[:-1]))
        nouns = [word for word in backwards if word.text not in known.COLOURS][::-1]
        nouns.append(head := phrase.words[-1])
        is_hanging = any(word.text in known.OF_A_HANGING_PICTURE for word in phrase.words[:-1])
        if _names_nothing(head.text) and not (is_hanging and head.text in known.THE_PICTURE):
            nouns.pop()  # "A beach scene" still speaks of a beach.
            if not nouns or _names_nothing(nouns[-1].text) or nouns[-1].text in known.PLACES:
                return None
        is_plural = nouns[-1].tag.endswith("S") or nouns[-1].text in known.PLURAL_WITHOUT_S
        name = " ".join(word.text for word in nouns)
        thing = Thing("person" if name in known.SOMEONE else name, is_plural)
        is_new = phrase.words[0].text in ("a", "an", "another")
        if len(nouns) == 1 and not is_new:  # "The racket" is the tennis racket of before.
            thing = next((old for old in self._things[::-1] if old.head == thing.name), thing)
        if name not in known.UNNAMED:
            self._say("object", f"There {thing.verb} {thing.with_article}.", thing, nouns)
        self._qualities(thing, phrase.words[:-1])
        return thing

    def _meant_by(self, pronoun: str) -> Thing | None:
        clause = self._clause
        is_plural = pronoun in ("they", "them", "these", "both", "some")
        is_person = pronoun in ("he", "she", "him", "her")
        if not (is_plural or is_person or pronoun == "it"):
            return None
        fitting = (
            thing
            for thing in reversed([*self._things, *clause.subjects])
            if thing.is_plural == is_plural and (is_plural or thing.is_person == is_person)
            if not (clause.link and thing in clause.holders)
        )
        return next(fitting, None)

    def _arrive(self, thing: Thing | None, is_joined: bool) -> None:
        """A noun ends the link that waited for it, or else it is a subject."""
        clause = self._clause
        link, clause.link = clause.link, []
        is_part = [word.text for word in link] == ["of"]
        holders = [clause.latest] if is_part and clause.latest else clause.holders
        if not link and is_joined and clause.repeatable:
            holders, link = clause.repeatable
        if link and not holders and not clause.subjects and not is_part and not clause.has_verb:
            clause.fronted.append((link, thing))
            clause.repeatable = [], link
        elif link and holders:
            for holder in holders:
                self._relate(holder, link, thing)
            clause.repeatable = None if is_part else (holders, link)
            if thing and _passes_on(holders[0], link, thing):
                clause.holders = [thing]
        elif thing:
            self._subject(thing, is_joined)
        clause.latest = thing
        self._things += [thing] if thing else []

    def _subject(self, thing: Thing, is_joined: bool) -> None:
        clause = self._clause
        is_second = is_joined and not clause.has_verb and not clause.fronted
        clause.holders = [*clause.subjects[-1:], thing] if is_second else [thing]
        if is_second or not clause.subjects:
            clause.subjects = clause.holders
        for link, other in clause.fronted:
            self._relate(thing, link, other)
        clause.fronted, clause.repeatable = [], None

    def _relate(self, thing: Thing, link: list[Word], other: Thing | None) -> None:
        words = [word.text for word in link]
        predicate = " ".join(word.text for word in link if word.tag not in ("DT", "PRP$"))
        if other is None and not known.PLACES.isdisjoint(words):
            link = link[:-1] if words[-1] == "of" else link  # Of the picture.
            place = predicate.removesuffix(" of")
            self._say("relation", f"{_opening(thing, link)}.", thing, link, place)
        elif other is not None and other != thing:
            if predicate in ("of", "with"):
                statement = f"There {thing.verb} {thing.with_article} {predicate}"
            elif predicate in _LOOSE_LINKS:
                return
            else:
                statement = _opening(thing, link)
            statement += f" {other.with_article}."
            self._say("relation", statement, thing, link, predicate, other.name)


def _opening(thing: Thing, link: Sequence[Word]) -> str:
    needs_verb = not link[0].tag.startswith("VB") or link[0].tag in ("VBG", "VBN")
    return " ".join(["The", thing.name, *[thing.verb] * needs_verb, *(word.text for word in link)])


def _passes_on(holder: Thing, link: Sequence[Word], thing: Thing) -> bool:
    """Whether what follows is said of the new thing. It is in "a sofa with a cat lying on it", and
    is not in "a man with a hat standing on a pier" or "a cat lying on a sofa by a window"."""
    is_direct = link[-1].tag.startswith("VB") or link[-1].text == "with"
    return is_direct and (thing.is_person or not holder.is_person)
