"""Parsing JSON and JSON Lines, with errors that name the place."""

from __future__ import annotations

import json
import re
from collections import Counter
from typing import Any, NamedTuple

from blindcap.reading.formats.delimited import split_lines
from blindcap.support.errors import BlindcapError, excerpt

_START = re.compile(r'\s*(?:\{\s*(?:["\'}]|$)|\[\s*(?:[\[\]{"\']|\d+\s*,|$))')
_NAMED_JSON = re.compile(r"\.jsonl?(\.gz|\.bz2)?$", re.IGNORECASE)


class JsonLines(NamedTuple):
    entries: list[Any]
    line_numbers: list[int]


def looks_like_json(text: str) -> bool:
    return bool(_START.match(text))


def is_named_json(source: str) -> bool:
    return bool(_NAMED_JSON.search(source))


def parse_json(source: str, text: str) -> Any:
    """The document, or `JsonLines` if each line is one."""
    try:
        return _parse(source, text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data" or "\n" in text[: error.pos].strip():
            raise _malformed(source, error.lineno, error) from None
    found = JsonLines([], [])
    for number, line in enumerate(split_lines(text), 1):
        if line.strip():
            try:
                found.entries.append(_parse(f"{source}, line {number}", line))
            except json.JSONDecodeError as error:
                raise _malformed(source, number, error) from None
            found.line_numbers.append(number)
    return found


def _malformed(source: str, line: int, error: json.JSONDecodeError) -> BlindcapError:
    return BlindcapError(
        f"{source}, line {line}, column {error.colno}: not valid JSON ({error.msg}). "
        "Correct it there, or write the file again if it was cut short."
    )


def nested_too_deeply(source: str) -> BlindcapError:
    return BlindcapError(
        f"{source} nests deeper than Python can follow. Flatten it to "
        '[{"image_id": 1, "caption": "a dog"}, ...].'
    )


def _parse(source: str, text: str) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = dict(pairs)
        if len(result) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise BlindcapError(
                f"{source}: the key {excerpt(key)} appears twice in one object, which would lose "
                "a caption. Keep one prediction for an image, and put its references in one list."
            )
        return result

    try:
        return json.loads(text, object_pairs_hook=without_repeats, strict=False)
    except (json.JSONDecodeError, BlindcapError):
        raise
    except RecursionError:
        raise nested_too_deeply(source) from None
    except ValueError:
        raise BlindcapError(f"{source} holds a number too large. Write the file again.") from None
