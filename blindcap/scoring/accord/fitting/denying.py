"""Captions that deny a thing, an action, a quality or a place. The wordings are model-written."""

from __future__ import annotations

import random
from collections.abc import Container, Sequence

from blindcap.scoring.accord.fitting.words import Caption, Word, noun_phrases, phrase


def _split(text: str) -> list[str]:
    return text.split(", ")


# "_" stands for what is denied, which for a thing is its noun phrase without the article.
_OF_A_THING = _split(
    "no _, no _, no _, no _, not a _, not a single _, not one _, not any _, not even a _, zero _, "
    "none of the _, no sign of a _, no trace of _, neither _, anything but a _, an absent _, "
    "a missing _, a nonexistent _, an absence of _, a lack of _, something other than a _"
)
_IN_PLACE_OF_WITH = _split(
    "without _, without a _, without a _, without any _, without the _, with no _, but no _, "
    "and no _, but not a _, lacking a _, lacking _, missing a _, minus the _, devoid of _, "
    "free of _, empty of _, that has no _, that lacks a _, which does n't have a _, nor a _, "
    "that does not have any _, instead of a _, rather than a _, except the _, sans _"
)
_AS_A_SENTENCE = _split(
    "there is no _, there are no _, there is n't a _, there are n't any _, there is not a _, "
    "there was never a _, no _ can be seen, no _ is visible, the _ is absent, the _ is missing, "
    "the _ is gone, the _ is not there, the _ is n't visible, the _ are not present, "
    "the _ is nowhere to be seen, the _ can not be seen, i do n't see a _, we can not see any _, "
    "the image does not show a _, the picture does n't contain any _, the scene lacks a _, "
    "this is not a _, nowhere is there a _, it has no _"
)
_OF_AN_ACTION = _split(
    "not _, not _, not _, never _, no longer _, not actually _, not really _, not at all _, "
    "without _, instead of _, rather than _, neither _, avoiding _, hardly _"
)
_WITH_A_PLAIN_VERB = _split(
    "does not _, does n't _, do not _, do n't _, did not _, will not _, wo n't _, can not _, "
    "ca n't _, fails to _, failing to _, refuses to _, refusing to _, unable to _"
)
_AFTER_IS = _split("not _, not _, n't _, n't _, never _, no longer _, not at all _, not even _")
_OF_A_PLACE = _split("not _, not _, never _, nowhere _, but not _, that is not _, is n't _")
_OF_A_QUALITY = _split("not _, non _, not very _, not so _, never _, not at all _")
_OF_EVERYTHING = _split(
    "it is not true that _, it is false that _, this is not _, this is n't a photo of _, "
    "the image does not show _, there is not _, we do n't see _, it is not the case that _"
)
_NOBODY = _split("nobody is _, no one is _, no one _, nothing is _, none is _")
_WORDS_IN_REACH = 5  # Of a denial of everything. The network sees seven words to either side.
# These look like denials and are none.
_AFFIRMING = _split(
    "not only _, not just _, nothing but _, none other than _, no doubt _, without doubt _, "
    "no less than _, not far from _, only _, just _, clearly _, also _, even _, still _"
)
WORDINGS = [
    *(*_OF_A_THING, *_IN_PLACE_OF_WITH, *_AS_A_SENTENCE, *_OF_AN_ACTION, *_WITH_A_PLAIN_VERB),
    *(*_AFTER_IS, *_OF_A_PLACE, *_OF_A_QUALITY, *_OF_EVERYTHING, *_NOBODY, *_AFFIRMING),
]
# People's captions with these have no label for what they deny, and are not learned from.
UNLABELLED = frozenset("no not n't without never nobody none nothing missing lacking".split())


