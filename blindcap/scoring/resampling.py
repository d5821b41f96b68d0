"""Bootstrap intervals and the paired test. Both only re-sum the rows of per-image statistics."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from blindcap.scoring.corpus import Floats

_BLOCK_CELLS = 500_000  # Resamples times images handled at a time.
_KEPT_CELLS = 50_000_000  # Up to this many, the draws are kept for the next system.

Draws = Callable[[int, int, int], Iterator[NDArray[np.uint8]]]


def _block_sizes(images: int, resamples: int) -> list[int]:
    # NumPy draws four bytes at a time, so in blocks of four rows it draws what it would at once.
    size = 4 * max(1, _BLOCK_CELLS // images // 4)
    return [min(size, resamples - start) for start in range(0, resamples, size)]


def _bootstrap_draws(images: int, resamples: int, seed: int) -> Iterator[NDArray[np.uint8]]:
    """How often each resample draws each image."""
    generator = np.random.default_rng([seed, 0])
    for size in _block_sizes(images, resamples):
        block = np.empty((size, images), dtype=np.uint8)
        for row in block:
            row[:] = np.bincount(generator.integers(images, size=images), minlength=images)
        yield block


def _swap_draws(images: int, resamples: int, seed: int) -> Iterator[NDArray[np.uint8]]:
    generator = np.random.default_rng([seed, 1])
    for size in _block_sizes(images, resamples):
        yield generator.integers(2, size=(size, images), dtype=np.uint8)


@lru_cache(maxsize=3)
def _kept(draws: Draws, images: int, resamples: int, seed: int) -> list[NDArray[np.uint8]]:
    return list(draws(images, resamples, seed))


def _blocks(draws: Draws, images: int, resamples: int, seed: int) -> Iterator[Floats]:
    is_small = images * resamples <= _KEPT_CELLS
    for block in (
        _kept(draws, images, resamples, seed) if is_small else draws(images, resamples, seed)
    ):
        yield block.astype(np.float64)


def bootstrap_weights(images: int, resamples: int, seed: int) -> Iterator[Floats]:
    """Blocks of resamples. The draws depend only on the seed and the number of images, so two
    calls on the same images are paired."""
    return _blocks(_bootstrap_draws, images, resamples, seed)


def resampled_sums(rows: Floats, resamples: int, seed: int) -> Floats:
    """The column sums of each bootstrap resample."""
    return np.concatenate([block @ rows for block in bootstrap_weights(len(rows), resamples, seed)])


def swapped_sums(rows: Floats, resamples: int, seed: int) -> Floats:
    """The column sums over a random half of the rows, for each resample."""
    return np.concatenate([b @ rows for b in _blocks(_swap_draws, len(rows), resamples, seed)])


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
