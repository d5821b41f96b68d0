"""Fields beside the captions that change what they mean: a language, a time span, a failure."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from blindcap.reading.captions import Rows, has_failed
from blindcap.support.errors import counted
from blindcap.support.notices import warn

# Each kind of field, and its names without case or punctuation.
FIELDS = {
    "rejection": r"(is)?(rejected|precanned|spam|invalid)",
    "error": r"errors?|exception|errormessage",
    "language": r"(caption)?(language|lang|locale)(code|id|name)?",
    "span": r"timestamps?|segments?|times|span|interval",
    "start": r"(start|begin|onset)(time|timestamp|s|sec|seconds|ms|frame)?",
    "end": r"(end|stop|offset)(time|timestamp|s|sec|seconds|ms|frame)?",
}
# Beside its two-letter code, what a file may call a language.
_LANGUAGE_NAMES = {
    "en": "eng|english",
    "de": "deu|ger|german|deutsch",
    "es": "spa|spanish",
    "fr": "fra|fre|french",
    "ja": "jpn|jp|japanese",
    "zh": "zho|chi|cn|chinese",
}
_NOTHING = ("", "none", "null", "false", "0", "[]", "{}")
_LATEST_TIME = 1e8  # A later one is a date, such as that on which a person wrote the caption.


def with_meaning(
    source: str, rows: Rows, fields: Mapping[str, Mapping[str, Sequence[Any]]], language: str
) -> Rows:
    """`fields` has, for each kind of `FIELDS`, the cells of the columns of that kind by name."""
    for name, cells in fields["rejection"].items():
        if marked := sum(str(cell).strip().lower() in ("true", "1") for cell in cells):
            warn(
                f"{source}: {counted(marked, 'caption')} marked {name}, and used all the same. "
                "The corpus's own scorer may leave them out; remove them to match it."
            )
    first = {kind: next(iter(columns.values())) for kind, columns in fields.items() if columns}
    if "error" in first:
        rows = _without_failed(rows, first["error"])
    if "start" in first and "end" in first:
        first["span"] = list(map(_paired, first["start"], first["end"]))
    if rows.images is None or not {"language", "span"} & first.keys():
        return rows
    rows, owners = _one_caption_a_row(rows)
    languages, spans = (_for_each_caption(first.get(kind), owners) for kind in ("language", "span"))
    kept = _in_language(source, languages, language)
    return _joined_in_time(source, rows.take(kept), [_span(spans[index]) for index in kept])


def _without_failed(rows: Rows, errors: Sequence[Any]) -> Rows:
    """An empty caption beside an error is no prediction of the system's."""
    captions = [
        None if caption == "" and error and str(error).strip().lower() not in _NOTHING else caption
        for caption, error in zip(rows.captions or (), errors, strict=True)
    ]
    return replace(rows, captions=captions)


def _paired(start: Any, end: Any) -> Any:
    are_lists = isinstance(start, list) and isinstance(end, list)
    return list(map(list, zip(start, end, strict=False))) if are_lists else [start, end]


def _one_caption_a_row(rows: Rows) -> tuple[Rows, list[tuple[int, int | None]]]:
    """Also each caption's old row, and its place there if that held a list."""
    cells: list[Any] = list(rows.captions or ())
    owners: list[tuple[int, int | None]] = []
    for row, cell in enumerate(cells):
        places = range(len(cell)) if isinstance(cell, list) and cell else [None]
        owners += [(row, place) for place in places]
    captions = [cells[row] if place is None else cells[row][place] for row, place in owners]
    return replace(rows.take([row for row, _ in owners]), captions=captions), owners


def _for_each_caption(
    cells: Sequence[Any] | None, owners: list[tuple[int, int | None]]
) -> list[Any]:
    """A list of captions has its own list of values, or else one value for all."""
    sizes, values = Counter(row for row, _ in owners), []
    for row, place in owners:
        cell = None if cells is None else cells[row]
        is_one_each = place is not None and isinstance(cell, list) and len(cell) == sizes[row]
        values.append(cell[place] if is_one_each and cell else cell)
    return values


def _in_language(source: str, languages: Sequence[Any], code: str) -> list[int]:
    is_wanted = re.compile(rf"(?i)({code}|{_LANGUAGE_NAMES.get(code, code)})([\W_].*)?").fullmatch
    names = [name.strip() if isinstance(name, str) else "" for name in languages]
    others = Counter(name for name in names if name and not is_wanted(name))
    listing = ", ".join(f"{name} {count:,}" for name, count in others.most_common(5))
    if others and any(map(is_wanted, set(names))):
        warn(
            f"{source}: left out {counted(others.total(), 'caption')} whose language field is not "
            f"{'English' if code == 'en' else code} ({listing})."
        )
        return [index for index, name in enumerate(names) if name not in others]
    if len(others) > 1:
        warn(f"{source} mixes languages ({listing}), all used. Keep the captions of one language.")
    return list(range(len(names)))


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


def _joined_in_time(source: str, rows: Rows, spans: Sequence[tuple[float, ...] | None]) -> Rows:
    """Sentences that each have a span of their own follow one another, and make one paragraph."""
    captions, timed = list(rows.captions or ()), defaultdict(list)
    for index, image in enumerate(rows.images or ()):
        if spans[index] and not has_failed(captions[index]):
            owner = [cells[index] for cells in (rows.systems, rows.runs) if cells]
            timed[str(image), str(owner)].append(index)
    groups = [group for group in timed.values() if len({spans[index] for index in group}) > 1]
    if not groups:
        return rows
    sentences = [_text(captions[index]) for group in groups for index in group]
    # Several people's captions of each clip are no paragraph.
    if None in sentences or len({(g[0], spans[i]) for g in groups for i in g}) < 0.9 * len(
        sentences
    ):
        warn(
            f"{source}: the captions of {counted(len(groups), 'id')} are of different time spans, "
            "yet count as captions of one and the same clip. Give each clip an id of its own."
        )
        return rows
    for group in groups:
        texts = [_text(captions[index]) for index in sorted(group, key=lambda i: spans[i] or ())]
        ended = (re.sub(r"(?<=\w)$", ".", text.strip()) for text in texts if text)
        captions[group[0]] = " ".join(ended)
    warn(
        f"{source}: the timed sentences of {counted(len(groups), 'id')} are joined into paragraphs."
    )
    absorbed = {index for group in groups for index in group[1:]}
    return replace(rows, captions=captions).take(
        [i for i in range(len(spans)) if i not in absorbed]
    )


def _text(cell: Any) -> str | None:
    cell = cell.get("caption", cell.get("raw")) if isinstance(cell, Mapping) else cell
    return cell if isinstance(cell, str) else None
