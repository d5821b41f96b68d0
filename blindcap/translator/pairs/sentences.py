"""Long captions are learned and translated one sentence at a time."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import accumulate

from blindcap.reading.captions import Captions
from blindcap.text.language import Language

_SAMPLE = 500
_MOST_SENTENCES = 1.1  # On average, in captions that may be learned whole.


def tagged_sentences(
    caption: str, tokens: str, tags: str, language: Language
) -> list[tuple[str, str]]:
    """The tokens and the tags of each sentence that has words, from those of the whole caption."""
    words = tokens.split()
    word_tags = tags.split()
    sizes = (len(language.tokens(part).split()) for part in language.sentences(caption)[:-1])
    ends = list(accumulate(sizes))
    return [
        (" ".join(words[start:end]), " ".join(word_tags[start:end]))
        for start, end in zip([0, *ends], [*ends, None], strict=True)
        if words[start:end]
    ]


def joined(sentences: Iterable[str], language: Language) -> str:
    """Translated sentences as one caption. In other languages than English it stays tokens."""
    return (". " if language.is_english else " ").join(sentences)


def are_paragraphs(captions: Captions, language: Language) -> bool:
    """Learned whole, they would teach a paragraph for each sentence that `blind` translates."""
    texts = list(captions.texts())
    sample = texts[:: max(1, len(texts) // _SAMPLE)]
    return sum(len(language.sentences(text)) for text in sample) > _MOST_SENTENCES * len(sample)
