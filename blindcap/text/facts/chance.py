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


def number_of(fact: Fact) -> int:
    """What the table knows a fact by."""
    return int.from_bytes(hashlib.sha256(fact.key.encode(errors="replace")).digest()[:7])


@cache
def _table() -> dict[int, float]:
    arrays = load_file(TABLE)
    return dict(zip(arrays["facts"].tolist(), arrays["chances"].tolist(), strict=True))


def chances_of(facts: Sequence[Fact]) -> NDArray[np.float64]:
    """From 0 to 1. A fact that the table lacks is too rare to be guessed."""
    return np.array([_table().get(number_of(fact), 0.0) for fact in facts])
