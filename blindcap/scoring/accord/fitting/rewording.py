"""The same facts in other words, mostly a language model's. The phrases are model-written."""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence

from blindcap.scoring.accord.fitting.words import NOT_KNOWN, Caption, Word, noun_phrases, phrase

_OPENINGS = (
    "there is, there are, this is, here is, it is, we see, one can see, you can see, a picture of, "
    "an image of, a photograph of, a view of, the image features, the image depicts, "
    "the picture shows, this photo captures, the scene includes, the image displays, "
    "in this image we can see, in the picture there is, the image showcases, "
    "the main focus of the image is, additionally there is, there is also, overall it portrays, "
    "in the background there is, in addition to that there are, it appears to be, "
    "on the left side of the image there is, the setting appears to be, likely, another is"
).split(", ")
_FILLERS = (
    "is positioned, is situated, is located, is placed, is seen, is visible, positioned, situated, "
    "is, are, are positioned, which is, that is, who is, can be seen, appears to be, seems to be, "
    "is also present, are scattered, can be found, is prominently displayed"
).split(", ")
_ENDINGS = (
    "in the image, in the scene, in the background, in the foreground, is shown, can be seen, "
    "is visible, as well, nearby, throughout the scene, towards the right side of the frame, "
    "creating a pleasant atmosphere, adding to the overall charm of the setting, "
    "which suggests that it is used often, possibly waiting for something to happen, "
    "making it the focal point, with some closer and others further away, "
    "occupying a significant portion of the space, indicating a relaxed and lively mood, "
    "and they seem to be enjoying their time together, providing a sense of scale, "
    "each varying in size and position, giving it a unique appearance, "
    "one on the left and the other on the right, showcasing its distinctive features, "
    "in close proximity to each other, as if it were about to move, for them to use, "
    "while the other is slightly behind it, emphasizing the contrast between them, "
    "perhaps because it has just arrived, some of which are partially visible"
).split(", ")
_BEFORE_VERBS = "is, are, is seen, can be seen, appears to be, who is, that is".split(", ")
_NEAR = "next to, near, beside, by, alongside, adjacent to, close to, in proximity to".split(", ")
_WHERE = frozenset("on in at under behind inside above over".split())
_PEOPLE = frozenset("man woman boy girl guy lady".split())
WORDINGS = [*_OPENINGS, *_FILLERS, *_ENDINGS, *_NEAR, "an individual is being"]


class Reworder:
    def __init__(
        self,
        generator: random.Random,
        synonyms: Mapping[str, Sequence[str]],
        participles: Mapping[str, str],
    ) -> None:
        """`participles` has "chased" for "chasing"."""
        self._random, self._synonyms, self._participles = generator, synonyms, participles

    def _pick(self, phrases: Sequence[str], label: int = NOT_KNOWN) -> Caption:
        return phrase(self._random.choice(phrases), label)

    def _other_word(self, word: Word) -> Word:
        chance = self._random.random()
        if word.text in _PEOPLE and chance < 0.3:
            return word._replace(text="person" if chance < 0.2 else "individual")
        if word.text == "a" and chance < 0.4:
            return word._replace(text="the")
        if word.text in self._synonyms and chance < 0.25:
            return word._replace(text=self._random.choice(self._synonyms[word.text]))
        return word

    def _turned_around(self, caption: Caption) -> Caption | None:
        """The second thing comes first, in the passive or across a word like "beside"."""
        if len(things := noun_phrases(caption)) < 2 or things[0].start:
            return None
        first, second = things[:2]
        between = [w for w in caption[first.stop : second.start] if w.text not in ("is", "are")]
        text = " ".join(word.text for word in between)
        if text in self._participles:
            verb = between[0]._replace(text=self._participles[text])
            link = [*self._pick(["is", "is being", "being", "are", ""]), verb, *phrase("by")]
        elif text in _NEAR or " ".join(text.split()[1:]) in _NEAR:
            link = [*self._pick(_FILLERS), *self._pick(_NEAR)]
        elif text == "and":
            link = between
        elif between and between[-1].text in _WHERE:
            rest = caption[second.stop :]
            return [*caption[second], *phrase("with"), *caption[first], *between, Word("it"), *rest]
        else:
            return None
        return [*caption[second], *link, *caption[first], *caption[second.stop :]]

    def _quality_last(self, caption: Caption) -> Caption:
        for place, word in enumerate(caption[:-1]):
            after = caption[place + 2 :]
            if word.tag == "JJ" and caption[place + 1].is_noun and not (after and after[0].is_noun):
                link = self._pick(["that is", "which is", "is"])
                return [*caption[:place], caption[place + 1], *link, word, *after]
        return caption

    def reworded(self, caption: Caption) -> Caption:
        chance = self._random.random
        words = (chance() < 0.35 and self._turned_around(caption)) or caption
        words = list(map(self._other_word, self._quality_last(words) if chance() < 0.15 else words))
        joints = [
            i for i in range(1, len(words)) if words[i].is_preposition and words[i - 1].is_noun
        ]
        opening, kind = self._pick(_OPENINGS) if chance() < 0.35 else [], chance()
        if joints and kind < 0.25 and words[joints[-1]].text in _WHERE:
            opening = [*words[joints[-1] :], *self._pick(["there is", "is", "", ""])]
            words = words[: joints[-1]]
        elif joints and kind < 0.6:
            joint = self._random.choice(joints)
            words = [*words[:joint], *self._pick(_FILLERS), *words[joint:]]
        elif kind < 0.8 and (verbs := [i for i, w in enumerate(words) if w.tag == "VBG"]):
            words = [*words[: verbs[0]], *self._pick(_BEFORE_VERBS), *words[verbs[0] :]]
        return [*opening, *words, *(self._pick(_ENDINGS) if chance() < 0.25 else [])]
