"""JSON and JSON Lines, in the shapes that captioning code writes."""

from __future__ import annotations

import json
import logging
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from typing import Any

from blindcap.errors import BlindcapError, counted, excerpt
from blindcap.reading import limits
from blindcap.reading.captions import ReadOptions, Rows, numbered
from blindcap.reading.columns import choose_columns, is_caption_name, is_id_name, rows_from_columns
from blindcap.reading.ids import looks_like_id
from blindcap.reading.plain_text import split_lines

logger = logging.getLogger(__name__)

_START = re.compile(r'\s*(?:\{\s*(?:["\'}]|$)|\[\s*(?:[\[\]{"\']|\d+\s*,|$))')
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))


def looks_like_json(text: str) -> bool:
    return bool(_START.match(text))


def read_json(source: str, text: str, options: ReadOptions) -> Rows:
    _check_nesting(source, text)
    try:
        return _from_document(source, _parse(source, text), options)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data" or "\n" in text[: error.pos].strip():
            raise _malformed(source, error.lineno, error) from None
    entries, numbers = [], []
    for number, line in enumerate(split_lines(text), 1):
        if line.strip():
            try:
                entries.append(_parse(f"{source}, line {number}", line))
            except json.JSONDecodeError as error:
                raise _malformed(source, number, error) from None
            numbers.append(number)
    return _from_list(source, entries, options, numbered("line", numbers))


def _malformed(source: str, line: int, error: json.JSONDecodeError) -> BlindcapError:
    return BlindcapError(
        f"{source}, line {line}, column {error.colno}: not valid JSON ({error.msg}). "
        "Correct it there, or write the file again if it was cut short."
    )


def _check_nesting(source: str, text: str) -> None:
    data = text.encode().replace(b"\\\\", b"").replace(b'\\"', b"")
    brackets = b"".join(data.translate(None, _NOT_STRUCTURE).split(b'"')[::2])
    depths = accumulate(1 if bracket in b"[{" else -1 for bracket in brackets)
    if any(depth > limits.MAX_NESTING for depth in depths):
        raise BlindcapError(
            f"{source} nests deeper than the limit of {limits.MAX_NESTING} levels. Flatten it to "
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
    except (ValueError, RecursionError):
        raise BlindcapError(
            f"{source} holds a value too large for JSON. Write the file again."
        ) from None


def _from_document(source: str, document: Any, options: ReadOptions) -> Rows:
    if isinstance(document, list):
        return _from_list(source, document, options, numbered("entry"))
    if not isinstance(document, dict):
        raise BlindcapError(f"{source} holds {excerpt(document)}. Give a JSON list or object.")
    if isinstance(document.get("annotations"), list):
        rows = _from_list(source, document["annotations"], options, numbered("annotation"))
        _count_uncaptioned(source, document.get("images"), rows)
        return rows
    if len(document) < 50:
        named = [key for key in document if not looks_like_id(key)]
        image = next((key for key in named if is_id_name(key, options)), None)
        if image and any(is_caption_name(key, options) for key in named):
            return _from_fields(source, document, document[image], options)
        # NeuralTalk2's val_predictions, Karpathy's images, and other wrappers.
        wrapped = [key for key in named if _is_record_list(document[key], options)]
        if len(wrapped) > 1:
            raise BlindcapError(
                f"{source} holds several lists of captions ({', '.join(wrapped)}). "
                "Save the one you mean as its own file."
            )
        if wrapped:
            return _from_list(source, document[wrapped[0]], options, numbered("entry"))
    return from_mapping(document)


def _count_uncaptioned(source: str, images: object, rows: Rows) -> None:
    if isinstance(images, list):
        captioned = set(map(str, rows.images or ()))
        missing = sum(isinstance(i, dict) and str(i.get("id")) not in captioned for i in images)
        if missing and captioned:
            logger.warning("%s lists %s without captions.", source, counted(missing, "image"))


def _is_record_list(value: object, options: ReadOptions) -> bool:
    if not (isinstance(value, list) and value and isinstance(value[0], dict)):
        return False
    return any(is_id_name(key, options) for key in value[0])


def from_mapping(mapping: Mapping[Any, Any]) -> Rows:
    """`{id: caption}` and `{id: [captions]}`."""
    keys = list(mapping)
    return Rows(keys, list(mapping.values()), lambda index: f"key {excerpt(keys[index])}")


def _from_fields(source: str, document: dict[str, Any], images: Any, options: ReadOptions) -> Rows:
    """One record, or a table stored by column as pandas and `datasets` write it."""
    if not isinstance(images, list | dict):
        return _from_list(source, [document], options, numbered("entry"))
    columns = choose_columns(source, list(document), options)
    values = {}
    for name in columns.names:
        column = document[name]
        if isinstance(images, dict) and isinstance(column, dict) and column.keys() == images.keys():
            column = [column[row] for row in images]
        if not isinstance(column, list) or len(column) != len(images):
            raise BlindcapError(f"{source}: give {name!r} one value for each image id.")
        values[name] = column
    return rows_from_columns(columns, values, numbered("entry"))


def _from_list(
    source: str, entries: Sequence[Any], options: ReadOptions, place: Callable[[int], str]
) -> Rows:
    if not entries or not isinstance(entries[0], dict):
        if entries and all(_is_id(entry) for entry in entries):
            return Rows(entries, None, place)
        if entries and all(isinstance(e, list) and len(e) == 2 and _is_id(e[0]) for e in entries):
            return Rows([entry[0] for entry in entries], [entry[1] for entry in entries], place)
        return Rows(None, entries, place)
    names = list(entries[0])
    one_key = len(names) == 1 and not (
        is_caption_name(names[0], options) or is_id_name(names[0], options)
    )
    # From several entries, so that a key missing from the first is reported as just that.
    names = list(dict.fromkeys(key for e in entries[:20] if isinstance(e, dict) for key in e))
    columns = None if one_key else choose_columns(source, names, options)
    needed = set(columns.names if columns else ())
    for index, entry in enumerate(entries):
        if not isinstance(entry, dict) or (len(entry) != 1 if one_key else needed - entry.keys()):
            shape = "one key, its image id" if one_key else f"the keys {', '.join(sorted(needed))}"
            raise BlindcapError(
                f"{source}, {place(index)}: found {excerpt(entry)}. Give every entry {shape}."
            )
    if columns is None:
        return Rows([key for e in entries for key in e], [e[k] for e in entries for k in e], place)
    return rows_from_columns(columns, {n: [e[n] for e in entries] for n in needed}, place)


def _is_id(value: object) -> bool:
    return isinstance(value, int | float) or (isinstance(value, str) and looks_like_id(value))
