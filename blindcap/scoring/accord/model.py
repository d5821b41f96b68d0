"""accord's findings on every word of a set of captions and their references."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from blindcap.scoring.accord.lexicon import Lexicon
from blindcap.scoring.accord.matching import PADDING, batches, compare
from blindcap.scoring.corpus import Corpus, Flags, Floats, Ints, Vocabulary
from blindcap.support.weights import Weights
from blindcap.tagging.convolution import Singles, in_context, project


@dataclass(frozen=True)
class Findings:
    # For each word of the captions:
    weight: Floats
    known: Flags
    match: Floats  # Its closeness to the closest reference word.
    doubt: Floats  # The checker's chance that it is false.
    # For each word of the references:
    reference_weight: Floats
    reference_known: Flags
    covered: Floats  # Its closeness to the caption's closest word.
    # For each image:
    gist: Floats
    disorder: Floats  # The checker's logit that the caption is no sentence.


def sigmoid(values: Floats) -> Floats:
    result: Floats = (1 + np.tanh(values / 2)) / 2
    return result


class Model:
    def __init__(self, weights: Weights) -> None:
        self.arrays = weights.arrays
        self._lexicon = Lexicon(weights.facts["words"].split(" "), weights.arrays)

    def _check(self, inputs: Singles, clues: Singles) -> Singles:
        """For each word, the logits of its being false and of its caption's being no sentence."""

        def layer(states: Singles, name: str) -> Singles:
            return project(states, self.arrays[name]) + self.arrays[f"{name}_bias"]

        states = np.maximum(layer(np.concatenate([inputs, clues], axis=-1), "mix"), 0)
        return layer(np.maximum(layer(in_context(states, self.arrays), "hidden"), 0), "out")

    def findings(
        self, vocabulary: Vocabulary, captions: Corpus, references: Corpus, image: Ints
    ) -> Findings:
        spelled, is_used = vocabulary.words(), np.zeros(len(vocabulary), dtype=bool)
        is_used[captions.words] = is_used[references.words] = True
        table = self._lexicon.look_up([spelled[word] for word in np.flatnonzero(is_used)])
        row_of = np.cumsum(is_used) - 1
        caption_rows = row_of[captions.words]
        reference_rows = np.append(row_of[references.words], PADDING)
        match, logits = np.zeros((2, len(caption_rows)))
        covered = np.zeros(len(reference_rows))
        gist, disorder = np.zeros((2, len(captions.lengths)))
        for images, positions, reference_positions in batches(captions, references, image):
            rows = caption_rows[positions]
            found = compare(table, rows, reference_rows[reference_positions], self.arrays)
            verdicts = self._check(table.inputs[rows], found.clues)
            match[positions] = found.clues[..., 0]
            logits[positions], disorder[images] = verdicts[..., 0], verdicts[..., 1].mean(axis=1)
            covered[reference_positions], gist[images] = found.covered, found.gist
        known = table.known[caption_rows]
        return Findings(
            weight=table.weights[caption_rows].astype(np.float64),
            known=known,
            match=match,
            # The checker cannot find an unknown word plausible; only its spelling can speak for it.
            doubt=np.where(known, sigmoid(logits), 1 - match),
            reference_weight=table.weights[reference_rows[:-1]].astype(np.float64),
            reference_known=table.known[reference_rows[:-1]],
            covered=covered[:-1],
            gist=gist,
            disorder=disorder,
        )
