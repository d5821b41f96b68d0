"""One progress bar for a whole command, with the name of its current step."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_SECONDS_BEFORE_BAR = 2
_SECONDS_BETWEEN_ADVANCES = 0.5
_FORMAT = "{percentage:3.0f}%|{bar:24}| {desc}"


class _Progress:
    def __init__(self, total: float) -> None:
        self.total, self.done, self.name, self.weight = total, 0.0, "", 0.0
        self.started = self.shown = time.monotonic()
        self.bar: Any = None

    def show(self, share_of_step: float) -> None:
        self.shown = time.monotonic()
        if self.bar is None and self.shown - self.started > _SECONDS_BEFORE_BAR:
            from tqdm import tqdm

            self.bar = tqdm(total=1, bar_format=_FORMAT, leave=False)
        if self.bar is not None:
            self.bar.n = min(1.0, (self.done + self.weight * share_of_step) / self.total)
            elapsed = self.bar.format_interval(self.shown - self.started)
            name = "".join(filter(str.isprintable, self.name))
            self.bar.set_description_str(f"{elapsed} {name}")


_current: ContextVar[_Progress | None] = ContextVar("progress", default=None)


@contextmanager
def whole_run(total: float) -> Iterator[None]:
    """`total` is the sum of the steps' weights. A short run shows no bar, and a long one's bar goes
    when it ends."""
    progress = _Progress(total)
    token = _current.set(progress)
    try:
        yield
    finally:
        _current.reset(token)
        if progress.bar is not None:
            progress.bar.close()


def step(name: str, weight: float = 0) -> None:
    if progress := _current.get():
        progress.done += progress.weight
        progress.name, progress.weight = name, weight
        progress.show(0)


def add_step(name: str, weight: float) -> None:
    """A step that was not foreseen when the run began."""
    if progress := _current.get():
        progress.total += weight
    step(name, weight)


def advance(share_of_step: float) -> None:
    progress = _current.get()
    if progress and time.monotonic() - progress.shown > _SECONDS_BETWEEN_ADVANCES:
        progress.show(share_of_step)


def print_above_bar(line: str) -> None:
    if (progress := _current.get()) and progress.bar is not None:
        progress.bar.write(line, file=sys.stderr)
    else:
        print(line, file=sys.stderr)
