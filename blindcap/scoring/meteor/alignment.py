"""METEOR's beam search for an alignment, run for many references at once.

It keeps the original's quirks, since they decide which of two equally good alignments wins.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blindcap.scoring.corpus import Flags, Ints, WordIds, spans
from blindcap.scoring.meteor.candidates import EQUAL, Candidates
from blindcap.scoring.ngrams import run_starts

_BEAM = 40
_NONE = -1

Bits = NDArray[np.uint64]


class _Paths(NamedTuple):
    reference: Ints
    gain: Ints
    chunks: Ints  # Those that are closed.
    distance: Ints
    predicted_end: Ints  # Of the open chunk, or _NONE.
    reference_end: Ints  # Of the last match.

    def take(self, chosen: Ints | Flags) -> _Paths:
        return _Paths._make(column[chosen] for column in self)


def _best_first(paths: _Paths) -> Ints:
    """Each reference's best paths: more gain, then fewer chunks, then less distance."""
    columns = (paths.reference - paths.reference[0], paths.gain.max() - paths.gain)
    ranking = (*columns, paths.chunks, paths.distance)
    sizes = [int(column.max()) + 1 for column in ranking]
    if math.prod(sizes) < 2**63:  # One key sorts several times as fast as four.
        order = np.argsort(np.ravel_multi_index(ranking, sizes), kind="stable")
    else:
        order = np.lexsort(ranking[::-1])
    # The paths come grouped by reference, so the sort leaves each group in its place.
    indices = np.arange(len(order))
    rank = indices - np.maximum.accumulate(indices * run_starts(paths.reference))
    return order[rank < _BEAM]


class _Used:
    """For each path, a bit for each word of the prediction that it has matched.

    A match is at most seven words long, so it lies within two columns of 64 bits.
    """

    def __init__(self, paths: int, words: int) -> None:
        self._bits: Bits = np.zeros((paths, words // 64 + 2), dtype=np.uint64)

    def _masks(self, starts: Ints, lengths: Ints) -> tuple[Ints, Bits, Bits]:
        ones, shift = ((1 << lengths) - 1).astype(np.uint64), (starts % 64).astype(np.uint64)
        return starts // 64, ones << shift, ones >> np.uint64(1) >> (np.uint64(63) - shift)

    def is_free(self, paths: Ints, starts: Ints, lengths: Ints) -> Flags:
        column, low, high = self._masks(starts, lengths)
        taken = (self._bits[paths, column] & low) | (self._bits[paths, column + 1] & high)
        result: Flags = taken == 0
        return result

    def go_on(self, parents: Ints, starts: Ints, lengths: Ints) -> None:
        """Become the paths that follow these parents, each with one more match, or of length 0."""
        self._bits, rows = self._bits[parents], np.arange(len(parents))
        column, low, high = self._masks(starts, lengths)
        self._bits[rows, column] |= low
        self._bits[rows, column + 1] |= high


def _stands_alone(starts: Ints, lengths: Ints) -> Flags:
    """For each span, whether no other has any of its positions."""
    starts = starts - starts.min()
    size = int((starts + lengths).max()) + 1
    users = np.cumsum(np.bincount(starts, minlength=size) - np.bincount(starts + lengths))
    shared_before = np.append(0, np.cumsum(users > 1))
    result: Flags = shared_before[starts + lengths] == shared_before[starts]
    return result


def align(found: Candidates, predictions: WordIds, references: WordIds) -> tuple[Ints, Ints]:
    """The indices of the chosen candidates, and for every reference its number of chunks."""
    reference = references.caption[found.reference_start]
    step_of = found.reference_start - references.starts[reference]
    offset = found.predicted_start - predictions.starts[predictions.caption[found.predicted_start]]
    # One prediction meets several references, and its words are free anew for each.
    width = int((offset + found.predicted_length).max())
    is_fixed = _stands_alone(found.reference_start, found.reference_length)
    is_fixed &= _stands_alone(reference * width + offset, found.predicted_length)
    halves = found.reference_length // 2 + found.predicted_length // 2
    gain, gap = np.where(found.kind == EQUAL, 2, halves), np.abs(step_of - offset)
    by_step = np.argsort(step_of, kind="stable")
    step_starts = np.append(
        0, np.cumsum(np.bincount(step_of, minlength=references.lengths.max() + 2))
    )

    live = np.unique(reference)
    zeros = np.zeros_like(live)
    paths, used = _Paths(live, zeros, zeros, zeros, zeros + _NONE, zeros), _Used(1, width)
    chunks = np.zeros_like(references.lengths)
    history: list[tuple[Ints, Ints, Ints]] = []  # For each step: parents, choices and winners.
    parents, choices = zeros, zeros + _NONE
    for step in range(references.lengths[live].max() + 2):
        kept = _best_first(paths)
        # One step after its end, where skipping has closed the last chunk, a reference is done.
        is_done = references.lengths[paths.reference[kept]] < step
        winners = kept[is_done & run_starts(paths.reference[kept])]
        chunks[paths.reference[winners]] = paths.chunks[winners]
        kept = kept[~is_done]
        followed = np.append(kept, winners)
        history.append((parents[followed], choices[followed], np.arange(len(kept), len(followed))))
        paths, last = paths.take(kept), choices[kept]
        used.go_on(parents[kept], offset[last], found.predicted_length[last] * (last != _NONE))

        here = by_step[step_starts[step] : step_starts[step + 1]]
        counts = np.bincount(reference[here], minlength=len(chunks))
        is_inside_match = paths.reference_end > step
        offered = counts[paths.reference] * ~is_inside_match
        parent = np.repeat(np.arange(len(kept)), offered)
        choice = here[spans((np.cumsum(counts) - counts)[paths.reference], offered)]
        is_free = used.is_free(parent, offset[choice], found.predicted_length[choice])
        parent, choice = parent[is_free], choice[is_free]

        # Each path is followed by its candidates and then by skipping, unless one is fixed.
        may_skip = np.ones(len(kept), dtype=bool)
        may_skip[parent[is_fixed[choice]]] = False
        parent = np.append(parent, np.flatnonzero(may_skip))
        order = np.argsort(parent, kind="stable")
        choices = np.append(choice, np.full(may_skip.sum(), _NONE))[order]
        parent, matches = parent[order], choices != _NONE
        paths, parents = paths.take(parent), parent

        # An optional match adds its gap not to its own path, but to the later ones of its parent.
        gaps = gap[choices] * matches
        earlier = np.cumsum(gaps) - gaps
        earlier -= np.maximum.accumulate(earlier * run_starts(parent))
        goes_on = np.where(matches, offset[choices] == paths.predicted_end, is_inside_match[parent])
        predicted_end = np.where(goes_on, paths.predicted_end, _NONE)
        paths = _Paths(
            paths.reference,
            paths.gain + gain[choices] * matches,
            paths.chunks + ((paths.predicted_end != _NONE) & ~goes_on),
            paths.distance + earlier + gaps * is_fixed[choices],
            np.where(matches, offset[choices] + found.predicted_length[choices], predicted_end),
            np.where(matches, step + found.reference_length[choices], paths.reference_end),
        )
    return _trace_back(history), chunks


def _trace_back(history: list[tuple[Ints, Ints, Ints]]) -> Ints:
    followed, chosen = np.zeros(0, dtype=np.int64), []
    for parents, choices, winners in reversed(history[1:]):
        followed = np.append(followed, winners)
        chosen.append(choices[followed])
        followed = parents[followed]
    candidates = np.concatenate(chosen)
    return candidates[candidates != _NONE]
