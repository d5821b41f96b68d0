"""From a model's tokens to a caption's words."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

import numpy as np

from blindcap.scoring.corpus import Floats

Reading = Sequence[tuple[int, float]]

_LETTER = re.compile(r"[^\W_]")
_BRACKET = re.compile(r"-[lr][rsc]b-")


def word_at_each_character(caption: str, words: Sequence[str]) -> list[int]:
    """-1 for spaces and punctuation. `words` are in lower case, and a few are spelled anew.

    >>> word_at_each_character("A dog's.", ["a", "dog", "'s"])
    [0, -1, 1, 1, 1, 2, 2, -1]
    """
    lowered = "".join(char.lower()[0] for char in caption).replace("’", "'")
    owners, end = [-1] * len(caption), 0
    skipped = 0  # Words since the last one that was found. Each may have left letters behind.
    for number, word in enumerate(words):
        start = -1 if _BRACKET.fullmatch(word) else lowered.find(word, end)
        if start < 0 or (not skipped and _LETTER.search(lowered, end, start)):
            skipped += not _BRACKET.fullmatch(word)
            continue
        end, skipped = start + len(word), 0
        owners[start:end] = [number] * len(word)
    return owners


def bits_by_word(caption: str, words: Sequence[str], own: Reading, other: Reading) -> Floats:
    """An entry for each word, and a last one for the punctuation. A token belongs to the first
    word that it touches."""
    owners = word_at_each_character(caption, words)
    ends = [start for start, _ in own[1:]] + [len(caption)]
    bits = np.zeros(len(words) + 1)
    for (start, with_own), (_, with_other), end in zip(own, other, ends, strict=False):
        touched = (word for word in owners[start : max(end, start + 1)] if word >= 0)
        bits[next(touched, -1)] += (with_own - with_other) / math.log(2)
    return bits
