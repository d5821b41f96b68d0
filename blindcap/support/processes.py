"""The one way to run work in child processes.

loky starts each as a fresh interpreter. So the caller's script needs no `__main__` guard, and a
child inherits no threads and no CUDA state.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager

from blindcap.support.errors import BlindcapError

# With these, a trainer would wait for the other processes of the caller's own training run.
_OF_LAUNCHERS = ("RANK", "LOCAL_", "WORLD_SIZE", "ACCELERATE_", "PMI_", "OMPI_", "MV2_")


@contextmanager
def process_pool(
    task: str, workers: int = 1, environment: Mapping[str, str] | None = None
) -> Iterator[Executor]:
    """`task` names the work in an error. After an error or Ctrl-C the children are killed."""
    from loky import ProcessPoolExecutor

    # loky would take a model of 300 MB for a leak, and start the child anew.
    variables = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15", **(environment or {})}
    with _ready_for_children():
        pool = ProcessPoolExecutor(
            workers, initializer=_set_up_child, initargs=(os.getpid(),), env=variables
        )
        pool.submit(int)  # The first call starts them all.
    try:
        yield pool
    except BrokenExecutor:
        raise BlindcapError(
            f"{task} was killed. If the machine ran out of memory, free some and run again."
        ) from None
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise
    finally:
        pool.shutdown()


@contextmanager
def _ready_for_children() -> Iterator[None]:
    """A data loader's worker is a daemon, and may have none lest they outlive it. Ours do not.
    And without a safe path, they would import a user's random.py from the working folder."""
    process = multiprocessing.current_process()
    was_daemon, process.daemon = process.daemon, False
    was_set = "PYTHONSAFEPATH" in os.environ
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    try:
        yield
    finally:
        process.daemon = was_daemon
        if not was_set:
            os.environ.pop("PYTHONSAFEPATH", None)


def _set_up_child(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    os.dup2(2, 1)  # Standard output is for the results.
    for name in [name for name in os.environ if name.startswith(_OF_LAUNCHERS)]:
        del os.environ[name]
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """An orphan gets another parent."""
    while os.name == "nt" or os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
