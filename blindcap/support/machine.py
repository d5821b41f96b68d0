"""What this machine offers."""

from __future__ import annotations

import math
import os
from functools import cache
from pathlib import Path


def usable_cores() -> int:
    """The cores that this process may run on, within its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores or 1, math.ceil(int(quota) / int(period)))
    except (OSError, ValueError):
        return cores or 1


@cache
def keep_freed_memory() -> None:
    """Have glibc reuse large blocks, and not hand each back to the system.

    Every training or decoding step frees tensors of tens of megabytes. Faulting their pages in
    again can cost as much as the arithmetic.
    """
    import ctypes
    import platform

    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 1 << 28)
        libc.mallopt(trim_threshold, 1 << 29)
