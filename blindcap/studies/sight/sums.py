"""Bits as a row for each image, so that intervals and tests work as for any score."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from blindcap.scoring.contract import Metric, PreparedMetric, ratio
from blindcap.scoring.corpus import Floats
from blindcap.scoring.inputs import References
from blindcap.scoring.output import Output

# The first and the last word of each stretch of a caption.
POSITIONS = ((1, 3), (4, 6), (7, 12), (13, 25), (26, 50), (51, 100), (101, 200), (201, None))
WHOLE = 0  # The first part of a caption is all of it. The categories follow, and the positions.


def parts_of(members: Sequence[Sequence[bool]], words: int) -> Floats:
    """A row for each part, with 1 at its words. The last column is the punctuation's."""
    numbers = np.arange(1, words + 1)
    stretches = [(numbers >= first) & (numbers <= (last or words)) for first, last in POSITIONS]
    inner = np.array([*members, *stretches], float).reshape(len(members) + len(POSITIONS), words)
    return np.vstack([np.ones(words + 1), np.pad(inner, ((0, 0), (0, 1)))])


def row_of(parts: Floats, bits: Floats, over_twin: Floats | None) -> Floats:
    """For other pictures and then for the twin: a count, and each part's words and bits."""

    def half(values: Floats) -> Floats:
        return np.concatenate([[1], parts[:, :-1].sum(axis=1), parts @ values])

    first = half(bits)
    return np.concatenate([first, np.zeros_like(first) if over_twin is None else half(over_twin)])


def images_with(rows: Floats, part: int) -> tuple[int, int]:
    """How many images have words in this part: of all, and of those with a twin."""
    every, twinned = (np.count_nonzero(half[:, 1 + part]) for half in np.split(rows, 2, -1))
    return int(every), int(twinned)


def name_of(amount: str, part: int) -> str:
    return amount if part == WHOLE else f"{amount} {part}"


class Sums(Metric):
    """It only turns sums into scores. The rows come from a model, and not from predictions."""

    def __init__(self, categories: int) -> None:
        self._parts = 1 + categories + len(POSITIONS)
        names = self.scores(np.zeros(2 * (1 + 2 * self._parts)))
        self.outputs = [Output(name, name, scale=1, highest=np.inf) for name in names]

    def prepare(self, references: References) -> PreparedMetric:
        raise TypeError("Sight is measured on a model, and cannot score predictions.")

    def scores(self, sums: Floats) -> Mapping[str, Floats]:
        found = {}
        for amount, half in zip(("bits", "beyond_objects"), np.split(sums, 2, -1), strict=True):
            count, (words, bits) = half[..., 0], np.split(half[..., 1:], 2, -1)
            for part in range(self._parts):
                found[name_of(amount, part)] = ratio(bits[..., part], count)
                found[name_of(f"{amount}_per_word", part)] = ratio(
                    bits[..., part], words[..., part]
                )
                if amount == "bits":
                    found[name_of("words", part)] = ratio(words[..., part], count)
                    found[name_of("share", part)] = ratio(bits[..., part], bits[..., WHOLE])
        return found
