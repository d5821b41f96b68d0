"""What a statement says, word by word, and which statements of the other side bear on it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from blindcap.scoring.accord.lexicon import Lexicon
from blindcap.scoring.claims.empty_words import words_that_say_something
from blindcap.scoring.claims.statements import as_sentence
from blindcap.scoring.corpus import Floats
from blindcap.text.language import ENGLISH
from blindcap.text.tagging.convolution import Singles

# More evidence is slower, and made the model worse at finding faulty sentences.
_MOST_STATEMENTS = 3
_MOST_WORDS = 40
_LEAST_GAIN = 0.02  # The share of a statement that further evidence must newly cover.


class Content(NamedTuple):
    """A statement's words that say something, with accord's vectors and weights."""

    text: str
    length: int  # In tokens, the empty words included.
    words: list[str]
    meanings: Singles
    weights: Singles


class Evidence(NamedTuple):
    chosen: list[int]  # Of the other side's statements.
    premise: str  # Those as one text.
    # The weighted share of the statement's words that have a match:
    match_in_premise: float
    match_anywhere: float


def content_of(text: str, lexicon: Lexicon) -> Content:
    tokens = ENGLISH.tokens(text).split()
    words = words_that_say_something(tokens)
    table = lexicon.look_up(words)
    return Content(text, len(tokens), words, table.meanings[:-1], table.weights[:-1])


def weights_of(statements: Sequence[Content]) -> Floats:
    """A statement weighs what it says. A word that comes several times shares its one weight."""
    times = Counter(word for statement in statements for word in statement.words)
    shares = (own.weights / [times[word] for word in own.words] for own in statements)
    return np.array([share.sum() for share in shares])


def find_evidence(
    statement: Content, candidates: Sequence[Content], fits: Callable[[str], bool]
) -> Evidence:
    """Takes the candidate that covers most of the statement, then most of the rest, and so on."""
    # For each candidate and each word of the statement, the cosine of the closest word.
    cosines = [(statement.meanings @ candidate.meanings.T).max(axis=1) for candidate in candidates]
    matches = np.clip(cosines, 0, 1)
    shares = statement.weights / statement.weights.sum()

    def premise_of(chosen: list[int]) -> str:
        return " ".join(as_sentence(candidates[index].text) for index in sorted(chosen))

    # Squares let one close word count for more than several loosely related ones.
    chosen = [int(np.argmax(matches**2 @ shares))]
    while len(chosen) < _MOST_STATEMENTS:
        gains = np.maximum(matches**2 - matches[chosen].max(axis=0) ** 2, 0) @ shares
        extended = [*chosen, int(gains.argmax())]
        is_too_long = sum(candidates[index].length for index in extended) > _MOST_WORDS
        if gains.max() <= _LEAST_GAIN or is_too_long or not fits(premise_of(extended)):
            break
        chosen = extended
    return Evidence(
        chosen,
        premise_of(chosen),
        match_in_premise=float(matches[chosen].max(axis=0) @ shares),
        match_anywhere=float(matches.max(axis=0) @ shares),
    )
