"""Made errors: a person's caption with a word replaced, two swapped, or something invented."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from blindcap.scoring.accord.fitting.words import (
    CONTRADICTED,
    EMPTY_WORDS,
    FALSE,
    NOT_KNOWN,
    Caption,
    Word,
    labelled,
    noun_phrases,
    phrase,
    said_in,
)
from blindcap.text.tagging.convolution import Singles

SAME_MEANING = 0.55
# Each pair holds two sets of places that exclude each other.
_OPPOSED = [
    (first.split(", "), second.split(", "))
    for first, second in (
        ("on, on top of, atop, upon, above, over", "under, below, beneath, underneath"),
        ("in, inside, inside of, within, into", "outside, outside of, out of, behind"),
        ("in front of", "behind, in back of"),
        ("next to, near, beside, by, close to", "far from, away from, on top of, inside, under"),
        ("on", "off, beside, behind, above"),
        ("up", "down"),
        ("toward, towards", "away from"),
        ("before, followed by", "after"),
    )
]
_OPPOSITES: dict[tuple[str, ...], list[str]] = defaultdict(list)
for _first, _second in _OPPOSED:
    for _own, _others in ((_first, _second), (_second, _first)):
        for _place in _own:
            _OPPOSITES[tuple(_place.split())] += _others
_NUMBERS = "two three four five six seven eight ten several many".split()
_COLOURS = "red blue green yellow black white brown orange pink purple gray silver tan".split()
WORDINGS = [*_NUMBERS, *_COLOURS, *(" ".join(place) for place in _OPPOSITES), "one single"]
_EITHER_WAY = frozenset("and next near beside by alongside".split())


class Scene:
    """What the people who saw one image said of it."""

    def __init__(self, group: list[Caption], meanings: Mapping[str, Singles]) -> None:
        self._meanings, self.said = meanings, said_in(group)
        self._said_meanings = np.array([meanings[word] for word in self.said])

    def is_new(self, word: str) -> bool:
        """Whether nobody used this word or one like it."""
        return bool((self._said_meanings @ self._meanings[word]).max() < SAME_MEANING)

    def judged(self, words: Sequence[Word]) -> Caption:
        """Words from another image's caption, false where they say something new."""
        return [
            Word(w.text, w.tag, FALSE if w.says_something and self.is_new(w.text) else NOT_KNOWN)
            for w in words
        ]


