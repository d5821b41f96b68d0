"""METEOR's beam search for an alignment, run for many references at once.

It keeps the original's quirks, since they decide which of two equally good alignments wins.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blindcap.scoring.corpus import Corpus, Flags, Ints, spans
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
    used: Bits  # A bit for each word of the prediction, in as many columns as that takes.

    def take(self, chosen: Ints | Flags) -> _Paths:
        return _Paths._make(column[chosen] for column in self)


def _best_first(paths: _Paths) -> Ints:
    """Each reference's best paths: more gain, then fewer chunks, then less distance."""
    key = paths.reference - paths.reference[0]
    for column in (paths.gain.max() - paths.gain, paths.chunks, paths.distance):
        key = key * (column.max() + 1) + column
    order = np.argsort(key, kind="stable")
    # The paths come grouped by reference, so the sort leaves each group in its place.
    indices = np.arange(len(order))
    rank = indices - np.maximum.accumulate(indices * run_starts(paths.reference))
    return order[rank < _BEAM]


def _predicted_bits(found: Candidates, offsets: Ints) -> Bits:
    covered = spans(offsets, found.predicted_length)
    bits = np.zeros((len(offsets), covered.max(initial=0) // 64 + 1), dtype=np.uint64)
    owner = np.repeat(np.arange(len(offsets)), found.predicted_length)
    np.add.at(bits, (owner, covered // 64), np.uint64(1) << (covered % 64).astype(np.uint64))
    return bits


def _stands_alone(starts: Ints, lengths: Ints) -> Flags:
    """For each span, whether no other has any of its positions."""
    _, position, users = np.unique(spans(starts, lengths), return_inverse=True, return_counts=True)
    shared = np.bincount(np.repeat(np.arange(len(starts)), lengths), users[position] > 1)
    return shared == 0


def align(found: Candidates, predictions: Corpus, references: Corpus) -> tuple[Ints, Ints]:
    """The indices of the chosen candidates, and for every reference its number of chunks."""
    reference = references.caption[found.reference_start]
    step_of = found.reference_start - references.starts[reference]
    offset = found.predicted_start - predictions.starts[predictions.caption[found.predicted_start]]
    # One prediction meets several references, and its words are free anew for each.
    apart = reference * (predictions.lengths.max() + 1) + offset
    is_fixed = _stands_alone(found.reference_start, found.reference_length)
    is_fixed &= _stands_alone(apart, found.predicted_length)
    halves = found.reference_length // 2 + found.predicted_length // 2
    gain, gap = np.where(found.kind == EQUAL, 2, halves), np.abs(step_of - offset)
    bits = _predicted_bits(found, offset)

    live = np.unique(reference)
    zeros = np.zeros_like(live)
    paths = _Paths(
        live, zeros, zeros, zeros, zeros + _NONE, zeros, np.zeros_like(bits[: len(live)])
    )
    chunks = np.zeros_like(references.lengths)
    history: list[tuple[Ints, Ints, Ints]] = []  # For each step: winners, parents and choices.
    parents = choices = zeros
    for step in range(references.lengths[live].max() + 2):
        kept = _best_first(paths)
        # One step after its end, where skipping has closed the last chunk, a reference is done.
        is_done = references.lengths[paths.reference[kept]] < step
        winners = kept[is_done & run_starts(paths.reference[kept])]
        chunks[paths.reference[winners]] = paths.chunks[winners]
        history.append((winners, parents, choices))
        kept = kept[~is_done]
        paths = paths.take(kept)

        here = np.flatnonzero(step_of == step)
        counts = np.bincount(reference[here], minlength=len(chunks))
        is_inside_match = paths.reference_end > step
        offered = counts[paths.reference] * ~is_inside_match
        parent = np.repeat(np.arange(len(kept)), offered)
        choice = here[spans((np.cumsum(counts) - counts)[paths.reference], offered)]
        is_free = ~(paths.used[parent] & bits[choice]).any(axis=1)
        parent, choice = parent[is_free], choice[is_free]

        # Each path is followed by its candidates and then by skipping, unless one is fixed.
        may_skip = np.ones(len(kept), dtype=bool)
        may_skip[parent[is_fixed[choice]]] = False
        parent = np.append(parent, np.flatnonzero(may_skip))
        order = np.argsort(parent, kind="stable")
        choices = np.append(choice, np.full(may_skip.sum(), _NONE))[order]
        parent, matches = parent[order], choices != _NONE
        paths, parents = paths.take(parent), kept[parent]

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
            paths.used | (bits[choices] * matches[:, None]),
        )
    return _trace_back(history), chunks


def _trace_back(history: list[tuple[Ints, Ints, Ints]]) -> Ints:
    followed, chosen = np.zeros(0, dtype=np.int64), []
    for winners, parents, choices in reversed(history[1:]):
        followed = np.append(followed, winners)
        chosen.append(choices[followed])
        followed = parents[followed]
    candidates = np.concatenate(chosen)
    return candidates[candidates != _NONE]
