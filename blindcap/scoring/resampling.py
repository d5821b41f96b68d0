"""One matrix of random halves of the images gives all intervals and all paired tests.

An interval holds the central 95% of the scores on those halves. This half-sample bootstrap agrees
with the usual one on large sets. On small ones it keeps its 95%, where drawing with replacement
is too narrow. The paired test swaps two systems' captions on each half, so an interval of a
difference leaves out 0 about when p is below 0.05.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from blindcap.scoring.corpus import Floats

_BLOCK_CELLS = 500_000  # Resamples times images handled at a time.
_KEPT_CELLS = 50_000_000  # Up to this many, the draws are kept for the next system.
_BATCH = 8000  # Resamples whose sums are held at a time, for all systems.


def _draw_halves(images: int, resamples: int, seed: int) -> Iterator[NDArray[np.uint8]]:
    generator = np.random.default_rng([seed, 1])
    # NumPy draws four bytes at a time, so in blocks of four rows it draws what it would at once.
    size = 4 * max(1, _BLOCK_CELLS // images // 4)
    for start in range(0, resamples, size):
        block = generator.integers(2, size=(min(size, resamples - start), images), dtype=np.uint8)
        block[~block.any(axis=1)] = 1  # No images have no score. For a swap, all are as good.
        yield block


@lru_cache(maxsize=2)
def _kept_halves(images: int, resamples: int, seed: int) -> list[NDArray[np.uint8]]:
    return list(_draw_halves(images, resamples, seed))


def _halves(images: int, resamples: int, seed: int) -> Iterator[Floats]:
    """Blocks of rows, each with 1 for the images of one half. They depend only on the seed and the
    number of images, so two calls on the same images are paired."""
    draw = _kept_halves if images * resamples <= _KEPT_CELLS else _draw_halves
    return (block.astype(np.float64) for block in draw(images, resamples, seed))


def bootstrap_weights(images: int, resamples: int, seed: int) -> Iterator[Floats]:
    """Blocks of resamples, in each of which the weights add up to the number of images."""
    for block in _halves(images, resamples, seed):
        block *= images / block.sum(axis=1, keepdims=True)
        yield block


def resampled_sums(rows: Floats, resamples: int, seed: int) -> Floats:
    """The column sums of each resample."""
    return np.concatenate([block @ rows for block in bootstrap_weights(len(rows), resamples, seed)])


def swapped_sums(rows: Floats, resamples: int, seed: int) -> Iterator[Floats]:
    """The column sums over each half, in batches whose columns are contiguous."""
    batch: list[Floats] = []
    for block in _halves(len(rows), resamples, seed):
        batch.append(block @ rows)
        if sum(map(len, batch)) >= _BATCH:
            yield np.asfortranarray(np.concatenate(batch))
            batch = []
    if batch:
        yield np.asfortranarray(np.concatenate(batch))


def interval(samples: Mapping[str, Floats], level: float = 0.95) -> dict[str, list[float]]:
    """For each name, the [low, high] that holds the central share of its resamples."""
    found = {}
    for name, values in samples.items():
        # As `np.percentile` does it, which takes ten times as long.
        if len(ordered := np.sort(values[~np.isnan(values)])):
            places = np.array([1 - level, 1 + level]) / 2 * (len(ordered) - 1)
            found[name] = np.interp(places, np.arange(len(ordered)), ordered).tolist()
    return found


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjustment, which keeps the chance of any false finding among the tests below p.

    >>> holm([0.01, 0.04, 0.03])
    [0.03, 0.06, 0.06]
    """
    adjusted, largest = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = largest = max(largest, min(1.0, (len(p_values) - rank) * p_values[index]))
    return adjusted
