"""Fields beside the captions that change what they mean: a failure, a language, a time span."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from blindcap.reading.captions import ReadOptions
from blindcap.reading.replies import is_error_message
from blindcap.reading.rows import Rows
from blindcap.support.errors import BlindcapError
from blindcap.support.notices import warn

# Beside its two-letter code, what a file may call a language.
_LANGUAGE_NAMES = {
    "en": "eng|english",
    "de": "deu|ger|german|deutsch",
    "es": "spa|spanish",
    "fr": "fra|fre|french",
    "ja": "jpn|jp|japanese",
    "zh": "zho|chi|cn|chinese",
}
_NOTHING = ("", "none", "null", "nan", "false", "0", "[]", "{}")
_LATEST_TIME = 1e8  # A later one is a date, such as that on which a person wrote the caption.


def with_meaning(rows: Rows, options: ReadOptions) -> Rows:
    if "error" in rows.fields:
        rows = _failed_beside_errors(rows)
    if options.cleans and options.role == "prediction":
        captions = [None if text and is_error_message(text) else text for text in rows.captions]
        rows = replace(rows, captions=captions)
    if "language" in rows.fields:
        rows = _in_language(rows, options.language)
    timed = _timed_groups(rows)
    if timed and options.role == "prediction":
        return _joined_in_time(rows, timed)
    if timed:
        warn(
            "the captions of {ids:id} have different times, and each counts as a caption of its "
            "own. If they follow one another in a clip, join them into a paragraph.",
            about=rows.source,
            ids=len(timed),
        )
    return rows


def _failed_beside_errors(rows: Rows) -> Rows:
    """An empty caption beside an error is no prediction, and nor is the error's text."""
    errors = (str(error).strip() for error in rows.fields["error"])
    captions = [
        None if error.lower() not in _NOTHING and caption in ("", error) else caption
        for caption, error in zip(rows.captions, errors, strict=True)
    ]
    return replace(rows, captions=captions)


def _in_language(rows: Rows, code: str) -> Rows:
    is_wanted = re.compile(rf"(?i)({code}|{_LANGUAGE_NAMES.get(code, code)})([\W_].*)?").fullmatch
    names = [name.strip() if isinstance(name, str) else "" for name in rows.fields["language"]]
    others = Counter(name for name in names if name and not is_wanted(name))
    listing = ", ".join(f"{name} {count:,}" for name, count in others.most_common(5))
    if others and any(map(is_wanted, set(names))):
        warn(
            "left out {captions:caption} whose language field is not {language} ({others}).",
            about=rows.source,
            captions=others.total(),
            language="English" if code == "en" else code,
            others=listing,
        )
        return rows.take([index for index, name in enumerate(names) if name not in others])
    if len(others) > 1:
        raise BlindcapError(
            f"{rows.source} mixes languages ({listing}), and its language field calls none of them "
            f"{code}. Name one with --language, or keep only the captions of one."
        )
    return rows


def _span(cell: Any) -> tuple[float, ...] | None:
    """A start and an end, from two numbers or two times such as 1:05.5, in a list or as text."""
    times = re.findall(r"\d[\d.:]*", str(cell))
    try:
        span = tuple(
            sum(float(part) * 60**power for power, part in enumerate(reversed(time.split(":"))))
            for time in times
        )
    except ValueError:
        return None
    return span if len(span) == 2 and span[0] <= span[1] < _LATEST_TIME else None


def _timed_groups(rows: Rows) -> list[list[int]]:
    """In order of time, the rows of each id whose captions all have a span of their own."""
    fields = rows.fields
    has_both_ends = "start" in fields and "end" in fields
    cells = zip(fields["start"], fields["end"], strict=True) if has_both_ends else None
    spans = list(map(_span, cells or fields.get("span", ())))
    groups = defaultdict(list)
    for index, span in enumerate(spans):
        if span and isinstance(rows.captions[index], str):
            owner = [fields[kind][index] for kind in ("system", "run", "seed") if kind in fields]
            groups[str(rows.images[index]), str(owner)].append((span, index))
    return [
        [index for _, index in sorted(group)]
        for group in groups.values()
        if len(dict(group)) == len(group) > 1
    ]


def _joined_in_time(rows: Rows, groups: list[list[int]]) -> Rows:
    """A system's timed sentences follow one another, and make its one paragraph for the clip."""
    captions = list(rows.captions)
    for group in groups:
        ended = (re.sub(r"(?<=\w)$", ".", captions[index].strip()) for index in group)
        captions[group[0]] = " ".join(ended)
    warn(
        "the timed sentences of {ids:id} are joined into paragraphs.",
        about=rows.source,
        ids=len(groups),
    )
    absorbed = {index for group in groups for index in group[1:]}
    kept = [index for index in range(len(captions)) if index not in absorbed]
    return replace(rows, captions=captions).take(kept)
