"""Which words can take each other's place, as colours or numbers can."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from blindcap.scoring.accord.lexicon import unit

_SLOT_WIDTH = 32
_NEIGHBOURS = 500


def slot_vectors(words: Sequence[str], texts: Sequence[str]) -> Any:
    """Vectors that are close for words with the same neighbours: an SVD of their positive PMI."""
    row_of = {word: row for row, word in enumerate(words, 1)}
    rows = np.array([row_of.get(word, 0) for text in texts for word in [*text.split(), ""]])
    counts = np.zeros((len(words) + 1, 2, _NEIGHBOURS))
    for side, step in enumerate((1, -1)):
        neighbours = np.roll(rows, step)
        common = neighbours < _NEIGHBOURS
        np.add.at(counts, (rows[common], np.array(side), neighbours[common]), 1)
    table = counts.reshape(len(counts), -1) + 1e-9
    by_neighbour = table.sum(axis=0) ** 0.75
    pmi = np.log(table / table.sum(axis=1, keepdims=True) / (by_neighbour / by_neighbour.sum()))
    weighted = (np.maximum(pmi, 0) * np.minimum(table, 3)).astype(np.float32)
    axes = np.linalg.svd(unit(weighted[1:3000]), full_matrices=False).Vh[:_SLOT_WIDTH]
    slots = unit(weighted @ axes.T)

    return slots[1:]
