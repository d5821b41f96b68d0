"""What a translator is given of a system: the kept words of each sentence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice

from blindcap.scoring.meter import Scored
from blindcap.text.language import Language
from blindcap.text.tagging.categories import Category, kept_words
from blindcap.text.tagging.tagger import Tagger
from blindcap.translator.own.job import Sentence
from blindcap.translator.pairs.sentences import joined, tagged_sentences


def sentences_of(
    images: Sequence[str],
    captions: Sequence[str],
    tagger: Tagger,
    keep: Sequence[Category],
    language: Language,
) -> list[list[Sentence]]:
    """For each caption, its sentences that have a kept word. A caption without any stays whole."""
    all_tokens = list(map(language.tokens, captions))
    all_tags = tagger.tag(captions, all_tokens)
    tagger.check(keep, all_tags)
    by_caption = []
    for image, caption, tokens, tags in zip(images, captions, all_tokens, all_tags, strict=True):
        sentences = [
            Sentence(image, kept_words(words, word_tags, keep), words)
            for words, word_tags in tagged_sentences(caption, tokens, tags, language)
        ]
        with_nouns = [sentence for sentence in sentences if sentence.nouns]
        by_caption.append(with_nouns or [Sentence(image, [], tokens)])
    return by_caption


@dataclass(frozen=True)
class SystemWords:
    name: str
    sighted: Scored  # The system, on the images that the translator may be scored on.
    by_caption: list[list[Sentence]]

    @property
    def sentences(self) -> list[Sentence]:
        return list(chain.from_iterable(self.by_caption))

    @property
    def nouns(self) -> list[list[str]]:
        """Of each sentence."""
        return [sentence.nouns for sentence in self.sentences]

    def as_captions(self, translated: Sequence[str]) -> list[str]:
        """From a translation of each sentence."""
        remaining = iter(translated)
        language = self.sighted.texts.language
        return [joined(islice(remaining, len(parts)), language) for parts in self.by_caption]
