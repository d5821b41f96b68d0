"""Made errors: a person's caption with a word replaced, two swapped, or something invented."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from blindcap.scoring.accord.lexicon import WordTable

TRUE, FALSE, NOT_KNOWN = 0, 1, -1
_SAYS_SOMETHING = ("NN", "VB", "JJ", "CD")
_EMPTY_WORDS = frozenset("is are has have s of be that".split())
# Language models pad their captions like this, which makes them neither truer nor falser.
_PADDING = [
    *(f"is {word}" for word in "positioned situated located placed seen visible".split()),
    *("positioned", "situated", "is", "are positioned", "which is", "that is", "can be seen"),
]
_PEOPLE = frozenset("man woman boy girl guy lady".split())
_SAME_MEANING = 0.55


class Word(NamedTuple):
    text: str
    tag: str
    label: int = TRUE

    @property
    def says_something(self) -> bool:
        return self.tag.startswith(_SAYS_SOMETHING) and self.text not in _EMPTY_WORDS


Caption = list[Word]


class Example(NamedTuple):
    caption: Caption
    references: list[Caption]
    well_formed: bool = True


def _labelled(words: Sequence[Word], label: int) -> Caption:
    return [word._replace(label=label) for word in words]


class ErrorMaker:
    def __init__(self, groups: list[list[Caption]], words: list[str], table: WordTable) -> None:
        self._groups, self._random = groups, random.Random(0)
        self._meanings = dict(zip(words, table.meanings, strict=False))
        self._between: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._by_tag: dict[str, list[str]] = defaultdict(list)
        self._before: dict[str, list[Word]] = defaultdict(list)
        self._mentioning: dict[str, list[Caption]] = defaultdict(list)
        for caption in (caption for group in groups for caption in group):
            for place, word in enumerate(caption):
                self._between[self._context(caption, place)].append(word.text)
                self._by_tag[word.tag].append(word.text)
                if word.tag.startswith("NN"):
                    self._mentioning[word.text].append(caption)
                    if place and caption[place - 1].tag == "JJ":
                        self._before[word.text].append(caption[place - 1])

    @staticmethod
    def _context(caption: Caption, place: int) -> tuple[str, ...]:
        before = caption[place - 1].text if place else ""
        after = caption[place + 1].text if place + 1 < len(caption) else ""
        return before, caption[place].tag, after

    def _is_new(self, word: str, group: list[Caption]) -> bool:
        """Whether nobody who saw the image used this word or one like it."""
        meaning = self._meanings[word]
        said = {other.text for caption in group for other in caption}
        return all(meaning @ self._meanings[other] < _SAME_MEANING for other in said)

    def _judged(self, words: Sequence[Word], group: list[Caption]) -> Caption:
        """Words from another image's caption, false where they say something new."""
        return [
            word._replace(
                label=FALSE if word.says_something and self._is_new(word.text, group) else NOT_KNOWN
            )
            for word in words
        ]

    def _similar_caption(self, caption: Caption) -> Caption:
        """One with a noun in common. Now and then it is any caption."""
        nouns = [word.text for word in caption if word.text in self._mentioning]
        if nouns and self._random.random() < 0.7:
            return self._random.choice(self._mentioning[self._random.choice(nouns)])
        return self._random.choice(self._random.choice(self._groups))

    def replaced(self, caption: Caption, group: list[Caption]) -> Caption | None:
        places = [i for i, word in enumerate(caption) if word.says_something]
        places += [i for i, w in enumerate(caption) if w.tag == "IN" and w.text != "of"][-1:]
        for place in self._random.choices(places, k=6) if places else []:
            fits_here = self._random.random() < 0.7
            pool = self._between[self._context(caption, place)] if fits_here else None
            new = self._random.choice(pool or self._by_tag[caption[place].tag] or ["the"])
            if new not in _EMPTY_WORDS and self._is_new(new, group):
                return [*caption[:place], Word(new, "", FALSE), *caption[place + 1 :]]
        return None

    def swapped(self, caption: Caption, group: list[Caption]) -> Caption | None:
        for kinds in self._random.choice([(("JJ", "CD"), ("NN",))] * 3 + [(("NN",),)]):
            places = [i for i, word in enumerate(caption) if word.tag.startswith(kinds)]
            pairs = [
                (a, b)
                for a in places
                for b in places
                if b > a + 1 and caption[a].text != caption[b].text
                if [word.text for word in caption[a + 1 : b]] not in (["and"], ["and", "a"])
            ]
            if pairs:
                first, second = self._random.choice(pairs)
                result = list(caption)
                result[first], result[second] = _labelled([caption[second], caption[first]], FALSE)
                return result
        return None

    def with_invention(self, caption: Caption, group: list[Caption]) -> Caption | None:
        nouns = [i for i, word in enumerate(caption) if self._before.get(word.text)]
        other, kind = self._similar_caption(caption), self._random.random()
        if nouns and kind < 0.3:
            place = self._random.choice(nouns)
            added = [self._random.choice(self._before[caption[place].text])]
        elif nouns and kind < 0.5 and (things := [w for w in other if w.tag == "NN"]):
            place = self._random.choice(nouns) + 1
            added = [Word("and", "CC"), Word("a", "DT"), self._random.choice(things)]
        else:
            place, added = len(caption), self._clause(other)
        judged = self._judged(added, group)
        if all(word.label != FALSE for word in judged):
            return None
        return [*caption[:place], *judged, *caption[place:]]

    def _clause(self, caption: Caption) -> Caption:
        """A caption's end, from a preposition on, or all of it after a conjunction."""
        starts = [i for i, word in enumerate(caption) if word.tag == "IN" and word.text != "of"]
        if starts and self._random.random() < 0.6:
            return caption[self._random.choice(starts) :]
        return [Word(self._random.choice(["and", "while", "as", "with"]), "CC"), *caption]

    def reworded(self, caption: Caption) -> Caption:
        """The same facts in the manner of a language model."""
        chance = self._random.random
        words = [
            word._replace(text="person") if word.text in _PEOPLE and chance() < 0.4 else word
            for word in caption
        ]
        words = [w._replace(text="the") if w.text == "a" and chance() < 0.4 else w for w in words]
        joints = [i for i, w in enumerate(words) if i and w.tag == "IN" and w.text != "of"]
        if not joints:
            return words
        joint = self._random.choice(joints)
        if chance() < 0.3:
            return [*words[joint:], Word("there", ""), Word("is", ""), *words[:joint]]
        padding = [Word(text, "") for text in self._random.choice(_PADDING).split()]
        return [*words[:joint], *padding, *words[joint:]]

    def _ill_formed(self, caption: Caption, references: list[Caption]) -> Caption | None:
        kind = self._random.random()
        if kind < 0.5:
            return self._random.sample(caption, len(caption)) if len(caption) > 4 else None
        pool = caption if kind < 0.8 else [word for text in references for word in text]
        keywords = list({w.text: w for w in pool if w.says_something}.values())
        if self._random.random() < 0.3:
            keywords = [word for word in keywords if word.tag.startswith("NN")]
        if kind > 0.7:
            keywords = self._random.sample(keywords, min(len(keywords), 3 + len(caption) // 2))
        return keywords if len(keywords) > 1 and len(keywords) + 1 < len(pool) else None

    def examples(self, sentences: Sequence[Caption]) -> Iterator[Example]:
        """Each caption as it is and with errors, against the other captions of its image."""
        chance = self._random.random
        makers: list[tuple[Callable[[Caption, list[Caption]], Caption | None], float]] = [
            (self.replaced, 0.9),
            (self.swapped, 0.6),
            (self.with_invention, 0.5),
            (lambda caption, group: self._judged(self._similar_caption(caption), group), 0.25),
        ]
        for group in (group for group in self._groups if len(group) > 2):
            for index, caption in enumerate(group):
                others = self._random.sample(group[:index] + group[index + 1 :], len(group) - 1)
                if chance() < 0.1:
                    caption = caption + self._clause(others.pop())
                references = others[: self._random.choice([1, 2, 3, *[5] * 12])]
                made = [make(caption, group) for make, rate in makers if chance() < rate]
                for version in filter(None, [caption, *made]):
                    yield Example(self.reworded(version) if chance() < 0.3 else version, references)
                if chance() < 0.3 and (broken := self._ill_formed(caption, references)):
                    yield Example(_labelled(broken, NOT_KNOWN), references, well_formed=False)
        for sentence in sentences:
            longer = sentence + (self._random.choice(sentences) if chance() < 0.3 else [])
            references = self._random.choice(self._groups)[:4]
            yield Example(_labelled(longer, NOT_KNOWN), references)
            if chance() < 0.3 and (broken := self._ill_formed(longer, references)):
                yield Example(_labelled(broken, NOT_KNOWN), references, well_formed=False)
