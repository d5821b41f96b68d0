"""Tagged and labelled captions, as the makers of training examples pass them around."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from blindcap.text.tagging.tagger import Tagger

# A false word adds something that nobody saw. A contradicted one says something else of what they
# did see: another colour, number, action, place or role, or a denial.
NOT_KNOWN, TRUE, FALSE, CONTRADICTED = -1, 0, 1, 2
_SAYS_SOMETHING = ("NN", "VB", "JJ", "CD")
EMPTY_WORDS = frozenset("is are has have s 's of be being that".split())


class Word(NamedTuple):
    text: str
    tag: str = ""
    label: int = TRUE
    is_denied: bool = False

    @property
    def is_noun(self) -> bool:
        return self.tag.startswith("NN")

    @property
    def says_something(self) -> bool:
        return self.tag.startswith(_SAYS_SOMETHING) and self.text not in EMPTY_WORDS

    @property
    def is_preposition(self) -> bool:
        return self.tag == "IN" and self.text != "of"


Caption = list[Word]


class Example(NamedTuple):
    caption: Caption
    references: list[Caption]
    well_formed: bool = True


def tagged(groups: Sequence[Sequence[str]]) -> list[list[Caption]]:
    texts = [text for group in groups for text in group]
    rows = zip(texts, Tagger(None).tag(texts, texts), strict=True)
    captions = (list(map(Word, text.split(), tags.split())) for text, tags in rows)
    return [[next(captions) for _ in group] for group in groups]


def phrase(text: str, label: int = TRUE) -> Caption:
    return [Word(word, label=label) for word in text.split()]


def labelled(words: Iterable[Word], label: int) -> Caption:
    return [Word(word.text, word.tag, label, word.is_denied) for word in words]


def said_in(captions: Iterable[Caption]) -> set[str]:
    return {word.text for caption in captions for word in caption}


def noun_phrases(caption: Caption) -> list[slice]:
    """Each run of nouns, with the article, numbers and adjectives before it."""
    found = []
    for end, word in enumerate(caption, 1):
        if word.is_noun and not (end < len(caption) and caption[end].is_noun):
            start = end - 1
            while start and caption[start - 1].tag.startswith(("NN", "JJ", "CD")):
                start -= 1
            start -= bool(start and caption[start - 1].tag in ("DT", "PRP$"))
            found.append(slice(start, end))
    return [
        part
        for part, later in zip(found, [*found[1:], None], strict=False)
        if not later or part.stop <= later.start
    ]
