"""How much to decode at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import torch

from blindcap.support.errors import BlindcapError

Result = TypeVar("Result")

# A row is one beam of one input.
_CPU_ROWS = 768
_CPU_LOGITS = 8_000_000
_MOST_GPU_ROWS = 8192


def gpu_rows(memory: int, vocabulary: int, layers: int, width: int, tokens: int) -> int:
    """The rows that fit in a quarter of a GPU's bytes. Each has three copies of its logits, and
    keys and values for every layer and token, which reordering the beams copies."""
    floats = 3 * vocabulary + 4 * layers * width * tokens
    return max(1, min(_MOST_GPU_ROWS, memory // 4 // (4 * floats)))


def rows_for(model: Any, vocabulary: int, tokens: int) -> int:
    if model.device.type != "cuda":
        return min(_CPU_ROWS, _CPU_LOGITS // vocabulary)
    # All of its memory and not what is free, so that every process makes the same batches.
    memory = torch.cuda.get_device_properties(model.device).total_memory
    layers = getattr(model.config, "num_hidden_layers", 1)
    return gpu_rows(memory, vocabulary, layers, model.config.hidden_size, tokens)


def halving_when_full(
    decode: Callable[[list[str]], list[Result]], batches: Iterable[list[str]]
) -> Iterator[list[Result]]:
    """Decode each batch. When memory runs out, go on with half as many at a time."""
    limit: int | None = None
    for waiting in batches:
        while waiting:
            part = waiting[:limit]
            try:
                yield decode(part)
                waiting = waiting[len(part) :]
            except RuntimeError as error:
                # CUDA has an exception of its own for this, but MPS has only the words.
                is_full = isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)
                if not is_full:
                    raise
                if len(part) == 1:
                    raise BlindcapError(
                        "The device has too little free memory to decode one caption. "
                        "Lower --num-beams, or use --device cpu."
                    ) from None
                limit = len(part) // 2
