"""Warnings, which go to the logger and into the results, since standard error gets lost."""

from __future__ import annotations

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from blindcap.support.merging import merged

logger = logging.getLogger("blindcap")

GRAVE = 0  # The scores probably mislead.
USUAL = 1
MINOR = 2  # The scores are as the user meant them.

_collected: ContextVar[list[str] | None] = ContextVar("warnings", default=None)
_kinds_given: ContextVar[set[str] | None] = ContextVar("kinds", default=None)
_held: ContextVar[HeldWarnings | None] = ContextVar("held", default=None)
_subject: ContextVar[str] = ContextVar("subject", default="")
_ONE_AT_A_TIME = threading.Lock()
# What differs between two warnings of one kind: counts with their plurals, and examples.
_PARTICULARS = re.compile(r"\d[\d,.]*|s\b|such as .*")


def warn(message: str, gravity: int = USUAL) -> None:
    """While warnings are being collected, each is given only once."""
    message = _subject.get() + message
    with _ONE_AT_A_TIME:
        is_new = _is_new(message)
    held = _held.get()
    if is_new and held is not None:
        held.add(message, gravity)
    elif is_new:
        logger.warning("%s", message)


class HeldWarnings:
    """Those of one audit. They wait, so that each kind is said once, and the gravest first."""

    def __init__(self) -> None:
        # By each name that a message may have for a system, such as its file's, the system's own.
        self.subjects: dict[str, str] = {}
        self.merged: list[str] = []
        self._gravities: dict[str, int] = {}
        self._said: set[str] = set()

    def add(self, message: str, gravity: int) -> None:
        with _ONE_AT_A_TIME:
            self._gravities[message] = gravity
            self.merged[:] = merged(self._by_gravity(), self.subjects)

    def _by_gravity(self) -> list[str]:
        return sorted(self._gravities, key=self._gravities.__getitem__)

    def say(self, down_to: int = MINOR) -> None:
        messages = [
            message
            for message in self._by_gravity()
            if message not in self._said and self._gravities[message] <= down_to
        ]
        self._said.update(messages)
        self.merged[:] = merged(self._by_gravity(), self.subjects)
        for message in merged(messages, self.subjects):
            logger.warning("%s", message)


@contextmanager
def holding_warnings() -> Iterator[HeldWarnings]:
    """What has not been said by the end of the block is said then, even after an error."""
    held = HeldWarnings()
    token = _held.set(held)
    try:
        with collecting_warnings():
            yield held
    finally:
        _held.reset(token)
        held.say()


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
