"""What accord knows of single words, and what it makes of those that it has never seen."""

from __future__ import annotations

import re
import zlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blindcap.scoring.corpus import Flags
from blindcap.text.tagging.convolution import Singles

UNKNOWN_ROW = 0
_ENDINGS = (("s", ""), ("es", ""), ("ing", ""), ("ing", "e"), ("ed", ""), ("ed", "e"), ("", "s"))
_SHORTEST_STEM = 3


class WordTable(NamedTuple):
    """A row for each word, and a last one of zeros, which pads."""

    meanings: Singles  # Unit vectors. Words that describe the same things are close.
    weights: Singles  # How much a word says about an image: about 1 for a noun, near 0 for "a".
    slots: Singles  # Unit vectors. Words that can take each other's place are close.
    inputs: Singles  # For the checker.
    cues: Singles  # For the network that finds denied words.
    known: Flags

    def followed_by(self, other: WordTable) -> WordTable:
        both: list[Any] = [np.concatenate([a[:-1], b]) for a, b in zip(self, other, strict=True)]
        return WordTable(*both)


def unit(vectors: Singles) -> Singles:
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    result: Singles = vectors / np.maximum(lengths, 1e-9)[..., None]
    return result


@lru_cache(maxsize=8192)
def _random_signs(piece: str, width: int) -> NDArray[np.int8]:
    generator = np.random.PCG64(zlib.crc32(piece.encode(errors="replace")))
    return (generator.random_raw(width) & 1).astype(np.int8) * 2 - 1


@lru_cache(maxsize=8192)
def spelling_vector(word: str, width: int) -> Singles:
    """Close to that of a word with the same letter triples, and to nothing else."""
    vector, padded = np.zeros(width, dtype=np.float32), f"<{word}>"
    for piece in [word, *(padded[start : start + 3] for start in range(len(word)))]:
        vector += _random_signs(piece, width)
    return vector


class Lexicon:
    def __init__(self, words: Sequence[str], arrays: Mapping[str, Singles]) -> None:
        self._row_of = {word: row for row, word in enumerate(words, UNKNOWN_ROW + 1)}
        self._arrays = arrays

    def _row(self, word: str) -> int:
        """The row of the word, or else of the same word with another ending."""
        if word in self._row_of:
            return self._row_of[word]
        stems = [(word.removesuffix(old), new) for old, new in _ENDINGS if word.endswith(old)]
        forms = (stem + new for stem, new in stems if len(stem) >= _SHORTEST_STEM)
        return next((self._row_of[form] for form in forms if form in self._row_of), UNKNOWN_ROW)

    def _parts(self, word: str) -> list[int]:
        """One row, or one for each part of a compound such as "snow-covered"."""
        if row := self._row(word):
            return [row]
        rows = [self._row(part) for part in re.split("[-/]", word) if part]
        return rows if rows and UNKNOWN_ROW not in rows else [UNKNOWN_ROW]

    def row_of(self, word: str) -> int:
        """The row that gives the word's slot and its inputs to the networks."""
        return self._parts(word)[-1]

    def look_up(self, words: Sequence[str]) -> WordTable:
        parts = list(map(self._parts, words))
        rows = np.array([*(word_parts[-1] for word_parts in parts), UNKNOWN_ROW])
        meanings, weights, slots, inputs = (
            self._arrays[name][rows] for name in ("meanings", "weights", "slots", "inputs")
        )
        for index, word_parts in enumerate(parts):
            if word_parts == [UNKNOWN_ROW]:
                meanings[index] = spelling_vector(words[index], meanings.shape[1])
            elif len(word_parts) > 1:
                part_weights = self._arrays["weights"][word_parts]
                meanings[index] = part_weights @ unit(self._arrays["meanings"][word_parts])
                weights[index] = part_weights.max()
        meanings[-1] = weights[-1] = slots[-1] = 0
        cues = self._arrays["cues"][rows] if "cues" in self._arrays else inputs[:, :0]
        return WordTable(unit(meanings), weights, unit(slots), inputs, cues, rows != UNKNOWN_ROW)
