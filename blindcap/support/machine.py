"""What this machine offers."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 4
WORDS_FOR_THREADS = 5000  # With fewer, starting them costs more than they save.
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MOST_ARENAS = -1, -3, -8  # From glibc's malloc.h.


def usable_cores() -> int:
    """The cores that this process may run on, within its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores or 1, math.ceil(int(quota) / int(period)))
    except (OSError, ValueError):
        return cores or 1


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], words: float = math.inf
) -> list[Result]:
    """For work that spends its time inside NumPy, which lets other threads run meanwhile.

    `words` is how many the items hold in all, if that may be few.
    """
    if words < WORDS_FOR_THREADS:
        return list(map(work, items))
    with thread_pool() as start:
        return [future.result() for future in [start(work, item) for item in items]]


@contextmanager
def thread_pool(threads: int | None = None) -> Iterator[Callable[..., Future[Any]]]:
    """This gives the function that starts a call. By default there is a thread for each core.

    Each call gets the caller's context, in which its warnings are collected. Calls that have not
    begun when the block is left, as after Ctrl-C, are dropped.
    """
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads or min(usable_cores(), _MOST_THREADS))
    try:
        yield lambda work, *arguments: pool.submit(copy_context().run, work, *arguments)
    finally:
        pool.shutdown(cancel_futures=True)


def as_calls_end(
    work: Callable[[Item], Result], items: Sequence[Item], at_once: int
) -> Iterator[Result]:
    """For calls that wait on a server. An error waits for those under way, but Ctrl-C does not,
    which the threads of `concurrent.futures` would."""
    if at_once == 1 or len(items) <= 1:
        yield from map(work, items)
        return
    from multiprocessing.pool import ThreadPool

    context = copy_context()
    with ThreadPool(at_once) as pool:
        try:
            yield from pool.imap_unordered(lambda item: context.copy().run(work, item), items)
        except Exception:
            pool.terminate()
            pool.join()
            raise


@cache
def keep_freed_memory() -> None:
    """Have glibc reuse large blocks, and not hand each back to the system.

    Every training or decoding step frees tensors of tens of megabytes. Faulting their pages in
    again can cost as much as the arithmetic. This is for commands, since it changes the whole
    process.
    """
    _call_glibc("mallopt", _MMAP_THRESHOLD, 1 << 28)
    _call_glibc("mallopt", _TRIM_THRESHOLD, 1 << 29)


def share_memory_among_threads() -> None:
    """glibc gives each thread a heap of its own, and each heap stays as large as it ever was."""
    _call_glibc("mallopt", _MOST_ARENAS, 1)


def return_freed_memory() -> None:
    """Have glibc hand back what this process has freed, so that another one can use it."""
    _call_glibc("malloc_trim", 0)


def _call_glibc(function: str, *arguments: int) -> None:
    import ctypes

    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), function):
        getattr(libc, function)(*arguments)
