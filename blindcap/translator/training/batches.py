"""Which pairs make a batch, and the batch as a padded rectangle, which any model takes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from blindcap.translator.training.token_pairs import PairDataset, Rows, TokenPairs

IGNORED = -100


class EpochBatches:
    """A `PairDataset`'s batch sampler. `strategy` is Transformers' `train_sampling_strategy`."""

    def __init__(
        self,
        dataset: PairDataset,
        batch_size: int,
        drop_last: bool,
        strategy: str,
        seed: int,
        current_epoch: Callable[[], int],
        processes: int = 1,
    ) -> None:
        self.batch_size, self.drop_last = batch_size, drop_last
        self._dataset, self._strategy, self._seed = dataset, strategy, seed
        self._current_epoch, self._processes = current_epoch, processes

    def __len__(self) -> int:
        full, rest = divmod(len(self._dataset), self.batch_size)
        return full + bool(rest and not self.drop_last)

    def __iter__(self) -> Iterator[list[int]]:
        epoch, size = self._current_epoch(), len(self._dataset)
        generator = np.random.default_rng([self._seed, epoch])
        order = np.arange(size) if self._strategy == "sequential" else generator.permutation(size)
        # `accelerate` deals batches out in turn, so several processes together take the very step
        # that one would. The short batch comes last, where it expects it, and takes random pairs.
        step = self.batch_size * self._processes
        full, rest = np.split(order, [size - size % step])
        if self._strategy not in ("random", "sequential"):
            lengths = self._dataset.source_lengths[full], self._dataset.target_lengths[full]
            full = generator.permutation(full[np.lexsort(lengths)].reshape(-1, step)).flatten()
        items = (np.concatenate([full, rest]) + epoch * size).tolist()
        for start in range(0, len(self) * self.batch_size, self.batch_size):
            yield items[start : start + self.batch_size]


class PairCollator:
    def __init__(self, tokenizer: Any) -> None:
        self._pad = tokenizer.pad_token_id

    def __call__(self, pairs: TokenPairs) -> dict[str, torch.Tensor]:
        sources, targets = map(_padded, pairs)
        return {
            "input_ids": sources.masked_fill(sources == IGNORED, self._pad),
            "attention_mask": (sources != IGNORED).long(),
            "labels": targets,
        }


def _padded(rows: Rows) -> torch.Tensor:
    rectangle = np.full((len(rows.lengths), rows.lengths.max()), IGNORED)
    rectangle[rows.owner, rows.offset] = rows.values
    return torch.from_numpy(rectangle)


def split_by_length(batch: dict[str, torch.Tensor]) -> list[dict[str, torch.Tensor]]:
    """The shorter half, the next three eighths and the longest eighth, each trimmed of padding."""
    lengths = (batch["labels"] != IGNORED).sum(dim=1)
    order, parts = lengths.argsort(stable=True), []
    for rows in filter(len, order.tensor_split([len(order) // 2, len(order) * 7 // 8])):
        width = int(batch["attention_mask"][rows].sum(dim=1).max())
        part = {name: batch[name][rows, :width] for name in ("input_ids", "attention_mask")}
        parts.append(part | {"labels": batch["labels"][rows, : int(lengths[rows].max())]})
    return parts
