"""The order of the words that a translator is given, which must not leak the caption's."""

from __future__ import annotations

import random
from collections.abc import Sequence


def shuffled(words: Sequence[str], generator: random.Random) -> list[str]:
    """Sorted first, so that nothing of the given order survives."""
    # Python keeps `random()` the same in every version, but not `shuffle()`.
    return sorted(sorted(words), key=lambda _: generator.random())


def feeding_order(words: Sequence[str], seed: int, variant: int = 0) -> list[str]:
    """The order in which the translator gets words: it depends on the seed and their set alone."""
    return shuffled(words, random.Random(f"{seed} {variant} {' '.join(sorted(words))}"))
