"""Several warnings of one kind, each about another system, as one.

>>> merged(["a: 1 empty line.", "b: 7 empty lines."], {"a": "a", "b": "b"})
['a and b: 1 to 7 empty lines.']
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from blindcap.support.errors import listed

_SUBJECT = "\0"
_BEFORE_SUBJECT = "(?:^|(?<= of )|(?<= for ))"
_AFTER_SUBJECT = r"(?=[:,] | \(| [a-z]+s\b)"  # A colon, a remark, or a verb such as "has".
# What may differ within a kind: a quotation, an example, or a number that is no part of a name.
_PARTICULAR = re.compile(
    r"""((?<!\w)'.*?(?:'(?!\w)|\.\.\.)|(?<!\w)".*?(?:"|\.\.\.)|(?<=such as )[^\s()]*[^\s().,]"""
    r"|(?<![\w.-])\d+(?:[,.]\d+)*(?![\w-]))"
)
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_MOST_EXAMPLES = 3


def _without_subject(message: str, subjects: Mapping[str, str]) -> tuple[str, str | None]:
    """A message is about one system if it starts with its name, or has it after "of" or "for"."""
    for spelling in sorted(subjects, key=len, reverse=True):
        named = _BEFORE_SUBJECT + re.escape(spelling) + _AFTER_SUBJECT
        text, found = re.subn(named, _SUBJECT, message, count=1)
        if found:
            return text, spelling
    return message, None


def _of_all(values: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(values))
    if len(distinct) > 1 and all(map(_NUMBER.fullmatch, distinct)):
        ordered = sorted(distinct, key=lambda number: float(number.replace(",", "")))
        return f"{ordered[0]} to {ordered[-1]}"
    return " or ".join(distinct[:_MOST_EXAMPLES])


def _as_one(texts: Sequence[str], names: Sequence[str]) -> str:
    """Each part of the wording is taken from the longest, which has the plurals."""
    columns = zip(*map(_PARTICULAR.split, texts), strict=True)
    text = "".join(_of_all(c) if place % 2 else max(c, key=len) for place, c in enumerate(columns))
    if f"{_SUBJECT}: " in text:
        return text.replace(_SUBJECT, listed(names))
    return f"{listed(names)}: {text.replace(_SUBJECT, 'each')}"


def merged(messages: Sequence[str], subjects: Mapping[str, str]) -> list[str]:
    """In the order of each kind's first. A number that differs becomes a range."""
    kinds: dict[object, dict[str, tuple[str, str]]] = {}
    for message in messages:
        text, subject = _without_subject(message, subjects)
        wording = tuple(re.sub(r"s\b", "", part) for part in _PARTICULAR.split(text)[::2])
        is_alone = subject is None or subject in kinds.get(wording, {})
        kinds.setdefault(message if is_alone else wording, {})[subject or ""] = message, text
    results = []
    for by_subject in kinds.values():
        (message, _), *others = by_subject.values()
        if others:
            names = list(dict.fromkeys(subjects[subject] for subject in by_subject))
            message = _as_one([text for _, text in by_subject.values()], names)
        results.append(message)
    return results
