"""Warnings, which go to the logger and into the results, since standard error gets lost."""

from __future__ import annotations

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

logger = logging.getLogger("blindcap")

_collected: ContextVar[list[str] | None] = ContextVar("warnings", default=None)
_kinds_given: ContextVar[set[str] | None] = ContextVar("kinds", default=None)
_subject: ContextVar[str] = ContextVar("subject", default="")
_ONE_AT_A_TIME = threading.Lock()
# What differs between two warnings of one kind: counts with their plurals, and examples.
_PARTICULARS = re.compile(r"\d[\d,.]*|s\b|such as .*")


def warn(message: str) -> None:
    """While warnings are being collected, each is given only once."""
    message = _subject.get() + message
    with _ONE_AT_A_TIME:
        is_new = _is_new(message)
    if is_new:
        logger.warning("%s", message)


def _is_new(message: str) -> bool:
    """Also notes that it has now been given."""
    kinds = _kinds_given.get()
    if kinds is not None:
        kind = _PARTICULARS.sub("", message)
        if kind in kinds:
            return False
        kinds.add(kind)
    collected = _collected.get()
    if collected is not None:
        if message in collected:
            return False
        collected.append(message)
    return True


@contextmanager
def each_kind_once(given: set[str]) -> Iterator[None]:
    """For a call that is made at every step of training. `given` lasts from call to call."""
    token = _kinds_given.set(given)
    try:
        yield
    finally:
        _kinds_given.reset(token)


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
