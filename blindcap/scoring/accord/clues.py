"""What the references say about each word of a caption: the checker's inputs.

Arrays of word pairs have the shape (reference words, references, caption words, images). With the
images last, NumPy's maxima over the short axes run ten times as fast.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from blindcap.text.tagging.convolution import Singles

# In the order of the checker's inputs. "best" is in the reference that suits the word best, and
# "mean" is over the references.
CLUES = (
    *("match best", "match mean", "share of references with the word"),
    *("with the next word best", "with the next word mean"),
    *(
        f"word {step} ahead {finding}"
        for step in (1, 2, 3, 4)
        for finding in ("follows best", "follows mean", "precedes")
    ),
    *("rival best", "rival mean", "rival before the next word best"),
    *("rival before the next word mean", "rival after the last word best"),
    *("rival after the last word mean", "rival before the next two words"),
    *("closeness to the references' gist", "weight", "the caption's gist", "a reference's share"),
)
# Weights of version 2 read these after them.
BINDING_CLUES = (
    *(
        f"{clue} {summary}"
        for clue in (
            "its next word is elsewhere in the caption",
            "its last word is elsewhere in the caption",
            "opens a reference",
            "match before the same thing",
            "rival before the same thing",
        )
        for summary in ("best", "mean")
    ),
    *("another word of its kind before the next word", "opens the caption"),
    *("denied", "denied on one side only"),
)
WORDS_BEFORE, WORDS_AFTER = 3, 4  # How far a word's clues look along the caption.
_SAME_WORD = 0.98


def _shifted(values: Singles, axis: int, step: int) -> Singles:
    """Each place gets the value from `step` places further along the axis, or else 0."""
    result = np.empty_like(values)
    source, target = values.swapaxes(0, axis), result.swapaxes(0, axis)
    if step > 0:
        target[:-step], target[-step:] = source[step:], 0
    else:
        target[-step:], target[:-step] = source[:step], 0
    return result


def _along(first: Singles, second: Singles, step: int) -> Singles:
    """`first` times `second` at the caption word `step` places ahead, and 0 past the end."""
    product = np.empty_like(first)
    np.multiply(first[:, :, :-step], second[:, :, step:], out=product[:, :, :-step])
    product[:, :, -step:] = 0
    return product


def _nearby(values: Singles, axis: int, direction: int, reach: int) -> Singles:
    """For each place, the largest of the next `reach` values in a direction along the axis."""
    result = _shifted(values, axis, direction)
    source, target = values.swapaxes(0, axis), result.swapaxes(0, axis)
    if direction < 0:
        source, target = source[::-1], target[::-1]
    for distance in range(2, reach + 1):
        np.maximum(target[:-distance], source[distance:], out=target[:-distance])
    return result


def opening(weights: Singles) -> Singles:
    """1 up to the first word that says something, and less and less after it. Words come first."""
    squares = weights * weights
    result: Singles = np.exp(squares - np.cumsum(squares, axis=0))
    return result


class WordPairs:
    """Each clue has the shape (caption words, images)."""

    def __init__(
        self, similar: Singles, same_slot: Singles, shares: Singles, caption_weights: Singles
    ) -> None:
        self._similar, self._shares = similar, shares
        self._same_kind, self._says = same_slot * same_slot, np.minimum(caption_weights, 1)
        self._rival = self._same_kind * (1 - similar)

    @cached_property
    def _next_fits(self) -> Singles:
        return _shifted(_shifted(self._similar, 0, 1), 2, 1)

    @cached_property
    def _soon_after(self) -> Singles:
        return _nearby(self._similar, 0, 1, 4)

    def _best_and_mean(self, pairs: Singles) -> list[Singles]:
        by_reference = pairs.max(axis=0)
        return [by_reference.max(axis=0), (by_reference * self._shares).sum(axis=0)]

    def match_clues(self) -> list[Singles]:
        similar, rival, next_fits = self._similar, self._rival, self._next_fits
        clues = self._best_and_mean(similar)
        clues.append(((similar.max(axis=0) > _SAME_WORD) * self._shares).sum(axis=0))

        # Do the references have this word near the words that follow it here, and on which side?
        shortly_before = _nearby(similar, 0, -1, 4)
        clues += self._best_and_mean(similar * next_fits)
        for step in (1, 2, 3, 4):
            clues += self._best_and_mean(_along(similar, self._soon_after, step))
            clues.append(_along(similar, shortly_before, step).max(axis=(0, 1)))

        # Do they have a rival word in its place, as "red cup" has for the first word of "blue cup"?
        clues += self._best_and_mean(rival)
        clues += self._best_and_mean(rival * next_fits * _shifted(self._says, 0, 1))
        clues += self._best_and_mean(rival * _shifted(_shifted(similar, 0, -1), 2, -1))
        clues.append((_along(rival, self._soon_after, 2) * next_fits).max(axis=(0, 1)))
        return clues

    def binding_clues(self, covered: Singles, reference_weights: Singles) -> list[Singles]:
        """What belongs to what. The arguments are (reference words, references, 1, images)."""
        similar, clues = self._similar, []
        # "red" stands before "couch" in a reference. The caption has "couch", but not after "red".
        for direction in (1, -1):
            far = np.maximum(covered - _nearby(similar, 2, direction, WORDS_BEFORE), 0)
            far *= np.minimum(reference_weights, 1)
            clues += self._best_and_mean(similar * _shifted(far, 0, direction))
        # What a reference opens with is mostly the one who acts.
        clues += self._best_and_mean(similar * opening(reference_weights))
        # "on" and "under" both lead up to "table", whatever stands between.
        same_thing = _nearby(self._soon_after * self._says, 2, 1, 3)
        clues += self._best_and_mean(similar * same_thing)
        clues += self._best_and_mean(self._rival * same_thing)
        # "two" is close to "three" in meaning, and still another number.
        other_word = self._same_kind * (similar < _SAME_WORD) * self._next_fits
        return [*clues, other_word.max(axis=(0, 1))]
