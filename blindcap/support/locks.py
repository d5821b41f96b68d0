"""Keeping other processes out, on any file system."""

from __future__ import annotations

import errno
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from filelock import BaseFileLock

# What Lustre, NFS and some FUSE mounts answer when they have no `flock`.
_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP)


@contextmanager
def holding(lock_file: Path, seconds: float = 0) -> Iterator[None]:
    """Raises `filelock.Timeout`, a TimeoutError, if another process holds it for so many seconds.

    A killed process holds nobody up, unless the file system has no `flock` and the process ran on
    another machine. Then the error's `lock_file` has to be deleted by hand.
    """
    lock = _acquire(lock_file, seconds)
    try:
        yield
    finally:
        # After the release, the file could be the next holder's already.
        with suppress(OSError):
            lock_file.unlink()
        lock.release()


def _acquire(lock_file: Path, seconds: float) -> BaseFileLock:
    from filelock import FileLock, SoftFileLock

    lock: BaseFileLock = FileLock(lock_file, timeout=seconds)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "flock not supported")
            lock.acquire()
        return lock
    except NotImplementedError:  # This is how older releases of filelock report ENOSYS.
        pass
    except OSError as error:
        if error.errno not in _NO_FLOCK:
            raise
    marker = SoftFileLock(lock_file.with_suffix(".held"), timeout=seconds)
    marker.acquire()
    return marker
