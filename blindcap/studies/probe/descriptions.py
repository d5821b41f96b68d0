"""Edits of whole sentences, for captions that have several. They are made on the text as typed."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise, takewhile
from operator import eq

from blindcap.text.language import ENGLISH
from blindcap.text.sentences import split_sentences

FILLER = (
    "The picture shows a scene. There are several things to see in it. "
    "Overall, it is an interesting image."
)


def sentences_of(caption: str) -> list[str]:
    return [sentence.strip() for sentence in split_sentences(caption)]


def joined(sentences: Sequence[str]) -> str:
    """A sentence that had no end gets one, so that it does not run into the next."""
    return " ".join(f"{text}." if text[-1].isalnum() else text for text in sentences)


class DescriptionEditor:
    """Each edit takes the row of a description, and gives None where it does not fit."""

    def __init__(self, captions: Sequence[str], seed: int) -> None:
        self._random = random.Random(seed)
        sentences = enumerate(map(sentences_of, captions))
        self.descriptions = {row: own for row, own in sentences if len(own) > 1}
        self._rows = list(self.descriptions)

    @property
    def kinds(self) -> dict[str, Callable[[int], str | None]]:
        return {
            "invented_sentence": self._invention,
            "omitted_sentence": self._omission,
            "repeated_sentence": self._repetition,
            "filler": lambda row: joined([*self.descriptions[row], FILLER]),
        }

    def _invention(self, row: int) -> str | None:
        """A sentence about another image is added at the end."""
        own = self.descriptions[row]
        drawn = self._random.sample(self._rows, min(2, len(self._rows)))
        borrowed = self.descriptions[drawn[-1] if drawn[0] == row else drawn[0]]
        new = [sentence for sentence in borrowed if sentence not in own]
        return joined([*own, self._random.choice(new)]) if new else None

    def _omission(self, row: int) -> str:
        kept = list(self.descriptions[row])
        del kept[self._random.randrange(len(kept))]
        return joined(kept)

    def _repetition(self, row: int) -> str:
        own = self.descriptions[row]
        return joined([*own, self._random.choice(own)])


def with_sentence_ends(caption: str, edited: Sequence[str]) -> str:
    """A caption's edited tokens as text, with a period wherever one of its sentences ended.

    An edit replaces words, inserts words in one place, or says everything twice.

    >>> with_sentence_ends("A dog. It runs!", ["see", "a", "dog", "it", "runs"])
    'see a dog. it runs.'
    """
    plain = ENGLISH.tokens(caption).split()
    lengths = [len(ENGLISH.tokens(sentence).split()) for sentence in split_sentences(caption)]
    ends = list(accumulate(lengths[:-1]))
    if list(edited) == plain * 2:
        ends += [len(plain) + end for end in [0, *ends]]
    else:
        unchanged = shared_opening(plain, edited)
        inserted = len(edited) - len(plain)
        ends = [end + inserted if end > unchanged else end for end in ends]
    sentences = (" ".join(edited[start:end]) for start, end in pairwise([0, *ends, len(edited)]))
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def shared_opening(before: Sequence[str], after: Sequence[str]) -> int:
    """The number of words that come before the first difference."""
    return len(list(takewhile(bool, map(eq, before, after))))
