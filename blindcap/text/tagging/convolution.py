"""The layers that let each word see its neighbours, in the tagger and in accord's checker."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Singles = NDArray[np.float32]

# Each layer reads a word and the two words this far to either side of it.
DISTANCES = (1, 1, 2, 3)


def project(states: Singles, matrix: Singles) -> Singles:
    """`states @ matrix` as one product. NumPy would make one for each caption."""
    return (states.reshape(-1, states.shape[-1]) @ matrix).reshape(*states.shape[:-1], -1)


def in_context(states: Singles, arrays: Mapping[str, Singles]) -> Singles:
    """Run the layers, in place, over word vectors of the shape (captions, words, width)."""
    states[:, 0] += arrays["first"]
    states[:, -1] += arrays["last"]
    for layer, distance in enumerate(DISTANCES):
        update = project(states, arrays[f"own.{layer}"])
        update[:, distance:] += project(states, arrays[f"left.{layer}"])[:, :-distance]
        update[:, :-distance] += project(states, arrays[f"right.{layer}"])[:, distance:]
        update += arrays[f"bias.{layer}"]
        states += np.maximum(update, 0, out=update)
    return states
