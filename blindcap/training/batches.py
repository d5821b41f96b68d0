"""Training batches: captions of equal length, with their nouns shuffled anew in each epoch.

Everything here is a function of the seed, the epoch and the pair, with no state. That is what lets
a resumed run, or one of several processes, see exactly the batches that it should.
"""

from __future__ import annotations

import logging
import random
from array import array
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch

from blindcap.support.errors import counted
from blindcap.training.data import Split
from blindcap.training.options import ModelArguments
from blindcap.translation.noun_order import shuffled

logger = logging.getLogger(__name__)

IGNORED = -100
_CHUNK = 10_000
_KEYWORD = {"source": "text", "target": "text_target"}


class PairDataset(torch.utils.data.Dataset[tuple[list[int], list[int]]]):
    """Item `epoch * len(self) + index` is that pair's source and target tokens in that epoch."""

    def __init__(self, split: Split, tokenizer: Any, options: ModelArguments, seed: int) -> None:
        self.split, self._tokenizer, self._seed = split, tokenizer, seed
        self._source_limit = options.max_source_length
        sources = [" ".join(nouns) for nouns in split.nouns]
        sources_ids = _encode(tokenizer, sources, options.max_source_length, "source")
        self.source_lengths = np.array([len(ids) for ids in sources_ids])
        self._targets = list(
            _encode(tokenizer, split.captions, options.max_target_length, "target")
        )
        self.target_lengths = np.array([len(ids) for ids in self._targets])

    def __len__(self) -> int:
        return len(self.split)

    def source(self, item: int) -> str:
        nouns = self.split.nouns[item % len(self)]
        return " ".join(shuffled(nouns, random.Random(self._seed << 48 | item)))

    def __getitems__(self, items: list[int]) -> list[tuple[list[int], list[int]]]:
        sources = list(map(self.source, items))
        ids = self._tokenizer(sources, truncation=True, max_length=self._source_limit).input_ids
        return [
            (row, self._targets[i % len(self)].tolist()) for row, i in zip(ids, items, strict=True)
        ]

    def __getitem__(self, item: int) -> tuple[list[int], list[int]]:
        return self.__getitems__([item])[0]


def _encode(tokenizer: Any, texts: Sequence[str], limit: int, side: str) -> Iterator[array[int]]:
    too_long = 0
    for start in range(0, len(texts), _CHUNK):
        chunk = texts[start : start + _CHUNK]
        for ids in tokenizer(**{_KEYWORD[side]: chunk}, verbose=False).input_ids:
            too_long += len(ids) > limit
            yield array("i", ids if len(ids) <= limit else ids[: limit - 1] + ids[-1:])
    if too_long:
        logger.warning(
            "%s cut to %d tokens. Raise --max_%s_length to keep all of them.",
            *(counted(too_long, side), limit, side),
        )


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

    def __call__(self, pairs: Sequence[tuple[list[int], list[int]]]) -> dict[str, torch.Tensor]:
        sources, targets = map(_padded, zip(*pairs, strict=True))
        return {
            "input_ids": sources.masked_fill(sources == IGNORED, self._pad),
            "attention_mask": (sources != IGNORED).long(),
            "labels": targets,
        }


def _padded(rows: Sequence[list[int]]) -> torch.Tensor:
    width = max(map(len, rows))
    return torch.from_numpy(np.array([row + [IGNORED] * (width - len(row)) for row in rows]))


def split_by_length(batch: dict[str, torch.Tensor]) -> list[dict[str, torch.Tensor]]:
    """The shorter half, the next three eighths and the longest eighth, each trimmed of padding."""
    lengths = (batch["labels"] != IGNORED).sum(dim=1)
    order, parts = lengths.argsort(stable=True), []
    for rows in filter(len, order.tensor_split([len(order) // 2, len(order) * 7 // 8])):
        width = int(batch["attention_mask"][rows].sum(dim=1).max())
        part = {name: batch[name][rows, :width] for name in ("input_ids", "attention_mask")}
        parts.append(part | {"labels": batch["labels"][rows, : int(lengths[rows].max())]})
    return parts
