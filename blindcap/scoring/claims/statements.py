"""Cutting a text into the statements that are checked: its sentences, and parts of long ones."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from blindcap.text.language import ENGLISH
from blindcap.text.sentences import split_sentences

_MOST_WORDS = 50
# A line that starts with a bullet, a number or the sign of a heading.
_BEFORE_LIST_ITEM = re.compile(r"(?<=\n)(?=[ \t]*(?:[-*•]|#+|\d+[.)])\s)")
_LIST_SIGN = re.compile(r"^(?:[-*•]|#+|\d+[.)])\s+")
# Where to cut a statement that is too long, from the best place to the worst.
_CUTS = [re.compile(cut) for cut in (r"[\n;]\s*", r"[,:]\s+", r"\s+")]


class Statement(NamedTuple):
    text: str  # As typed, on one line, without a list's sign or Markdown's stars.
    # Its range among the tokens of the whole text.
    start: int
    end: int


def as_sentence(text: str) -> str:
    """Entailment models expect a period, which captions often lack."""
    return f"{text}." if text[-1].isalnum() else text


def statements_of(text: str, fits: Callable[[str], bool]) -> list[Statement]:
    """`fits` tells whether the model can read a statement whole. No word is left out.

    >>> statements_of("A dog sleeps. It is brown.", lambda _: True)[1]
    Statement(text='It is brown.', start=3, end=6)
    """
    statements = []
    read_so_far = ""
    start = 0
    for piece in _pieces(str(text), fits):
        read_so_far += piece
        end = max(start, len(ENGLISH.tokens(read_so_far).split()))
        if any(map(str.isalnum, _tidy(piece))):
            statements.append(Statement(_tidy(piece), start, end))
        start = end
    return statements


def _tidy(piece: str) -> str:
    return _LIST_SIGN.sub("", " ".join(piece.replace("**", "").split()))


def _pieces(text: str, fits: Callable[[str], bool]) -> Iterator[str]:
    for item in _BEFORE_LIST_ITEM.split(text):
        for sentence in split_sentences(item):
            yield from _short_enough(sentence, fits)


def _short_enough(piece: str, fits: Callable[[str], bool]) -> Iterator[str]:
    """The piece is halved until each part is short enough."""
    tidy = _tidy(piece)
    if len(tidy) < 2 or (len(tidy.split()) <= _MOST_WORDS and fits(as_sentence(tidy))):
        yield piece
        return
    cut = _best_cut(piece)
    yield from _short_enough(piece[:cut], fits)
    yield from _short_enough(piece[cut:], fits)


def _best_cut(piece: str) -> int:
    """The best kind of place that leaves a fifth on both sides, nearest to the middle."""
    middle = len(piece) // 2
    for pattern in _CUTS:
        places = [match.end() for match in pattern.finditer(piece)]
        balanced = [place for place in places if abs(place - middle) <= 0.3 * len(piece)]
        if balanced:
            return min(balanced, key=lambda place: abs(place - middle))
    return middle
