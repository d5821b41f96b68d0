"""What the references say about each word of a caption: the checker's inputs.

Arrays of word pairs have the shape (reference words, references, caption words, images). With the
images last, NumPy's maxima over the short axes run ten times as fast.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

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
REACH = 4  # No clue looks further along the caption or a reference, in either direction.
# Of what `along_references` gives, the rest is largest at a word's first place in a reference.
FROM_NEIGHBOURS = ("next", "last", "soon after", "shortly before")
_SAME_WORD = 0.98


Pairs = Mapping[str, Singles]  # By name, a value for each pair of words.
Strengths = Iterator[tuple[str, Singles]]  # For each clue, how strongly each pair bears it out.


def _shifted(values: Singles, axis: int, step: int) -> Singles:
    """Each place gets the value from `step` places further along the axis, or else 0."""
    result = np.empty(values.shape, np.float32)
    ahead, behind = _flat_parts(values.shape, axis, step)
    result.ravel()[behind] = values.ravel()[ahead]
    edge = slice(-step, None) if step > 0 else slice(-step)
    result.swapaxes(0, axis)[edge] = 0
    return result


def _flat_parts(shape: tuple[int, ...], axis: int, step: int) -> tuple[slice, slice]:
    """Two parts of a flattened array, the first `step` places further along the axis.

    NumPy is twice as fast on those as on slices of an inner axis. The axis wraps around in them.
    """
    offset = step * math.prod(shape[axis + 1 :])
    if step > 0:
        return slice(offset, None), slice(-offset)
    return slice(offset), slice(-offset, None)


def _along(first: Singles, second: Singles, step: int) -> Singles:
    """`first` times `second` at the caption word `step` places ahead, and 0 past the end."""
    product = np.empty(first.shape, np.float32)
    ahead, behind = _flat_parts(first.shape, 2, step)
    np.multiply(first.ravel()[behind], second.ravel()[ahead], out=product.ravel()[behind])
    product[:, :, -step:] = 0
    return product


def _nearby(values: Singles, axis: int, direction: int, reach: int) -> Singles:
    """For each place, the largest of the next 3 or 4 values in a direction along the axis."""
    two = _shifted(values, axis, direction)
    np.maximum(two, _shifted(values, axis, 2 * direction), out=two)
    return np.maximum(two, _shifted(two, axis, (reach - 2) * direction), out=two)


def opening(weights: Singles) -> Singles:
    """1 up to the first word that says something, and less and less after it. Words come first."""
    squares = weights * weights
    result: Singles = np.exp(squares - np.cumsum(squares, axis=0))
    return result


def along_references(
    similar: Singles, same_slot: Singles, weights: Singles, opens: Singles
) -> tuple[Pairs, Pairs]:
    """What `simple_strengths` and `joint_strengths` need of the words around a reference's word.

    The order of the caption's words plays no part here, so each need come only once.
    """
    same_kind = same_slot * same_slot
    shared = {
        "similar": similar,
        "rival": same_kind * (1 - similar),
        "next": _shifted(similar, 0, 1),
        "last": _shifted(similar, 0, -1),
        "soon after": _nearby(similar, 0, 1, REACH),
    }
    simple = {
        "shortly before": _nearby(similar, 0, -1, REACH),
        "opening": similar * opens,
        # "two" is close to "three" in meaning, and still another number.
        "other word": same_kind * (similar < _SAME_WORD),
    }
    covered, says = similar.max(axis=2, keepdims=True), np.minimum(weights, 1)
    joint = {}
    for word, step in (("next", 1), ("last", -1)):
        joint[f"{word} covered"] = _shifted(covered, 0, step)
        joint[f"{word} says"] = _shifted(says, 0, step)
    return shared | simple, shared | joint


def simple_strengths(pairs: Pairs, says: Singles) -> Strengths:
    """The clues that need a reference's word and one fact about the words around it.

    So the places where a reference has the same word can be merged beforehand, by their maxima.
    `says` is how much each word of the caption says, up to 1.
    """
    similar, rival, soon_after = pairs["similar"], pairs["rival"], pairs["soon after"]
    yield "match", similar

    # Do the references have this word near the words that follow it here, and on which side?
    yield "with the next word", _along(similar, pairs["next"], 1)
    for step in (1, 2, 3, 4):
        yield f"word {step} ahead follows", _along(similar, soon_after, step)
        yield f"word {step} ahead precedes", _along(similar, pairs["shortly before"], step)

    # Do they have a rival word in its place, as "red cup" has for the first word of "blue cup"?
    yield "rival", rival
    yield "rival before the next word", _along(rival, pairs["next"] * says, 1)
    yield "rival after the last word", rival * _shifted(pairs["last"], 2, -1)
    other_word = _along(pairs["other word"], pairs["next"], 1)
    yield "another word of its kind before the next word", other_word

    # What a reference opens with is mostly the one who acts.
    yield "opens a reference", pairs["opening"]
    # "on" and "under" both lead up to "table", whatever stands between.
    same_thing = _nearby(soon_after * says, 2, 1, 3)
    yield "match before the same thing", similar * same_thing
    yield "rival before the same thing", rival * same_thing


def joint_strengths(pairs: Pairs) -> Strengths:
    """The clues that need several facts about one place of a reference."""
    rival_before = _along(pairs["rival"], pairs["next"], 1)
    yield "rival before the next two words", _along(rival_before, pairs["soon after"], 2)
    # "red" stands before "couch" in a reference. The caption has "couch", but not after "red".
    for word, direction in (("next", 1), ("last", -1)):
        far = pairs[f"{word} covered"] - _nearby(pairs[word], 2, direction, 3)
        far *= pairs[f"{word} says"]
        far *= pairs["similar"]
        yield f"its {word} word is elsewhere in the caption", far


def summaries(strongest: Mapping[str, Singles], shares: Singles) -> dict[str, Singles]:
    """Clues of the shape (caption words, images), from each reference's strongest pair."""
    has_word = strongest["match"] > _SAME_WORD
    clues = {"share of references with the word": (has_word * shares).sum(axis=0)}
    for name, by_reference in strongest.items():
        clues[name] = clues[f"{name} best"] = by_reference.max(axis=0)
        clues[f"{name} mean"] = (by_reference * shares).sum(axis=0)
    return clues
