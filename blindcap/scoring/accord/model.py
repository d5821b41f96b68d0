"""accord's findings on every word of a set of captions and their references."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from blindcap.scoring.accord.lexicon import Lexicon, WordTable
from blindcap.scoring.accord.matching import CLUES, PADDING, Batch, batches, compare, mean_gists
from blindcap.scoring.corpus import Corpus, Flags, Floats, Ints, Vocabulary
from blindcap.scoring.inputs import Predictions, References
from blindcap.support.machine import in_threads
from blindcap.support.weights import Weights
from blindcap.tagging.convolution import Singles, in_context, project

_WORDS_FOR_THREADS = 5000  # With fewer, starting them costs more than they save.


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

    def _table(self, vocabulary: Vocabulary, *corpora: Corpus) -> tuple[WordTable, Ints]:
        """The words that the corpora use, and for each word id its row there."""
        is_used = np.zeros(len(vocabulary), dtype=bool)
        for corpus in corpora:
            is_used[corpus.words] = True
        words = vocabulary.words(np.flatnonzero(is_used).tolist())
        return self._lexicon.look_up(words), np.cumsum(is_used) - 1

    def reference_gists(self, references: References) -> Singles:
        words = references.texts.words
        table, row_of = self._table(references.texts.vocabulary, words)
        rows = replace(words, words=row_of[words.words])
        return mean_gists(table, rows, references.image, self.arrays)

    def findings(self, predictions: Predictions, gists: Singles | None = None) -> Findings:
        """`gists` are the `reference_gists`, if they are at hand."""
        captions, references = predictions.words, predictions.reference_words
        mean = self.reference_gists(predictions.references) if gists is None else gists
        table, row_of = self._table(predictions.texts.vocabulary, captions, references)
        caption_rows = row_of[captions.words]
        reference_rows = np.append(row_of[references.words], PADDING)
        match, logits = np.zeros((2, len(caption_rows)))
        covered = np.zeros(len(reference_rows))
        gist, disorder = np.zeros((2, len(captions.lengths)))

        def fill_in(batch: Batch) -> None:
            images, positions, reference_positions = batch
            rows, of_references = caption_rows[positions], reference_rows[reference_positions]
            found = compare(table, rows, of_references, mean[images], self.arrays)
            verdicts = self._check(table.inputs[rows], found.clues)
            match[positions] = found.clues[..., CLUES.index("match best")]
            logits[positions], disorder[images] = verdicts[..., 0], verdicts[..., 1].mean(axis=1)
            covered[reference_positions], gist[images] = found.covered, found.gist

        groups = list(batches(captions, references, predictions.references.image))
        if len(caption_rows) > _WORDS_FOR_THREADS:
            in_threads(fill_in, groups)
        else:
            list(map(fill_in, groups))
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