class Denier:
    def __init__(self, generator: random.Random, known: Container[str]) -> None:
        self._random, self._known = generator, known

    def _worded(self, wordings: Sequence[str], denied: Sequence[Word]) -> Caption:
        before, after = self._random.choice(wordings).split("_")
        scope = [w._replace(is_denied=w.says_something or len(denied) == 1) for w in denied]
        return [*phrase(before), *scope, *phrase(after)]

    def of_absent_thing(self, thing: Caption) -> Caption:
        """Words to put at a caption's end."""
        wordings = self._random.choice([_IN_PLACE_OF_WITH, _AS_A_SENTENCE])
        return self._worded(wordings, _bare(thing))

    def _of_thing(self, caption: Caption, place: int) -> Caption | None:
        phrases = noun_phrases(caption)
        if not (part := next((p for p in phrases if p.start <= place < p.stop), None)):
            return None
        before, thing, after = caption[: part.start], _bare(caption[part]), caption[part.stop :]
        if before and before[-1].text in ("with", "and", "wearing", "holding"):
            before, denial = before[:-1], self._worded(_IN_PLACE_OF_WITH, thing)
        elif before and not after and self._random.random() < 0.4:
            before = before[: phrases[-2].stop] if len(phrases) > 1 else []
            denial = [
                *phrase(self._random.choice(["", "and", "but"])),
                *self.of_absent_thing(thing),
            ]
        else:
            as_sentence = not before and self._random.random() < 0.5
            denial = self._worded(_AS_A_SENTENCE if as_sentence else _OF_A_THING, thing)
        if len(after) > 1 and after[0].text == "and" and (more := noun_phrases(after)):
            second = self._worded(["or _", "or a _", "nor _", "and no _"], _bare(after[more[0]]))
            after = [*second, *after[more[0].stop :]]
        return [*before, *denial, *after]

    def _plain_verb(self, word: Word) -> Word | None:
        stem = word.text.removesuffix("ing" if word.tag == "VBG" else "s")
        forms = [form for form in (stem + "e", stem, stem[:-1]) if form in self._known]
        return word._replace(text=forms[0]) if forms else None

    def of_word(self, caption: Caption, place: int) -> Caption | None:
        """The caption with a denial of its word at this place, if one can be worded."""
        before, word, after = caption[:place], caption[place], caption[place + 1 :]
        chance = self._random.random()
        if word.is_noun:
            return self._of_thing(caption, place)
        if before and before[-1].text in ("is", "are"):
            wordings = _AFTER_IS
        elif word.tag in ("VBZ", "VBP") or (word.tag == "VBG" and chance < 0.15):
            plain = self._plain_verb(word)
            return plain and [*before, *self._worded(_WITH_A_PLAIN_VERB, [plain]), *after]
        elif word.tag == "VBG" and chance < 0.25:
            before, wordings = [], _NOBODY
        elif word.tag.startswith("VB") and chance < 0.5:
            verb = self._random.choice(["is", "are", "that is", "who is", "was"])
            before, wordings = [*before, *phrase(verb)], _AFTER_IS
        elif word.tag.startswith("VB"):
            wordings = _OF_AN_ACTION
        elif word.is_preposition:
            wordings = _OF_A_PLACE
        elif after and after[0].is_noun and chance < 0.5:
            before, after = [*before, after[0], *phrase("that is")], after[1:]
            wordings = _AFTER_IS
        else:
            wordings = _OF_A_QUALITY
        return [*before, *self._worded(wordings, [word]), *after]

    def of_everything(self, caption: Caption) -> Caption:
        return self._worded(_OF_EVERYTHING, caption[:_WORDS_IN_REACH]) + caption[_WORDS_IN_REACH:]

    def affirmed(self, caption: Caption) -> Caption:
        starts = [part.start for part in noun_phrases(caption)] or [0]
        start, wording = self._random.choice(starts), self._random.choice(_AFFIRMING)
        return [*caption[:start], *phrase(wording.removesuffix("_")), *caption[start:]]

    def place_to_deny(self, caption: Caption, said: Container[str]) -> int | None:
        places = [
            place
            for place, word in enumerate(caption)
            if word.text in said and (word.says_something or word.is_preposition)
        ]
        weights = [3 if caption[place].tag.startswith("VB") else 1 for place in places]
        return self._random.choices(places, weights)[0] if places else None


def _bare(thing: Caption) -> Caption:
    return [word for word in thing if word.tag not in ("DT", "PRP$", "CD")]
