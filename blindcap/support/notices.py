"""Warnings, which go to the logger and into the results, since standard error gets lost.

A notice is data: its kind, what it is about, and its values. It becomes a sentence when shown.

>>> wording = "{lines:empty line}, skipped."
>>> sentences([Notice(wording, "a", {"lines": 1}), Notice(wording, "b", {"lines": 1})])
['a and b: 1 empty line, skipped.']
>>> sentences([Notice(wording, "a", {"lines": 1}), Notice(wording, "b", {"lines": 7})])
['a: 1 empty line, skipped. Likewise b (7).']
"""

from __future__ import annotations

import logging
import os
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path
from string import Formatter
from typing import Any

from blindcap.support.errors import counted, listed

logger = logging.getLogger("blindcap")

GRAVE = 0  # The user should know before the long work begins.
USUAL = 1
MINOR = 2  # The scores are as the user meant them.


class _Wording(Formatter):
    """As `str.format`, and `{n:image}` gives "1 image" or "1,200 images"."""

    def __init__(self, item: str = "image") -> None:
        self._item = item  # What is captioned.

    def format_field(self, value: Any, format_spec: str) -> str:
        if len(format_spec) > 1 and format_spec[0].isalpha():
            return counted(value, self._item if format_spec == "image" else format_spec)
        return format(value, format_spec or ("," if isinstance(value, Integral) else ""))


@dataclass(frozen=True)
class Notice:
    wording: str  # A template for the values. Notices with one wording are of one kind.
    about: str = ""  # A file or a system.
    values: Mapping[str, Any] = field(default_factory=dict)
    gravity: int = USUAL

    def sentence(self, item: str = "image") -> str:
        return _Wording(item).format(self.wording, **self.values) if self.values else self.wording

    def __str__(self) -> str:
        return f"{self.about}: {self.sentence()}" if self.about else self.sentence()

    def without_folders(self) -> Notice:
        """For results that are passed on: a file has only its own name."""
        values = {name: _own_name(value) for name, value in self.values.items()}
        return replace(self, about=_own_name(self.about), values=values)

    def shown_values(self) -> dict[str, str]:
        """Each as the sentence has it, but a count without its noun."""
        fields = _Wording().parse(self.wording) if self.values else ()
        specs = {name: spec or "" for _, name, spec, _ in fields if name}
        return {
            name: _Wording().format_field(self.values[name], "" if spec[:1].isalpha() else spec)
            for name, spec in specs.items()
        }


def _own_name(value: Any) -> Any:
    if not isinstance(value, str | os.PathLike):
        return value
    # A source may be several files with commas or "and" between, each with a `:part`.
    parts = re.split("(, | and )", os.fspath(value))
    is_path = (os.path.exists(part) or os.path.exists(part.rpartition(":")[0]) for part in parts)
    return "".join(Path(p).name or p if yes else p for p, yes in zip(parts, is_path, strict=True))


@dataclass(frozen=True)
class Summary:
    """The notices of one kind: the first as a sentence, and the values of those that differ.

    >>> others = {"b": {"words": "120"}, "long_name": {"words": "95"}}
    >>> Summary("a: It has 80 words.", others).table_as_text
    ['  Likewise   words', '  b            120', '  long_name     95']
    """

    sentence: str
    others: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # By subject.
    has_one_value: bool = False  # The sentence has, and so the value needs no name.

    def __str__(self) -> str:
        def values(row: Mapping[str, str]) -> str:
            return "; ".join(f"{k}: " * (not self.has_one_value) + v for k, v in row.items())

        others = [f"{about} ({values(row)})" for about, row in self.others.items()]
        return f"{self.sentence} Likewise {listed(others)}." if others else self.sentence

    @property
    def table(self) -> list[list[str]]:
        """A header and rows, or nothing if a sentence does as well."""
        if len(self.others) < 2:
            return []
        header = ["Likewise", *next(iter(self.others.values()))]
        return [header, *([about, *row.values()] for about, row in self.others.items())]

    @property
    def table_as_text(self) -> list[str]:
        widths = [max(map(len, column)) for column in zip(*self.table, strict=True)]
        return [
            "  ".join(["", about.ljust(widths[0]), *map(str.rjust, values, widths[1:])])
            for about, *values in self.table
        ]


def _of_one_kind(notices: Sequence[Notice], item: str) -> list[Summary]:
    shown = {notice.about: notice.shown_values() for notice in notices}
    if not all(shown) or len(shown) < len(notices):
        return [Summary(f"{n.about}: " * bool(n.about) + n.sentence(item)) for n in notices]
    first = shown[notices[0].about]
    varying = [name for name in first if len({values[name] for values in shown.values()}) > 1]
    others = {
        about: {name.replace("_", " "): values[name] for name in varying}
        for about, values in shown.items()
        if values != first
    }
    alike = listed([about for about in shown if about not in others])
    return [Summary(f"{alike}: {notices[0].sentence(item)}", others, len(first) == 1)]


def summaries(notices: Sequence[Notice], item: str = "image") -> list[Summary]:
    """Each kind once, and the gravest first."""
    kinds: dict[str, list[Notice]] = {}
    for notice in sorted(notices, key=lambda notice: notice.gravity):
        kinds.setdefault(notice.wording, []).append(notice)
    return [summary for alike in kinds.values() for summary in _of_one_kind(alike, item)]


def sentences(notices: Sequence[Notice], item: str = "image") -> list[str]:
    return [str(summary) for summary in summaries(notices, item)]


class Notices:
    """Those of one run. They wait, so that each kind is said once."""

    def __init__(self) -> None:
        self.given: list[Notice] = []
        self._said: list[Notice] = []
        self._lock = threading.Lock()

    def add(self, notice: Notice) -> None:
        with self._lock:
            if notice not in self.given:
                self.given.append(notice)

    def say(self, down_to: int = MINOR) -> None:
        due = [n for n in self.given if n.gravity <= down_to and n not in self._said]
        self._said += due
        for summary in summaries(due):
            logger.warning("%s", summary, extra={"summary": summary})


_held: ContextVar[Notices | None] = ContextVar("held", default=None)
_kinds_given: ContextVar[set[str] | None] = ContextVar("kinds", default=None)
_subject: ContextVar[str] = ContextVar("subject", default="")


def warn(wording: str, gravity: int = USUAL, *, about: str = "", **values: Any) -> None:
    """`wording` is a constant, so that notices of one kind can be told by it."""
    kinds = _kinds_given.get()
    if kinds is not None:
        if wording in kinds:
            return
        kinds.add(wording)
    notice = Notice(wording, about or _subject.get(), values, gravity)
    if held := _held.get():
        held.add(notice)
    else:
        logger.warning("%s", notice)


def given_so_far() -> list[Notice]:
    """This run's, as results hold them."""
    held = _held.get()
    return [notice.without_folders() for notice in held.given] if held else []


@contextmanager
def _setting(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def holding_warnings() -> Iterator[Notices]:
    """What has not been said by the end of the block is said then, even after an error."""
    held = Notices()
    try:
        with _setting(_held, held):
            yield held
    finally:
        held.say()


@contextmanager
def each_kind_once(given: set[str]) -> Iterator[None]:
    """For a call that is made at every step of training. `given` lasts from call to call."""
    with _setting(_kinds_given, given):
        yield


@contextmanager
def warnings_about(subject: str) -> Iterator[None]:
    """Name the subject of warnings from code that does not know it."""
    with _setting(_subject, subject):
        yield
