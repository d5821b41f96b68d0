"""The shapes in which captioning code writes JSON, and holds the same in memory."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from blindcap.reading.captions import ReadOptions, Rows, numbered
from blindcap.reading.columns import choose_columns, is_caption_name, is_id_name, rows_from_columns
from blindcap.reading.ids import looks_like_id
from blindcap.reading.json_text import JsonLines, nested_too_deeply, parse_json
from blindcap.reading.records import column_names, rows_from_records
from blindcap.support.errors import BlindcapError, counted, excerpt
from blindcap.support.notices import warn

_MOST_WRAPPER_KEYS = 50


def read_json(source: str, text: str, options: ReadOptions) -> Rows:
    document = parse_json(source, text)
    try:
        if isinstance(document, JsonLines):
            place = numbered("line", document.line_numbers)
            return from_list(source, document.entries, options, place)
        return from_document(source, document, options)
    except RecursionError:
        raise nested_too_deeply(source) from None


def from_document(source: str, document: Any, options: ReadOptions) -> Rows:
    if isinstance(document, list):
        return from_list(source, document, options, numbered("entry"))
    if not isinstance(document, Mapping):
        raise BlindcapError(f"{source} holds {excerpt(document)}. Give a JSON list or object.")
    if isinstance(document.get("annotations"), list):
        return _from_coco(source, document, options)
    if len(document) < _MOST_WRAPPER_KEYS:
        named = [key for key in document if isinstance(key, str) and not looks_like_id(key)]
        # NeuralTalk2's val_predictions, Karpathy's images, and other wrappers.
        wrapped = [key for key in named if _has_column(document[key], options, is_id_name)]
        image = next((key for key in named if is_id_name(key, options)), None)
        if image and any(is_caption_name(key, options) for key in named):
            return _from_fields(source, document, document[image], options)
        if len(wrapped) > 1:
            with_text = [k for k in wrapped if _has_column(document[k], options, is_caption_name)]
            if len(with_text) != 1:
                raise BlindcapError(
                    f"{source} holds several lists of records ({', '.join(wrapped)}). Save the one "
                    f"you mean as its own file, or name its captions with {options.caption_flags}."
                )
            wrapped = with_text
        if wrapped:
            return from_list(source, document[wrapped[0]], options, numbered("entry"))
    return _from_mapping(source, document, options)


def _from_coco(source: str, document: Mapping[str, Any], options: ReadOptions) -> Rows:
    rows = from_list(source, document["annotations"], options, numbered("annotation"))
    if isinstance(document.get("images"), list):
        images = [image for image in document["images"] if isinstance(image, dict)]
        rows.file_names = [(image.get("id"), image.get("file_name")) for image in images]
        captioned = set(map(str, rows.images or ()))
        missing = sum(str(image.get("id")) not in captioned for image in images)
        if missing and captioned:
            warn(f"{source} lists {counted(missing, 'image')} without captions.")
    return rows


def _has_column(
    value: object, options: ReadOptions, is_wanted: Callable[[str, ReadOptions], bool]
) -> bool:
    if not (isinstance(value, list) and value and isinstance(value[0], dict)):
        return False
    return any(is_wanted(name, options) for name in column_names(value[:1], options))


def _from_mapping(source: str, mapping: Mapping[Any, Any], options: ReadOptions) -> Rows:
    """`{id: caption}`, `{id: [captions]}`, and `{id: record}` or `{id: [records]}`."""
    keys, values = list(mapping), list(mapping.values())

    def place(index: int) -> str:
        return f"key {excerpt(keys[index])}"

    first = values[0] if values else None
    record = first[0] if isinstance(first, list) and first else first
    if not isinstance(record, Mapping):
        return Rows(keys, values, place)
    names = column_names(values[:1], options)
    has_choice = sum(is_caption_name(name, options) for name in names) > 1 and options.role
    if {"caption", "raw"} & record.keys() and not (options.named_captions or has_choice):
        return Rows(keys, values, place)
    if options.named_ids and any(name in names for name in options.named_ids):
        return rows_from_records(source, values, options, place)
    by_key = replace(options, id_columns=(), role_id_columns=(), is_both_roles=True)
    return replace(rows_from_records(source, values, by_key, place), images=keys, file_names=())


def _from_fields(
    source: str, document: Mapping[str, Any], images: Any, options: ReadOptions
) -> Rows:
    """One record, or a table stored by column as pandas and `datasets` write it."""
    if not isinstance(images, list | dict):
        return from_list(source, [document], options, numbered("entry"))
    columns = choose_columns(source, list(document), options)._replace(
        file_name=None, rejections=()
    )
    values = {}
    for name in columns.names:
        column = document[name]
        if isinstance(images, dict) and isinstance(column, dict) and column.keys() == images.keys():
            column = [column[row] for row in images]
        if not isinstance(column, list) or len(column) != len(images):
            raise BlindcapError(f"{source}: give {name!r} one value for each image id.")
        values[name] = column
    return rows_from_columns(source, columns, values, numbered("entry"))


def from_list(
    source: str, entries: Sequence[Any], options: ReadOptions, place: Callable[[int], str]
) -> Rows:
    if not entries or not isinstance(entries[0], Mapping):
        if entries and all(_is_id(entry) for entry in entries):
            return Rows(entries, None, place)
        if entries and all(isinstance(e, list) and len(e) == 2 and _is_id(e[0]) for e in entries):
            return Rows([entry[0] for entry in entries], [entry[1] for entry in entries], place)
        return Rows(None, entries, place)
    names = column_names(entries[:1], options)
    is_named = any(is_caption_name(name, options) or is_id_name(name, options) for name in names)
    if len(entries[0]) != 1 or is_named:
        return rows_from_records(source, entries, options, place)
    for index, entry in enumerate(entries):
        if not isinstance(entry, Mapping) or len(entry) != 1:
            raise BlindcapError(
                f"{source}, {place(index)}: found {excerpt(entry)}. "
                "Give every entry one key, its image id."
            )
    return Rows([key for e in entries for key in e], [e[k] for e in entries for k in e], place)


def _is_id(value: object) -> bool:
    return isinstance(value, int | float) or (isinstance(value, str) and looks_like_id(value))
