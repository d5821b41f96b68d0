"""What the networks learn from: each caption as it is, reworded, with errors, and broken."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from blindcap.scoring.accord.fitting import denying, rewording
from blindcap.scoring.accord.fitting import planted_errors as errors
from blindcap.scoring.accord.fitting.breaking import broken
from blindcap.scoring.accord.fitting.words import (
    CONTRADICTED,
    NOT_KNOWN,
    Caption,
    Example,
    labelled,
    noun_phrases,
    said_in,
)
from blindcap.scoring.accord.lexicon import Lexicon
from blindcap.text.tagging.convolution import Singles

# The vocabulary must have the words that the makers put in.
WORDINGS = [w.replace("_", " ") for module in (denying, errors, rewording) for w in module.WORDINGS]
_SYNONYM = 0.7
_COMMON_WORDS = 4000


def _synonyms(
    counts: Counter[tuple[str, str]], meanings: Mapping[str, Singles]
) -> dict[str, list[str]]:
    """For common words, those of the same tag and nearly the same meaning."""
    pairs = [
        pair for pair, _ in counts.most_common(_COMMON_WORDS) if pair[1][:2] in ("NN", "VB", "JJ")
    ]
    vectors, found = np.array([meanings[word] for word, _ in pairs]), {}
    for word, tag in reversed(pairs):
        close = [pairs[index] for index in np.flatnonzero(vectors @ meanings[word] > _SYNONYM)]
        found[word] = [other for other, its_tag in close if its_tag == tag]
    return found


def _participles(counts: Counter[tuple[str, str]]) -> dict[str, str]:
    past = {word for word, tag in counts if tag == "VBN"}
    regular = {word: word[:-3] + "ed" for word, tag in counts if tag == "VBG"}
    irregular = "holding held riding ridden eating eaten wearing worn flying flown throwing thrown"
    found = dict(zip(irregular.split()[::2], irregular.split()[1::2], strict=True))
    return found | {word: form for word, form in regular.items() if form in past}


class ExampleMaker:
    def __init__(self, groups: list[list[Caption]], lexicon: Lexicon, seed: int) -> None:
        self._random = random.Random(seed)
        captions = [caption for group in groups for caption in group]
        counts = Counter((word.text, word.tag) for caption in captions for word in caption)
        words = sorted({word for word, _ in counts} | set(" ".join(WORDINGS).split()))
        self._meanings = dict(zip(words, lexicon.look_up(words).meanings, strict=False))
        self._errors = errors.ErrorMaker(captions, self._random)
        self._denier = denying.Denier(self._random, self._meanings)
        synonyms = _synonyms(counts, self._meanings)
        self._reworder = rewording.Reworder(self._random, synonyms, _participles(counts))

    def _sometimes_reworded(self, caption: Caption) -> Caption:
        return self._reworder.reworded(caption) if self._random.random() < 0.4 else caption

    def _denial(self, caption: Caption, said: set[str]) -> Caption | None:
        if self._random.random() < 0.07:
            return self._denier.of_everything(caption)
        place = self._denier.place_to_deny(caption, said)
        return None if place is None else self._denier.of_word(caption, place)

    def denials(self, groups: Iterable[list[Caption]]) -> Iterator[Caption]:
        """For the network that finds denied words. Half of the captions deny nothing."""
        for group in groups:
            for caption in (c for c in group if not denying.UNLABELLED & said_in([c])):
                plain = self._denier.affirmed(caption) if self._random.random() < 0.1 else caption
                denial = self._denial(caption, said_in([caption]))
                if denial and self._random.random() < 0.15:
                    denial = denial + self._errors.clause(self._random.choice(group))
                yield from map(self._sometimes_reworded, filter(None, [plain, denial]))

    def _about_denials(
        self, caption: Caption, references: list[Caption], scene: errors.Scene
    ) -> Iterator[Example]:
        chance, said = self._random.random, said_in(references)
        if chance() < 0.3 and (denial := self._denial(caption, said)):
            yield Example(_contradicted_where_denied(denial), references)
        if chance() < 0.85:
            return
        # Something that is not there, which a reference may deny too, or the caption affirm.
        other = self._errors.similar_caption(caption)
        things = [other[p] for p in noun_phrases(other) if scene.is_new(other[p.stop - 1].text)]
        if things:
            thing, kind = self._random.choice(things), chance()
            denying_too = [references[0] + self._denier.of_absent_thing(thing), *references[1:]]
            if kind < 0.7:
                denial = caption + self._denier.of_absent_thing(thing)
                yield Example(denial, denying_too if kind < 0.45 else references)
            else:
                yield Example(
                    caption + self._errors.clause(labelled(thing, CONTRADICTED)), denying_too
                )

    def _references_for(self, caption: Caption, others: list[Caption]) -> list[Caption]:
        """An item's only caption is checked against a rewording of itself that says less."""
        if others:
            return others[: self._random.choice([1, 2, 3, *[5] * 12])]
        kept = [word for word in caption if self._random.random() < 0.75] or caption
        return [self._reworder.reworded(kept)]

    def _of_caption(
        self, caption: Caption, others: list[Caption], scene: errors.Scene
    ) -> Iterator[Example]:
        chance, make = self._random.random, self._errors
        if len(others) > 1 and chance() < 0.15:
            caption = caption + make.clause(others.pop())
        references = self._references_for(caption, others)
        rates = [
            *((make.other_thing, 0.55), (make.other_quality, 0.5), (make.other_number, 0.7)),
            *((make.other_place, 0.25), (make.swapped, 0.55), (make.with_invention, 0.3)),
            *((make.other_colour, 1.0), (make.swapped, 0.3), (make.of_another_image, 0.2)),
        ]
        said = said_in(references)
        made = [error(caption, scene, said) for error, rate in rates if chance() < rate]
        yield Example(caption, references)
        yield Example(self._reworder.reworded(caption), references)
        for version in filter(None, made):
            yield Example(self._sometimes_reworded(version), references)
        if not denying.UNLABELLED & scene.said:
            yield from self._about_denials(caption, references, scene)
        whole = self._sometimes_reworded(caption) if chance() < 0.5 else caption
        if chance() < 0.45 and (no_sentence := broken(whole, references, self._random)):
            yield Example(labelled(no_sentence, NOT_KNOWN), references, well_formed=False)

    def examples(self, groups: Iterable[list[Caption]], captions_each: int) -> Iterator[Example]:
        """Some captions of each group, against the others."""
        for group in groups:
            scene = errors.Scene(group, self._meanings)
            for index in self._random.sample(range(len(group)), min(len(group), captions_each)):
                others = self._random.sample(group[:index] + group[index + 1 :], len(group) - 1)
                yield from self._of_caption(group[index], others, scene)


def _contradicted_where_denied(caption: Caption) -> Caption:
    return [word._replace(label=CONTRADICTED) if word.is_denied else word for word in caption]
