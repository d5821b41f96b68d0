"""accord's findings on every word of a set of captions and their references."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from blindcap.scoring.accord.clues import CLUES
from blindcap.scoring.accord.lexicon import Lexicon, WordTable
from blindcap.scoring.accord.matching import PADDING, Batch, batches, compare
from blindcap.scoring.accord.pairing import Side
from blindcap.scoring.accord.sentences import denied_words, gist_of, mean_gists, signed
from blindcap.scoring.corpus import Flags, Floats, Ints, Vocabulary, WordIds, spans
from blindcap.scoring.inputs import Predictions, References
from blindcap.support.machine import in_threads
from blindcap.support.weights import Weights
from blindcap.text.tagging.convolution import Singles, in_context, project

_LARGE_PART = 0.25


@dataclass(frozen=True)
class Findings:
    # For each word of the captions:
    weight: Floats
    share: Floats  # 1, or less for a word that is repeated: saying it again earns nothing.
    known: Flags
    match: Floats  # Its closeness to the closest reference word.
    doubt: Floats  # The checker's chance that it is false.
    conflict: Floats  # Its chance that the word says something else of what the references show.
    disorder: Floats  # Its logit that the word keeps the caption from being a sentence.
    # For each word of the references:
    reference_weight: Floats
    reference_known: Flags
    covered: Singles  # Its closeness to the caption's closest word.
    # For each image:
    gist: Floats

    def compact(self) -> Findings:
        """In half the memory, for keeping."""
        names = ("weight", "share", "match", "doubt", "conflict", "disorder")
        return replace(self, **{name: getattr(self, name).astype(np.float32) for name in names})


class ReadReferences(NamedTuple):
    table: WordTable
    word_ids: Ints  # Of the table's rows.
    denied: Singles  # For each word.
    gists: Singles  # For each image.
    weight: Floats  # For each word, as is `known`. All findings on these references share them.
    known: Flags

    def take(self, whole: References, rows: Ints) -> ReadReferences:
        """What was read of some of these images."""
        words = whole.texts.words
        indices = spans(whole.first[rows], whole.counts[rows])
        positions = spans(words.starts[indices], words.lengths[indices])
        return self._replace(
            denied=self.denied[positions],
            gists=self.gists[rows],
            weight=self.weight[positions],
            known=self.known[positions],
        )


def sigmoid(values: Floats) -> Floats:
    result: Floats = (1 + np.tanh(values / 2)) / 2
    return result


def _rows_by_id(word_ids: Ints) -> Ints:
    rows = np.zeros(word_ids.max(initial=0) + 1, dtype=np.int64)
    rows[word_ids] = np.arange(len(word_ids))
    return rows


def _shares(captions: WordIds) -> Floats:
    keys = captions.words * len(captions.lengths) + captions.caption
    _, kind, counts = np.unique(keys, return_inverse=True, return_counts=True)
    result: Floats = 1 / counts[kind]
    return result


class Model:
    def __init__(self, weights: Weights) -> None:
        self.arrays, self.version = weights.arrays, weights.version
        self.lexicon = Lexicon(weights.facts["words"].split(" "), weights.arrays)
        self._read: WeakKeyDictionary[References, ReadReferences] = WeakKeyDictionary()

    def _check(self, inputs: Singles, clues: Singles) -> Singles:
        """For each word, the logits of doubt, disorder and, from version 2 on, conflict."""

        def layer(states: Singles, name: str) -> Singles:
            return project(states, self.arrays[name]) + self.arrays[f"{name}_bias"]

        states = np.maximum(layer(np.concatenate([inputs, clues], axis=-1), "mix"), 0)
        return layer(np.maximum(layer(in_context(states, self.arrays), "hidden"), 0), "out")

    def _table(
        self, texts: WordIds, vocabulary: Vocabulary, at_hand: Ints
    ) -> tuple[WordTable, Ints]:
        """The words of the texts, except those at hand, and their ids."""
        is_used = np.bincount(texts.words, minlength=len(vocabulary)) > 0
        is_used[at_hand] = False
        ids = np.flatnonzero(is_used)
        return self.lexicon.look_up(vocabulary.words(ids.tolist())), ids

    def read(self, references: References) -> ReadReferences:
        """Once for the same references, and not at all for those taken from ones that were read."""
        if references not in self._read:
            whole = self._whole_to_take_from(references)
            if whole and (rows := references.rows_in(whole)) is not None:
                self._read[references] = self.read(whole).take(whole, rows)
            else:
                self._read[references] = self._read_anew(references)
        return self._read[references]

    def _whole_to_take_from(self, references: References) -> References | None:
        """A large part will not be the last. A small one may be a batch out of a training set."""
        whole = references
        while whole.taken_from:
            whole = whole.taken_from[0]
            if whole in self._read:
                return whole
        is_large = len(references.counts) > _LARGE_PART * len(whole.counts)
        return whole if whole is not references and is_large else None

    def _read_anew(self, references: References) -> ReadReferences:
        words = references.texts.words
        table, ids = self._table(words, references.texts.vocabulary, words.words[:0])
        rows = replace(words, words=_rows_by_id(ids)[words.words])
        denied = denied_words(table, rows, self.arrays)
        gists = mean_gists(table, rows, denied, references.image, self.arrays)
        weight = table.weights[rows.words].astype(np.float64)
        return ReadReferences(table, ids, denied, gists, weight, table.known[rows.words])

    def findings(self, predictions: Predictions) -> Findings:
        captions, references = predictions.words, predictions.reference_words
        read = self.read(predictions.references)
        table, ids, reference_denied, gists = read[:4]
        further, further_ids = self._table(captions, predictions.texts.vocabulary, ids)
        table, row_of = table.followed_by(further), _rows_by_id(np.append(ids, further_ids))
        caption_rows = row_of[captions.words]
        denied = denied_words(table, replace(captions, words=caption_rows), self.arrays)
        reference_rows = np.append(row_of[references.words], PADDING)
        reference_denied = np.append(reference_denied, np.float32(0))
        match = np.zeros(len(caption_rows))
        covered = np.zeros(len(reference_rows), dtype=np.float32)
        logits = np.full((len(caption_rows), 3), -np.inf)
        gist = np.zeros(len(captions.lengths))

        share = _shares(captions) if self.version > 1 else np.ones(len(caption_rows))

        def fill_in(batch: Batch) -> None:
            images, positions, reference_positions = batch
            own = Side(caption_rows[positions], denied[positions])
            other = Side(reference_rows[reference_positions], reference_denied[reference_positions])
            found = compare(table, own, other, gists[images], self.arrays, self.version > 1)
            verdicts = self._check(table.inputs[own.rows], found.clues)
            match[positions] = found.clues[..., CLUES.index("match best")]
            logits[positions, : verdicts.shape[-1]] = verdicts
            covered[reference_positions], gist[images] = found.covered, found.gist
            if len(rows := np.flatnonzero((share[positions] < 1).any(axis=1))):
                words, places = own.rows[rows], positions[rows]
                weights = signed(table.weights[words], denied[places]) * share[places]
                once = gist_of(table.meanings[words], weights.astype(np.float32), self.arrays)
                gist[images[rows]] = (once * gists[images[rows]]).sum(axis=1)

        groups = list(batches(captions, references, predictions.references.image))
        in_threads(fill_in, groups, len(caption_rows))
        known = table.known[caption_rows]
        return Findings(
            weight=table.weights[caption_rows].astype(np.float64),
            share=share,
            known=known,
            match=match,
            # The checker cannot find an unknown word plausible; only its spelling can speak for it.
            doubt=np.where(known, sigmoid(logits[:, 0]), 1 - match),
            conflict=sigmoid(logits[:, 2]),
            disorder=logits[:, 1].copy(),
            reference_weight=read.weight,
            reference_known=read.known,
            covered=covered[:-1],
            gist=gist,
        )
