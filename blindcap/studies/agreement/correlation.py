"""Correlations under many sets of weights at once, so that a bootstrap needs no loop.

A weight is how often a resample holds a row. Every array of weights is (rows, resamples).
"""

from __future__ import annotations

import numpy as np

from blindcap.scoring.contract import ratio
from blindcap.scoring.corpus import Floats, Ints


class _Ties:
    """One variable's equal values."""

    def __init__(self, values: Floats) -> None:
        _, self.ranks, sizes = np.unique(values, return_inverse=True, return_counts=True)
        self.levels = len(sizes)
        self._order, self._starts = np.argsort(self.ranks), np.cumsum(sizes) - sizes

    def untied_pairs(self, weights: Floats) -> Floats:
        sizes = np.add.reduceat(weights[self._order], self._starts)
        pairs: Floats = (weights.sum(axis=0) ** 2 - np.einsum("ij,ij->j", sizes, sizes)) / 2
        return pairs


class Correlation:
    """Kendall's tau-b and tau-c, and Pearson's r, of scores with ratings."""

    def __init__(self, scores: Floats, ratings: Floats) -> None:
        self._ties = _Ties(scores), _Ties(ratings)
        centred = scores - scores.mean(), ratings - ratings.mean()
        x, y = (values / (np.abs(values).max() or 1) for values in centred)
        self._moments = np.stack([x, y, x * x, y * y, x * y])
        bits = range((self._ties[1].levels - 1).bit_length())
        self._splits = [self._split(bit) for bit in bits]

    def _split(self, bit: int) -> tuple[Ints, Ints, list[Ints]]:
        """Two different ratings' ranks first differ in one bit, so the pairs are counted by bit.

        Returns the rows that lack the bit, sorted by their higher bits and then by score; the rows
        that have it; and where, among the former, each of the latter finds the start of its
        higher bits, the first equal score, the first greater one, and the end.
        """
        scores, ratings = self._ties
        group_start = (ratings.ranks >> (bit + 1)) * scores.levels
        keys, has_bit = group_start + scores.ranks, (ratings.ranks >> bit) % 2 == 1
        lower, higher = np.flatnonzero(~has_bit), np.flatnonzero(has_bit)
        lower = lower[np.argsort(keys[lower])]
        edges = (group_start, keys, keys + 1, group_start + scores.levels)
        return lower, higher, [np.searchsorted(keys[lower], edge[higher]) for edge in edges]

    def _concordant_less_discordant(self, weights: Floats) -> Floats:
        total = np.zeros(weights.shape[1])
        for lower, higher, (start, equal, greater, end) in self._splits:
            before = np.zeros((len(lower) + 1, weights.shape[1]))
            np.cumsum(weights[lower], axis=0, out=before[1:])
            balance = before[equal] - before[start] - before[end] + before[greater]
            total += np.einsum("ij,ij->j", weights[higher], balance)
        return total

    def of(self, weights: Floats) -> dict[str, Floats]:
        size, balance = weights.sum(axis=0), self._concordant_less_discordant(weights)
        untied = self._ties[0].untied_pairs(weights) * self._ties[1].untied_pairs(weights)
        levels = min(ties.levels for ties in self._ties)
        x, y, xx, yy, xy = self._moments @ weights / size
        return {
            "kendall_b": ratio(balance, np.sqrt(untied)),
            "kendall_c": ratio(2 * balance, size**2 * (levels - 1) / levels),
            "pearson": ratio(xy - x * y, np.sqrt(np.maximum((xx - x * x) * (yy - y * y), 0))),
        }
