"""What accord reads from a text alone: which of its words are denied, and its gist."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from blindcap.scoring.accord.lexicon import WordTable, unit
from blindcap.scoring.corpus import Ints, WordIds
from blindcap.support.machine import in_threads
from blindcap.text.tagging.convolution import Singles, in_context, project

DENIAL = "denial."  # The arrays of the network that finds denied words start with this.
_WORDS_AT_A_TIME = 4000  # Their vectors stay in the processor's cache.


def _equally_long(texts: WordIds) -> Iterator[tuple[Ints, Ints]]:
    """Groups of texts, each with the positions of their words."""
    for length in sorted(set(texts.lengths.tolist()) - {0}):
        alike = np.flatnonzero(texts.lengths == length)
        groups = min(len(alike), 1 + len(alike) * length // _WORDS_AT_A_TIME)
        for part in np.array_split(alike, groups):
            yield part, texts.starts[part, None] + np.arange(length)


def denied_words(table: WordTable, texts: WordIds, arrays: Mapping[str, Singles]) -> Singles:
    """1 for "dogs" in "there are no dogs", and 0 for most words, which are rows of the table."""
    own = {k.removeprefix(DENIAL): array for k, array in arrays.items() if k.startswith(DENIAL)}
    denied = np.zeros(len(texts.words), dtype=np.float32)

    def fill_in(positions: Ints) -> None:
        # Most captions of a system, and all of a control's, are also another image's.
        distinct, which = np.unique(texts.words[positions], axis=0, return_inverse=True)
        states = in_context(table.cues[distinct], own)
        logits = project(states, own["out"])[..., 0] + own["out_bias"]
        denied[positions] = np.clip(logits / 4 + 0.5, 0, 1)[which]  # A sigmoid that ends.

    if own:
        in_threads(fill_in, [positions for _, positions in _equally_long(texts)], len(denied))
    return denied


def gist_of(meanings: Singles, weights: Singles, arrays: Mapping[str, Singles]) -> Singles:
    """Whole captions' unit vectors, from the weighted sums of their words' meanings."""
    pooled = unit((weights[:, None] @ meanings)[:, 0])
    hidden = np.maximum(project(pooled, arrays["gist_in"]) + arrays["gist_bias"], 0)
    return unit(pooled + project(hidden, arrays["gist_out"]))


def signed(weights: Singles, denied: Singles) -> Singles:
    """In a gist, a denied word points the other way."""
    return weights * (1 - 2 * denied)


def mean_gists(
    table: WordTable,
    references: WordIds,
    denied: Singles,
    image: Ints,
    arrays: Mapping[str, Singles],
) -> Singles:
    """For each image, the direction of its references' gists. Their words are rows of the table."""
    sums = np.zeros((image[-1] + 1, table.meanings.shape[1]), dtype=np.float32)
    weights = signed(table.weights[references.words], denied)

    def summed(group: tuple[Ints, Ints]) -> tuple[Ints, Singles]:
        part, positions = group
        gists = gist_of(table.meanings[references.words[positions]], weights[positions], arrays)
        firsts = np.flatnonzero(np.diff(image[part], prepend=-1))
        return image[part[firsts]], np.add.reduceat(gists, firsts)

    for images, gists in in_threads(summed, list(_equally_long(references)), len(weights)):
        sums[images] += gists
    return unit(sums)
