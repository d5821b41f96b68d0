"""Warnings, which go to the logger and into the results, since standard error gets lost."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

logger = logging.getLogger("blindcap")

_collected: ContextVar[list[str] | None] = ContextVar("warnings", default=None)
_subject: ContextVar[str] = ContextVar("subject", default="")


def warn(message: str) -> None:
    """While warnings are being collected, each is given only once."""
    collected, message = _collected.get(), _subject.get() + message
    if collected is not None:
        if message in collected:
            return
        collected.append(message)
    logger.warning("%s", message)


@contextmanager
def warnings_about(subject: str) -> Iterator[None]:
    """Name the subject before warnings from code that does not know it."""
    token = _subject.set(f"{subject}: ")
    try:
        yield
    finally:
        _subject.reset(token)


@contextmanager
def collecting_warnings() -> Iterator[list[str]]:
    collected: list[str] = []
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)
