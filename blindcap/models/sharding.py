"""Several processes of `accelerate launch` or `torchrun`, each with a share of the work.

Work is shared only inside `together`. Anywhere else, as in a reward function, each process has
items of its own, and the others would never come to join it.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from functools import cache
from typing import Any, TypeVar

from blindcap.support.errors import BlindcapError, require

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_LONGEST_WAIT = timedelta(days=7)  # One process may find its whole share in the cache.
_group: ContextVar[Any] = ContextVar("group", default=None)


class _ShareIsDone(BaseException):
    pass


@cache
def _joined() -> Any:
    """Answers are plain data, so they travel between the CPUs whatever the device is."""
    require("Running in several processes", "torch")
    import torch

    if torch.distributed.is_initialized():
        return torch.distributed.new_group(backend="gloo", timeout=_LONGEST_WAIT)
    if torch.accelerator.is_available():
        place = int(os.environ.get("LOCAL_RANK", "0"))
        torch.accelerator.set_device_index(place % torch.accelerator.device_count())
    torch.distributed.init_process_group("gloo", timeout=_LONGEST_WAIT)
    return torch.distributed.group.WORLD


@contextmanager
def together() -> Iterator[None]:
    """All processes must enter, and make the same calls of `shared_out` in the same order."""
    is_launched = int(os.environ.get("WORLD_SIZE", "1")) > 1 and "MASTER_ADDR" in os.environ
    token = _group.set(_joined() if is_launched else None)
    try:
        yield
    except _ShareIsDone:
        pass
    finally:
        _group.reset(token)


def go_on_alone() -> None:
    """The first process goes on, to analyse and to write. The others leave `together` here."""
    if (group := _group.get()) is not None:
        group.barrier().wait()  # No other process may still be checking the output's place.
        if group.rank() > 0:
            raise _ShareIsDone
    _group.set(None)


def shared_out(
    items: Sequence[Item], work: Callable[[Sequence[Item]], Sequence[Answer]]
) -> list[Answer]:
    """An answer for each item, in every process. `work` gets this process's share, which may be
    empty. It should look into the cache itself, since each machine has its own."""
    group = _group.get()
    if group is None:
        return list(work(items))
    import torch

    own: Sequence[Answer] | BlindcapError
    try:
        own = list(work(items[group.rank() :: group.size()]))
    except BlindcapError as error:
        own = error
    shares: list[Any] = [None] * group.size()
    torch.distributed.all_gather_object(shares, own, group)
    answers: list[Any] = [None] * len(items)
    for rank, share in enumerate(shares):
        if isinstance(share, BlindcapError):
            raise share
        answers[rank :: group.size()] = share
    return answers


def progress_bar(name: str, pictures: int) -> Any:
    """With the time left. The first process shows its own share, and the others nothing."""
    from tqdm import tqdm

    is_silent = os.environ.get("RANK", "0") != "0"
    label = "".join(filter(str.isprintable, name))
    return tqdm(
        desc=label, total=pictures, unit=" pictures", delay=2, leave=False, disable=is_silent
    )