class ErrorMaker:
    """Each maker takes a caption, its scene, and the words of the references that it will meet."""

    def __init__(self, captions: list[Caption], generator: random.Random) -> None:
        self._captions, self._random = captions, generator
        self._between: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._by_tag: dict[str, list[str]] = defaultdict(list)
        self._before: dict[str, list[Word]] = defaultdict(list)
        self._mentioning: dict[str, list[Caption]] = defaultdict(list)
        for caption in captions:
            for place, word in enumerate(caption):
                self._between[self._context(caption, place)].append(word.text)
                self._by_tag[word.tag].append(word.text)
                if word.is_noun:
                    self._mentioning[word.text].append(caption)
                    if place and caption[place - 1].tag == "JJ":
                        self._before[word.text].append(caption[place - 1])

    @staticmethod
    def _context(caption: Caption, place: int) -> tuple[str, ...]:
        before = caption[place - 1].text if place else ""
        after = caption[place + 1].text if place + 1 < len(caption) else ""
        return before, caption[place].tag, after

    def similar_caption(self, caption: Caption) -> Caption:
        """One with a noun in common. Now and then it is any caption."""
        nouns = [word.text for word in caption if word.text in self._mentioning]
        if nouns and self._random.random() < 0.7:
            return self._random.choice(self._mentioning[self._random.choice(nouns)])
        return self._random.choice(self._captions)

    def _replaced(
        self, caption: Caption, scene: Scene, places: list[int], label: int
    ) -> Caption | None:
        for place in self._random.choices(places, k=6) if places else []:
            fits_here = self._random.random() < 0.7
            pool = self._between.get(self._context(caption, place)) if fits_here else None
            new = self._random.choice(pool or self._by_tag[caption[place].tag] or ["of"])
            if new not in EMPTY_WORDS and scene.is_new(new):
                word = Word(new, caption[place].tag, label)
                return [*caption[:place], word, *caption[place + 1 :]]
        return None

    def other_thing(self, caption: Caption, scene: Scene, said: set[str]) -> Caption | None:
        """Or another word for something that the references are silent on."""
        places = [
            place
            for place, word in enumerate(caption)
            if word.is_noun or (word.says_something and word.text not in said)
        ]
        return self._replaced(caption, scene, places, FALSE)

    def other_quality(self, caption: Caption, scene: Scene, said: set[str]) -> Caption | None:
        """Or another action."""
        places = [
            place
            for place, word in enumerate(caption)
            if word.says_something and word.tag.startswith(("JJ", "VB")) and word.text in said
        ]
        return self._replaced(caption, scene, places, CONTRADICTED)

    def other_colour(self, caption: Caption, scene: Scene, said: set[str]) -> Caption | None:
        places = [
            place
            for place, word in enumerate(caption)
            if word.text in _COLOURS and word.text in said and not word.is_noun
        ]
        if not places or not (unsaid := [name for name in _COLOURS if name not in scene.said]):
            return None
        place, new = self._random.choice(places), self._random.choice(unsaid)
        return [*caption[:place], Word(new, "JJ", CONTRADICTED), *caption[place + 1 :]]

    def other_number(self, caption: Caption, scene: Scene, said: set[str]) -> Caption | None:
        unsaid = [number for number in _NUMBERS[:-2] if number not in scene.said]
        for part in noun_phrases(caption) if unsaid else []:
            first, *middle = caption[part.start : part.stop - 1] or [Word("")]
            noun = caption[part.stop - 1]
            number = self._random.choice([*unsaid, *unsaid[:2] * 2])
            if first.text in _NUMBERS and first.text in said:
                if self._random.random() < 0.2 and noun.text[:-1] in self._mentioning:
                    number = self._random.choice(["one", "a single"])
                    noun = noun._replace(text=noun.text[:-1])
            elif first.text == "a" and noun.text in said and self._random.random() < 0.15:
                noun = noun._replace(text=noun.text + "s")
                if noun.text in scene.said or noun.text not in self._mentioning:
                    continue
            else:
                continue
            thing = [*phrase(number, CONTRADICTED), *middle, noun]
            return [*caption[: part.start], *thing, *caption[part.stop :]]
        return None

    def other_place(self, caption: Caption, scene: Scene, said: set[str]) -> Caption | None:
        texts, found, start = [word.text for word in caption], [], 1
        while start < len(texts):
            sizes = [size for size in (3, 2, 1) if tuple(texts[start : start + size]) in _OPPOSITES]
            if sizes and texts[start] in said:
                found.append(slice(start, start + sizes[0]))
            start += sizes[0] if sizes else 1
        if not found:
            return None
        part = self._random.choice(found)
        others = [o for o in _OPPOSITES[tuple(texts[part])] if o.split()[0] not in scene.said]
        if not others:
            return None
        new = phrase(self._random.choice(others), CONTRADICTED)
        return [*caption[: part.start], *new, *caption[part.stop :]]

    def swapped(self, caption: Caption, scene: Scene, said: set[str]) -> Caption | None:
        """Two qualities change places, or else two nouns or their whole phrases."""
        things, kind = noun_phrases(caption), self._random.random()
        nouns = [slice(part.stop - 1, part.stop) for part in things]
        qualities = [slice(i, i + 1) for i, word in enumerate(caption) if word.tag in ("JJ", "CD")]
        for parts in [qualities] * (kind < 0.6) + [
            things if self._random.random() < 0.3 else nouns
        ]:
            pairs = [
                (a, b)
                for index, a in enumerate(parts)
                for b in parts[index + 1 : index + 3]
                if self._swap_matters(caption, a, b)
                and said & {caption[a.stop - 1].text, caption[b.stop - 1].text}
            ]
            if pairs:
                a, b = self._random.choice([*pairs, pairs[0]])
                first, second = (labelled(caption[part], CONTRADICTED) for part in (a, b))
                between = caption[a.stop : b.start]
                return [*caption[: a.start], *second, *between, *first, *caption[b.stop :]]
        return None

    @staticmethod
    def _swap_matters(caption: Caption, a: slice, b: slice) -> bool:
        """Not for "black and white", nor for "a cat beside a dog"."""
        between, last = caption[a.stop : b.start], caption[a.stop - 1]
        if last.text == caption[b.stop - 1].text:
            return False
        if not last.is_noun:
            return any(word.is_noun for word in between)
        has_quality = any(word.tag in ("JJ", "CD") for word in between)
        return bool(between) and (has_quality or not _EITHER_WAY & said_in([between]))

    def with_invention(self, caption: Caption, scene: Scene, said: set[str]) -> Caption | None:
        nouns = [i for i, word in enumerate(caption) if self._before.get(word.text)]
        other, kind = self.similar_caption(caption), self._random.random()
        if nouns and kind < 0.3:
            place = self._random.choice(nouns)
            added = [self._random.choice(self._before[caption[place].text])]
        elif nouns and kind < 0.5 and (things := [w for w in other if w.tag == "NN"]):
            place = self._random.choice(nouns) + 1
            added = [Word("and", "CC"), Word("a", "DT"), self._random.choice(things)]
        else:
            place, added = len(caption), self.clause(other)
        judged = scene.judged(added)
        if all(word.label != FALSE for word in judged):
            return None
        return [*caption[:place], *judged, *caption[place:]]

    def of_another_image(self, caption: Caption, scene: Scene, said: set[str]) -> Caption:
        return scene.judged(self.similar_caption(caption))

    def clause(self, caption: Caption) -> Caption:
        """A caption's end, from a preposition on, or all of it as a further sentence."""
        starts = [place for place, word in enumerate(caption) if word.is_preposition]
        if starts and self._random.random() < 0.5:
            return caption[self._random.choice(starts) :]
        return [*phrase(self._random.choice(["and", "while", "as", "with", "", "", ""])), *caption]
