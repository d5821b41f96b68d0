"""Long work in a thread of its own, while the caller does something else."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager

from blindcap.support import progress
from blindcap.support.machine import thread_pool

_SECONDS_BETWEEN_UPDATES = 0.2


@contextmanager
def in_background(work: Iterable[float]) -> Iterator[Callable[[], None]]:
    """`work` yields the share of it that is done. This gives the function that waits for its end.

    Leaving the block early, as with Ctrl-C, stops the work at its next yield.
    """
    shares, is_stopped = [0.0], threading.Event()

    def run() -> None:
        for share in work:
            shares.append(share)
            if is_stopped.is_set():
                return

    def finish() -> None:
        while wait([future], _SECONDS_BETWEEN_UPDATES).not_done:
            progress.advance(shares[-1])
        future.result()

    with thread_pool(1) as start:
        future = start(run)
        try:
            yield finish
        finally:
            is_stopped.set()
