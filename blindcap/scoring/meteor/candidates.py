"""Every way in which words of a reference could match words of its prediction."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from blindcap.scoring.corpus import Flags, Ints, WordIds, spans
from blindcap.scoring.meteor.language import English, stem
from blindcap.scoring.meteor.paraphrases import Occurrences, Paraphrases
from blindcap.scoring.ngrams import search
from blindcap.support.errors import BlindcapError

EQUAL, STEM, SYNONYM, PARAPHRASE = range(4)
_CELLS_AT_ONCE = 2_000_000
_MOST_CANDIDATES = 5_000_000  # For one reference. The search needs about 150 bytes for each.


class Candidates(NamedTuple):
    """Starts are positions in the two corpora. The order is the one that the search tries."""

    reference_start: Ints
    reference_length: Ints
    predicted_start: Ints
    predicted_length: Ints
    kind: Ints

    def take(self, chosen: Ints | Flags) -> Candidates:
        return Candidates(*(column[chosen] for column in self))


class _Relation:
    """A set of pairs of numbers, asked about millions of pairs of which few are in it."""

    _SLOTS = 1 << 22
    _SPREAD = 2_654_435_761

    def __init__(self, first: Ints, second: Ints) -> None:
        keys = first << 32 | second
        self._order = np.argsort(keys)
        self._keys = keys[self._order]
        # A hash set without a check for collisions rules out nearly all before the slow search.
        self._might_hold = np.zeros(self._SLOTS, dtype=bool)
        self._might_hold[(first * self._SPREAD + second) & (self._SLOTS - 1)] = True

    def find(self, first: Ints, second: Ints) -> tuple[Ints, Ints]:
        """Which of the asked pairs are in the set, and at which index each was given."""
        asked = np.flatnonzero(
            self._might_hold[(first * self._SPREAD + second) & (self._SLOTS - 1)]
        )
        index, found = search(self._keys, first[asked] << 32 | second[asked])
        return asked[found], self._order[index[found]]


class Matcher:
    """Finds the candidates between two corpora, for a range of references at a time."""

    def __init__(
        self,
        words: Sequence[str],
        predictions: WordIds,
        references: WordIds,
        image: Ints,
        english: English,
        table: Paraphrases,
    ) -> None:
        self._predictions, self._references, self._image = predictions, references, image
        self._stems = np.unique(list(map(stem, words)), return_inverse=True)[1]
        self._synonyms = _synonym_pairs(words, predictions, references, english)
        predicted, referenced = (table.occurrences(c, words) for c in (predictions, references))
        forward = _entries_between(table, referenced.phrase, predicted.phrase)
        backward = _entries_between(table, predicted.phrase, referenced.phrase)
        self._from_reference, self._from_prediction = _Relation(*forward), _Relation(*backward)
        self._predicted = _among(predicted, np.append(forward[1], backward[0]))
        self._referenced = _among(referenced, np.append(forward[0], backward[1]))

    def _cross(self, in_references: Ints, in_predictions: Ints) -> tuple[Ints, Ints]:
        """Every two positions that are in a reference and its prediction, as indices of the two."""
        counts = np.bincount(
            self._predictions.caption[in_predictions], minlength=len(self._predictions.lengths)
        )
        image = self._image[self._references.caption[in_references]]
        firsts = np.cumsum(counts) - counts
        return np.repeat(np.arange(len(image)), counts[image]), spans(firsts[image], counts[image])

    def candidates(self, start: int, end: int) -> Candidates:
        """For the references' words from position `start` up to `end`."""
        # Even a single reference can be too long to cross with its prediction in one go.
        rows = self._image[self._references.caption[start:end]]
        step = max(1, _CELLS_AT_ONCE // (int(self._predictions.lengths[rows].max(initial=0)) + 1))
        parts: list[Candidates] = []
        for first in range(start, max(end, start + 1), step):
            last = min(first + step, end)
            parts += [*self._of_words(first, last), *self._of_phrases(first, last)]
            if sum(len(part.kind) for part in parts) > _MOST_CANDIDATES:
                raise BlindcapError(
                    f"METEOR finds over {_MOST_CANDIDATES:,} possible matches between a prediction "
                    f"of {self._predictions.lengths[rows].max():,} words and one of its "
                    "references. Shorten them, as --first-sentence does, or leave METEOR out."
                )
        found = Candidates(*map(np.concatenate, zip(*parts, strict=True)))
        del parts
        found = found.take(np.argsort(found.reference_start, kind="stable"))
        return found.take((found.kind == EQUAL) | ~self._in_identical_sentence(found))

    def _of_words(self, start: int, end: int) -> list[Candidates]:
        here, predicted = self._cross(
            np.arange(start, end), np.arange(len(self._predictions.words))
        )
        here += start
        first, second = self._references.words[here], self._predictions.words[predicted]
        kinds = {
            EQUAL: np.flatnonzero(first == second),
            STEM: np.flatnonzero((self._stems[first] == self._stems[second]) & (first != second)),
            SYNONYM: self._synonyms.find(first, second)[0],
        }
        ones = {kind: np.ones_like(cells) for kind, cells in kinds.items()}
        return [
            Candidates(here[cells], ones[kind], predicted[cells], ones[kind], kind * ones[kind])
            for kind, cells in kinds.items()
        ]

    def _of_phrases(self, start: int, end: int) -> list[Candidates]:
        low, high = np.searchsorted(self._referenced.position, [start, end])
        referenced = Occurrences(*(column[low:high] for column in self._referenced))
        left, right = self._cross(referenced.position, self._predicted.position)
        first, second = referenced.phrase[left], self._predicted.phrase[right]

        def found_in(cells: Ints) -> Candidates:
            return Candidates(
                referenced.position[left[cells]],
                referenced.length[left[cells]],
                self._predicted.position[right[cells]],
                self._predicted.length[right[cells]],
                np.full(len(cells), PARAPHRASE),
            )

        # The phrase that is looked up leads, by position and then length; then the file's order.
        cells, entry = self._from_reference.find(first, second)
        forward = found_in(cells[np.lexsort((entry, left[cells]))])
        cells, entry = self._from_prediction.find(second, first)
        return [forward, found_in(cells[np.lexsort((entry, right[cells]))])]

    def _in_identical_sentence(self, found: Candidates) -> Flags:
        references, predictions = self._references, self._predictions
        reference = references.caption[found.reference_start]
        words_left = references.remaining[found.reference_start]
        in_step = (found.kind == EQUAL) & (
            words_left == predictions.remaining[found.predicted_start]
        )
        equal = np.bincount(reference[in_step], minlength=len(references.lengths))
        is_identical = (equal == references.lengths) & (equal == predictions.lengths[self._image])
        result: Flags = is_identical[reference]
        return result


def _synonym_pairs(
    words: Sequence[str], predictions: WordIds, references: WordIds, english: English
) -> _Relation:
    members = defaultdict(list)
    for word in np.unique(predictions.words).tolist():
        for synset in english.synsets(words[word]):
            members[synset].append(word)
    pairs = {
        (word, other)
        for word in np.unique(references.words).tolist()
        for synset in english.synsets(words[word])
        for other in members.get(synset, ())
        if other != word
    }
    return _Relation(*np.array(list(pairs), dtype=np.int64).reshape(-1, 2).T)


def _entries_between(table: Paraphrases, sources: Ints, targets: Ints) -> tuple[Ints, Ints]:
    """The table's entries that lead from one of the sources to one of the targets."""
    sources = np.unique(sources)
    starts = table.starts[sources].astype(np.int64)
    counts = table.starts[sources + 1] - starts
    reached = table.targets[spans(starts, counts)].astype(np.int64)
    is_wanted = np.isin(reached, targets)
    return np.repeat(sources, counts)[is_wanted], reached[is_wanted]


def _among(occurrences: Occurrences, phrases: Ints) -> Occurrences:
    kept = np.isin(occurrences.phrase, phrases)
    return Occurrences(*(column[kept] for column in occurrences))
