"""Batches that shrink until they fit the memory."""

from __future__ import annotations

import gc
import logging
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import torch

from blindcap.support.errors import BlindcapError

logger = logging.getLogger(__name__)

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def is_out_of_memory(error: BaseException) -> bool:
    """The CPU's allocator and Apple's raise a plain RuntimeError."""
    is_said = "out of memory" in str(error) or "can't allocate memory" in str(error)
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or is_said


class Batches:
    """A size that has run out of memory is not tried again."""

    def __init__(self, size: int) -> None:
        self.size = size

    def answers(
        self, items: Sequence[Item], work: Callable[[Sequence[Item]], Sequence[Answer]]
    ) -> Iterator[Sequence[Answer]]:
        """Those of one batch after the other."""
        done = 0
        while done < len(items):
            batch = items[done : done + self.size]
            try:
                found = work(batch)
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                found = None  # Until this block ends, the error holds the batch's tensors.
            if found is None:
                self._halve(len(batch))
            else:
                done += len(batch)
                yield found

    def _halve(self, size: int) -> None:
        if size == 1:
            raise BlindcapError(
                "The model runs out of memory on a single picture. Use a larger device, or have "
                "the processor make smaller pictures or fewer tiles."
            )
        self.size = size // 2
        logger.info("Out of memory. Going on with batches of %d.", self.size)
        free_memory()


def free_memory() -> None:
    gc.collect()
    if torch.cuda.is_available():
        torch.cuda.empty_cache()
