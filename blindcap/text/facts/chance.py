"""How easily a fact is guessed: how far descriptions of other images say it too.

blindcap/weights/chance/README.md is the table's card, and analysis/weights/chance.py makes it.
"""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from blindcap.support.weights import SHIPPED
from blindcap.text.facts.fact import Fact

TABLE = SHIPPED / "chance" / "chance.safetensors"


def number_of(key: str) -> int:
    """What the table knows a fact or a word by."""
    return int.from_bytes(hashlib.sha256(key.encode(errors="replace")).digest()[:7])


def describing_word(fact: Fact) -> str:
    """An attribute's quality or a relation's first word. Other facts have none."""
    return fact.predicate.partition(" ")[0] if fact.kind in ("attribute", "relation") else ""


@cache
def _table() -> dict[int, float]:
    arrays = load_file(TABLE)
    return dict(zip(arrays["facts"].tolist(), arrays["chances"].tolist(), strict=True))


def chances_of(facts: Sequence[Fact]) -> NDArray[np.float64]:
    """From 0 to 1. A fact that the table lacks is too rare to be guessed."""
    return np.array([_table().get(number_of(fact.key), 0.0) for fact in facts])


@cache
def _describing_words() -> frozenset[int]:
    return frozenset(load_file(TABLE)["words"].tolist())


def is_telling(fact: Fact) -> bool:
    """Whether people describe pictures in its word. There is no end of words that are true of any
    thing, such as "discernible", so the table lists those that say something."""
    word = describing_word(fact)
    return not word or number_of(word) in _describing_words()
