"""People's judgments of captions: ratings, or preferences between two."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from blindcap.reading.captions import Captions, ReadOptions
from blindcap.reading.cells import checked_caption, parse_list
from blindcap.reading.column_names import distinct_names, plain
from blindcap.reading.decoding import decode, read_bytes, unfenced
from blindcap.reading.formats.arrow import PARQUET_START, parquet_records
from blindcap.reading.formats.delimited import find_header, records, split_lines
from blindcap.reading.formats.json_text import JsonLines, looks_like_json, parse_json
from blindcap.reading.ids import image_id, unwrapped
from blindcap.reading.parts import file_and_part
from blindcap.reading.reader import contents
from blindcap.support.errors import BlindcapError, excerpt
from blindcap.support.notices import warn

_FLICKR_LINE = re.compile(r"\s*(\S+\.jpg)\s+(\S+\.jpg)#(\d+)\s+([\d.]+)\s+([\d.]+)\s+([\d.]+)\s*")
_SHAPES = (
    "A rated row has image_id, candidate, references and ratings; a compared row has a, b, "
    "preferred, references, and perhaps kind."
)


class Judgment(NamedTuple):
    image: str
    captions: tuple[str, ...]  # One if it is rated, two if they are compared.
    references: tuple[str, ...]
    ratings: tuple[float, ...] = ()
    preferred: int = 0
    kind: str = ""
    own_references: tuple[tuple[str, ...], ...] = ()  # Of each caption, where they differ.

    def references_of(self, side: int) -> tuple[str, ...]:
        return self.own_references[side] if self.own_references else self.references


@dataclass(frozen=True)
class Judgments:
    source: str
    rows: list[Judgment]
    statistic: str  # The one that is customary for the set, and that metrics are compared on.

    @property
    def is_rated(self) -> bool:
        return self.statistic != "accuracy"


def read_judgments(
    path: str, references: Captions | None, encoding: str | None = None
) -> Judgments:
    """`references` serve the rows that have none of their own."""
    file, part = file_and_part(path)
    ((path, data),) = contents(file, read_bytes(file), ReadOptions(part=part))[0].items()
    if data.startswith(PARQUET_START):
        rows = enumerate(parquet_records(path, data), 1)
        return from_records(path, {f"row {number}": row for number, row in rows}, references)
    text = unfenced(decode(path, data, encoding))
    lines = split_lines(text)
    if _FLICKR_LINE.fullmatch(next((line for line in lines if line.strip()), "")):
        return _flickr8k(path, lines, references)
    if not looks_like_json(text):
        return from_records(path, _table_records(path, lines), references)
    document = parse_json(path, text)
    if isinstance(document, JsonLines):
        places = [f"line {number}" for number in document.line_numbers]
        return from_records(path, dict(zip(places, document.entries, strict=True)), references)
    if isinstance(document, dict) and (part in document or len(document) == 1):
        document = document[part] if part in document else next(iter(document.values()))
    entries = document if isinstance(document, list) else [document]
    return from_records(path, {f"entry {n}": e for n, e in enumerate(entries, 1)}, references)


def _table_records(source: str, lines: Sequence[str]) -> dict[str, Any]:
    def is_header(names: list[str]) -> bool:
        keys = set(map(plain, names))
        return bool({"candidate", "caption"} & keys) or {"a", "b"} <= keys

    layout = find_header(lines, is_header)
    if layout is None:
        raise BlindcapError(f"{source} has no header of judgments. {_SHAPES}")
    names = distinct_names(layout.names)
    rows = records(source, lines, layout).items()
    return {f"line {number}": dict(zip(names, cells, strict=True)) for number, cells in rows}


def from_records(source: str, entries: Mapping[str, Any], references: Captions | None) -> Judgments:
    """`entries` are by their place in the source."""
    rows = []
    for place, entry in entries.items():
        try:
            if not isinstance(entry, Mapping):
                raise BlindcapError(f"found {excerpt(entry)}. {_SHAPES}")
            fields = _by_plain_name(entry)
            rows.append(_judgment(fields, place, references))
            if len(rows[-1].captions) != len(rows[0].captions):
                raise BlindcapError("rated and compared rows are mixed. Give each its own file.")
        except BlindcapError as error:
            raise BlindcapError(f"{source}, {place}: {error}") from None
    if not rows:
        raise BlindcapError(f"{source} holds no judgments. {_SHAPES}")
    places = zip(entries, rows, strict=True)
    if empty := [place for place, row in places if not all(map(str.strip, row.captions))]:
        warn(
            "{rows:row} with an empty caption, from {first} on.",
            about=source,
            rows=len(empty),
            first=empty[0],
        )
    return Judgments(source, rows, "kendall_c" if rows[0].ratings else "accuracy")


def _by_plain_name(entry: Mapping[Any, Any]) -> dict[str, Any]:
    """Names that differ only in case or punctuation get numbers, so that no field is lost."""
    fields: dict[str, Any] = {}
    for name, value in entry.items():
        key = plain(str(name))
        fields[f"{key}00{len(fields)}" if key in fields else key] = value
    return fields


def _values(fields: Mapping[str, Any], pattern: str) -> list[Any]:
    """The items of the fields with such names: lists, lists written as text, or single values."""
    found: list[Any] = []
    for value in (value for name, value in fields.items() if re.fullmatch(pattern, name)):
        value = parse_list(value) if isinstance(value, str) else value
        found += value if isinstance(value, list | tuple) else [value]
    return [value for value in found if value is not None and str(value).strip()]


def _texts(values: Sequence[Any]) -> tuple[str, ...]:
    if others := [value for value in values if not isinstance(value, str)]:
        raise BlindcapError(f"expected a caption but found {excerpt(others[0])}. {_SHAPES}")
    return tuple(map(checked_caption, values))


def _ratings(values: Sequence[Any]) -> tuple[float, ...]:
    """A lone comma is a decimal one. Several ratings in one cell stand in brackets."""
    ratings: list[float] = []
    for text in (str(value).strip() for value in values):
        is_list = text.startswith("[")
        parts = re.findall(r"[^\s,\[\]]+", text) if is_list else [text.replace(",", ".", 1)]
        try:
            ratings += map(float, parts)
        except ValueError:
            ratings.append(math.nan)
    if not ratings or not all(map(math.isfinite, ratings)):
        raise BlindcapError(f"{excerpt(values)} are no ratings. Write numbers, as 3 or [3, 4].")
    return tuple(ratings)


def _judgment(fields: Mapping[str, Any], place: str, references: Captions | None) -> Judgment:
    raw_id = next((fields[name] for name in ("imageid", "image") if name in fields), None)
    image = place if raw_id is None else image_id(unwrapped(raw_id))
    if {"a", "b", "similarity"} <= fields.keys():  # How alike two captions are.
        first, second = _texts([fields["a"], fields["b"]])
        return Judgment(image, (first,), (second,), _ratings([fields["similarity"]]))
    own = _texts(_values(fields, r"(references?|refs?)\d*"))
    sides = tuple(_texts(_values(fields, rf"(references?|refs?){side}\d*")) for side in "ab")
    group = (
        own
        or (sides[0] if all(sides) else ())
        or tuple(references.by_image.get(image, ()) if references else ())
    )
    caption = next((name for name in ("candidate", "caption") if name in fields), None)
    if not (caption or {"a", "b", "preferred"} <= fields.keys()):
        raise BlindcapError(f"the fields are {', '.join(fields)}. {_SHAPES}")
    if not group:
        raise BlindcapError(
            "there are no references. Add them, or name their file in --references."
        )
    if caption:
        ratings = _ratings(_values(fields, r"ratings?\d*"))
        return Judgment(image, _texts([fields[caption]]), group, ratings)
    preferred = str(fields["preferred"]).strip().lower()
    if preferred not in ("a", "b"):
        raise BlindcapError(f"preferred is {excerpt(fields['preferred'])}. Write a or b.")
    captions = _texts([fields["a"], fields["b"]])
    kind = "" if fields.get("kind") is None else str(fields["kind"]).strip()
    per_side = tuple(side or group for side in sides) if any(sides) else ()
    return Judgment(image, captions, group, (), "ab".index(preferred), kind, per_side)


def _flickr8k(source: str, lines: Sequence[str], references: Captions | None) -> Judgments:
    """ExpertAnnotations.txt and CrowdFlowerAnnotations.txt, by their usual protocols."""
    if references is None:
        raise BlindcapError(
            f"{source} names captions by number. Add --references Flickr8k.token.txt."
        )
    rows, own_captions = [], set()
    for number, line in ((n, line) for n, line in enumerate(lines, 1) if line.strip()):
        try:
            image, described, index, *numbers = _FLICKR_LINE.findall(line)[0]
            image, ratings = image_id(image), tuple(map(float, numbers))
            caption = references.by_image[image_id(described)][int(index)]
            rows.append(Judgment(image, (caption,), tuple(references.by_image[image]), ratings))
        except (LookupError, ValueError):
            raise BlindcapError(
                f"{source}, line {number}: {excerpt(line)} is no judgment of a caption that "
                f"{references.source} has. Give both files as published."
            ) from None
        if image == image_id(described):
            own_captions.add((image, caption))
    # The crowd's columns are the share of yes, the yeses and the noes; experts rate from 1 to 4.
    if all(rating in (1, 2, 3, 4) for row in rows for rating in row.ratings):
        return Judgments(
            source, [r for r in rows if r.captions[0] not in r.references], "kendall_c"
        )
    judged = [
        row._replace(
            ratings=row.ratings[:1],
            references=tuple(r for r in row.references if (row.image, r) not in own_captions),
        )
        for row in rows
    ]
    if lost := sum(not row.references for row in judged):
        warn("{rows:row} left out, since all their references are judged.", about=source, rows=lost)
    return Judgments(source, [row for row in judged if row.references], "kendall_b")
