"""A batch with several pairs in each row, so that hardly any of it is padding.

A padded batch of random captions is half padding, and batches of one length learn less from each
pair. Packed batches are random and full, and they take only a few shapes.
"""

from __future__ import annotations

from bisect import bisect_right

import numpy as np
import torch

from blindcap.scoring.corpus import Ints
from blindcap.translator.training.batches import IGNORED
from blindcap.translator.training.token_pairs import Rows, TokenPairs

NO_PAIR = -1
# A wider row wastes less at its end, but attention grows with the square of its width.
_TARGET_WIDTH = 48
_SOURCE_STEP = 8


def assign_rows(lengths: Ints, width: int) -> Ints:
    """For each length its row. Each row takes the longest that fits and leaves no useless gap."""
    waiting = np.argsort(lengths, kind="stable").tolist()
    sizes = lengths[waiting].tolist()
    rows, row, space = np.zeros_like(lengths), 0, width
    while waiting:
        if sizes[0] > space:
            row, space = row + 1, width
        place = bisect_right(sizes, space) - 1
        if sizes[place] < space and sizes[0] <= space - sizes[len(sizes) // 4]:
            place = bisect_right(sizes, space - sizes[len(sizes) // 4]) - 1
        rows[waiting.pop(place)] = row
        space -= sizes.pop(place)
    return rows


def _rounded_up(number: int, step: int) -> int:
    return -(-number // step) * step


class _Places:
    """Where the tokens of one side go, when each pair has been given its row."""

    def __init__(self, side: Rows, row_of_pair: Ints, width: int) -> None:
        self._row = row_of_pair[side.owner]
        order = np.argsort(self._row, kind="stable")
        self._column = np.empty_like(order)
        self._column[order] = Rows.of(order, np.bincount(self._row)).offset
        self._shape = row_of_pair.max() + 1, width

    def filled(self, values: Ints, padding: int) -> torch.Tensor:
        rectangle = np.full(self._shape, padding)
        rectangle[self._row, self._column] = values
        return torch.from_numpy(rectangle)


class PackingCollator:
    def __init__(self, pad_token_id: int) -> None:
        self._pad = pad_token_id

    def __call__(self, pairs: TokenPairs) -> dict[str, torch.Tensor]:
        """Each token comes with its position in its own text, and the number of its pair."""
        sources, targets = pairs
        target_width = _rounded_up(int(targets.lengths.max()), _TARGET_WIDTH)
        row_of_pair = assign_rows(targets.lengths, target_width)
        source_width = _rounded_up(
            int(np.bincount(row_of_pair, sources.lengths).max()), _SOURCE_STEP
        )
        source_places = _Places(sources, row_of_pair, source_width)
        target_places = _Places(targets, row_of_pair, target_width)
        # mBART's decoder starts from the last token of its own target, which is the end token.
        previous = np.roll(targets.values, 1)
        previous[targets.starts] = targets.values[targets.starts + targets.lengths - 1]
        return {
            "input_ids": source_places.filled(sources.values, self._pad),
            "source_positions": source_places.filled(sources.offset, 0),
            "source_pairs": source_places.filled(sources.owner, NO_PAIR),
            "decoder_input_ids": target_places.filled(previous, self._pad),
            "target_positions": target_places.filled(targets.offset, 0),
            "target_pairs": target_places.filled(targets.owner, NO_PAIR),
            "labels": target_places.filled(targets.values, IGNORED),
        }
