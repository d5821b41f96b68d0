"""The parser's network on NumPy: a two-layer BiLSTM, with scores for words and for pairs of them.

analysis/weights/spice/ trains it.
"""

from __future__ import annotations

import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from blindcap.scoring.corpus import Flags, Ints
from blindcap.text.tagging.convolution import Singles, project

LAYERS = 2
ENDING_ROWS = 1024
FARTHEST = 12  # Words farther apart than this share one learned distance.
# In place of a word of the caption, a relation's verb may be one of these.
UNSPOKEN_VERBS = ("", "have")


class Verdicts(NamedTuple):
    """For a batch of captions. The indices are rows of (caption, word, word)."""

    is_object: Flags
    is_inflected: Flags  # The original would give this word's base form.
    attributes: Ints
    relations: Ints
    verbs: Ints  # For each relation a word, or past the words one of `UNSPOKEN_VERBS`.
    prepositions: Ints


def ending_rows(word: str) -> list[int]:
    endings = (f"{size} {word[-size:]}" for size in (1, 2, 3))
    return [zlib.crc32(ending.encode(errors="replace")) % ENDING_ROWS for ending in endings]


def distances(length: int) -> Ints:
    """For each two words, the row of their distance."""
    steps = np.arange(length)
    return np.clip(steps - steps[:, None], -FARTHEST, FARTHEST) + FARTHEST


def _lstm(inputs: Singles, recurrent: Singles, outputs: Singles) -> None:
    """`inputs` are (words, captions, gates), with the gates in torch's order.

    A sigmoid is a tanh of half its argument, and the halving is in the stored weights.
    """
    _, size, width = outputs.shape
    cell: Any = np.zeros((size, width), dtype=np.float32)
    gates = np.empty((4, size, width), dtype=np.float32)
    enter, keep, new, leave = gates  # Each lies in one piece, where NumPy is quickest.
    for step, given in enumerate(inputs):
        summed = given + outputs[step - 1] @ recurrent if step else given
        np.tanh(summed.reshape(size, 4, width).swapaxes(0, 1), out=gates)
        cell = ((1 + keep) * cell + (1 + enter) * new) / 2
        np.multiply((1 + leave) / 2, np.tanh(cell), out=outputs[step])


def verdicts(inputs: Singles, arrays: Mapping[str, Singles]) -> Verdicts:
    """`inputs` are the first layer's gates before recurrence: (words, captions, 2 x gates)."""

    def layer(states: Singles, name: str) -> Singles:
        result = project(states, arrays[name])
        result += arrays[f"{name}_bias"]
        return result

    length, size, _ = inputs.shape
    for number in range(LAYERS):
        forward, backward = np.split(inputs, 2, axis=2)
        width = forward.shape[2] // 4
        states = np.empty((length, size, 2 * width), dtype=np.float32)
        _lstm(forward, arrays[f"forward.{number}"], states[..., :width])
        _lstm(backward[::-1], arrays[f"backward.{number}"], states[::-1, :, width:])
        if number + 1 < LAYERS:
            inputs = layer(states, f"input.{number + 1}")
    states = np.ascontiguousarray(states.swapaxes(0, 1))
    of_words = layer(states, "of_words")
    owner, attribute, subject, target, verb = np.split(np.maximum(layer(states, "roles"), 0), 5, 2)
    apart = arrays["distances"][distances(length)]

    def pairs(first: Singles, second: Singles, name: str, column: int) -> Ints:
        scores = layer(first, name) @ second.swapaxes(1, 2) + apart[..., column]
        return np.argwhere(scores > arrays["thresholds"][column + 1])

    attributes, relations = (
        pairs(owner, attribute, "attribute", 0),
        pairs(subject, target, "relation", 1),
    )
    caption, first, second = relations.T
    both = np.concatenate([states[caption, first], states[caption, second]], axis=1)
    link = np.maximum(both @ arrays["link"] + arrays["link_bias"], 0)
    answers = link @ arrays["answers"] + arrays["answers_bias"]
    query, unspoken, prepositions = np.split(answers, np.cumsum([verb.shape[2], 2]), axis=1)
    spoken = np.einsum("rd,rwd->rw", query, verb[caption])
    spoken += apart[first, :, 2] + apart[second, :, 3]
    return Verdicts(
        of_words[..., 0] > arrays["thresholds"][0],
        of_words[..., 1] > 0,
        attributes,
        relations,
        np.hstack([spoken, unspoken]).argmax(axis=1),
        prepositions.argmax(axis=1),
    )
