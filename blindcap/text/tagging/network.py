"""blindcap's own tagger: a small convolutional network, distilled from en_core_web_trf.

blindcap/weights/tagger/README.md is its card, and analysis/weights/tagger.py trains it.
"""

from __future__ import annotations

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from blindcap.support.machine import in_threads
from blindcap.support.weights import Weights
from blindcap.text.tagging.convolution import Singles, in_context, project

SPELLING_ROWS = 12_000
_BATCH_WORDS = 1500  # Keeps the activations in the processor's cache.


def spelling_rows(word: str) -> list[int]:
    """Rows of the spelling table, which is all that the network knows of an unseen word."""
    shape = re.sub("[0-9]+", "0", re.sub("[a-z]+", "a", word))
    clues = [word[-1:], word[-2:], word[-3:], word[-4:], word[:3], word.split("-")[-1], shape]
    return [
        zlib.crc32(f"{kind} {clue}".encode(errors="replace")) % SPELLING_ROWS
        for kind, clue in enumerate(clues)
    ]


def batches_by_length(captions: Sequence[str]) -> list[list[str]]:
    """Tokenized captions of one length together, so that nothing is padding."""
    by_length = defaultdict(list)
    for caption in captions:
        by_length[caption.count(" ") + 1].append(caption)
    batches = []
    for length, group in by_length.items():
        size = max(1, _BATCH_WORDS // length)
        batches += [group[start : start + size] for start in range(0, len(group), size)]
    return batches


class TagNetwork:
    def __init__(self, weights: Weights) -> None:
        self._arrays = weights.arrays
        self._rows = {word: row for row, word in enumerate(weights.facts["words"].split(), 1)}
        self.labels: list[str] = weights.facts["labels"].split()

    def tag(self, captions: Sequence[str]) -> dict[str, str]:
        """For each tokenized caption, its tags joined by spaces."""
        words = list(set(" ".join(captions).split(" ")))
        vectors, index_of = self._vectors(words), {word: i for i, word in enumerate(words)}
        labels = np.array(self.labels, dtype=object)

        def tag_batch(batch: list[str]) -> Iterable[tuple[str, str]]:
            indices = list(map(index_of.__getitem__, " ".join(batch).split(" ")))
            states = vectors[indices].reshape(len(batch), -1, vectors.shape[1])
            scores = project(in_context(states, self._arrays), self._arrays["labels"])
            best = (scores + self._arrays["label_bias"]).argmax(axis=-1)
            return zip(batch, list(map(" ".join, labels[best].tolist())), strict=True)

        total = sum(caption.count(" ") + 1 for caption in captions)
        return dict(chain.from_iterable(in_threads(tag_batch, batches_by_length(captions), total)))

    def _vectors(self, words: Sequence[str]) -> Singles:
        known = self._arrays["words"][[self._rows.get(word, 0) for word in words]]
        spelled = self._arrays["spelling"][list(map(spelling_rows, words))]
        vectors: Singles = known + spelled.sum(axis=1)
        return vectors
