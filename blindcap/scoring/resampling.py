"""Bootstrap intervals and the paired test. Both only re-sum the rows of per-image counts."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blindcap.scoring.corpus import Floats

_CELLS = 500_000  # Resamples times images handled at a time.


@lru_cache(maxsize=2)
def _bootstrap_weights(images: int, resamples: int, seed: int) -> NDArray[np.uint8]:
    """How often each resample draws each image."""
    generator = np.random.default_rng([seed, 0])
    weights = np.empty((resamples, images), dtype=np.uint8)
    for row in weights:
        row[:] = np.bincount(generator.integers(images, size=images), minlength=images)
    return weights


@lru_cache(maxsize=2)
def _swaps(images: int, resamples: int, seed: int) -> NDArray[np.uint8]:
    return np.random.default_rng([seed, 1]).integers(2, size=(resamples, images), dtype=np.uint8)


def _weighted_sums(weights: NDArray[np.uint8], rows: Floats) -> Floats:
    step = max(1, _CELLS // len(rows))
    chunks = (weights[start : start + step] for start in range(0, len(weights), step))
    return np.concatenate([chunk.astype(np.float64) @ rows for chunk in chunks])


def resampled_sums(rows: Floats, resamples: int, seed: int) -> Floats:
    """The column sums of each bootstrap resample.

    The draws depend only on the seed and the number of rows, so two calls on the same images are
    paired.
    """
    return _weighted_sums(_bootstrap_weights(len(rows), resamples, seed), rows)


def interval(samples: Floats) -> Any:
    """The central 95% of the resamples, as [low, high] for each of the values in a resample."""
    return np.moveaxis(np.percentile(samples, [2.5, 97.5], axis=0), 0, -1).tolist()


def paired_p_values(
    first: Floats, second: Floats, scores: Callable[[Floats], Floats], resamples: int, seed: int
) -> Floats:
    """Two-sided randomization test: swap the systems' rows for a random half of the images.

    Ties count as extreme, so identical systems get exactly 1.
    """
    one, other = first.sum(axis=0), second.sum(axis=0)
    moved = _weighted_sums(_swaps(len(first), resamples, seed), second - first)
    observed = np.abs(scores(one) - scores(other))
    shuffled = np.abs(scores(one + moved) - scores(other - moved))
    result: Floats = ((shuffled >= observed - 1e-12).sum(axis=0) + 1) / (resamples + 1)
    return result
