"""How nearly two facts say the same, by accord's word vectors."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from blindcap.scoring.accord.lexicon import Lexicon, unit
from blindcap.scoring.corpus import Flags
from blindcap.text.facts.fact import Fact
from blindcap.text.tagging.convolution import Singles

# Words whose cosine is below the first have nothing in common, and above the second are synonyms.
_UNRELATED, _SYNONYMS = 0.3, 0.85
_OTHER_LINK = 0.4  # What is left of a relation's match if only its two things agree.
_SWAPPED = 0.3  # The same where they have changed places.
_RESTATED = 0.65


class Meanings(NamedTuple):
    """For each fact the unit vectors of its three parts. A part that it lacks has zeros."""

    subject: Singles
    predicate: Singles
    other: Singles


@lru_cache(maxsize=20_000)
def _vector(phrase: str, lexicon: Lexicon, is_name: bool) -> Singles:
    table = lexicon.look_up(phrase.split())
    weights = table.weights.copy()
    if is_name and phrase:
        weights[-2] = 1.5 * weights.max()  # The last noun says what it is. The last row pads.
    return unit(weights @ table.meanings)


def meanings_of(facts: Sequence[Fact], lexicon: Lexicon) -> Meanings:
    return Meanings(
        np.array([_vector(fact.subject, lexicon, fact.kind != "text") for fact in facts]),
        np.array([_vector(fact.predicate, lexicon, False) for fact in facts]),
        np.array([_vector(fact.other, lexicon, True) for fact in facts]),
    )


def alike(first: Singles, second: Singles) -> Singles:
    """From 0 to 1, for each vector of the first and each of the second."""
    return np.clip((first @ second.T - _UNRELATED) / (_SYNONYMS - _UNRELATED), 0, 1)


def matches(own: Meanings, theirs: Meanings) -> Singles:
    """From 0 to 1: how far each of their facts (columns) says each of one's own (rows)."""
    subject, predicate = alike(own.subject, theirs.subject), alike(own.predicate, theirs.predicate)
    straight = subject * alike(own.other, theirs.other)
    swapped = alike(own.subject, theirs.other) * alike(own.other, theirs.subject)
    relation = np.maximum(
        straight * (_OTHER_LINK + (1 - _OTHER_LINK) * predicate), _SWAPPED * swapped
    )
    has_predicate, has_other = (part.any(axis=1, keepdims=True) for part in own[1:])
    return np.where(has_other, relation, np.where(has_predicate, subject * predicate, subject))


def are_restated(facts: Sequence[Fact], lexicon: Lexicon) -> Flags:
    """Whether an earlier fact says the same in other words, as "a guy" does after "a man"."""
    if not facts:
        return np.zeros(0, dtype=bool)
    meanings = meanings_of(facts, lexicon)
    kinds = np.array([fact.kind for fact in facts])
    says_same = (matches(meanings, meanings) >= _RESTATED) & (kinds[:, None] == kinds)
    return np.asarray(np.tril(says_same, -1).any(axis=1))
