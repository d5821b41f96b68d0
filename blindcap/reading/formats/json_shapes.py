"""The shapes in which captioning code writes JSON, and holds the same in memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from blindcap.reading.captions import ReadOptions, Rows, numbered
from blindcap.reading.column_names import (
    is_caption_name,
    is_id_name,
    names_an_image,
    other_sentences,
    plain,
)
from blindcap.reading.columns import choose_columns, fields_beside, rows_from_columns
from blindcap.reading.fields import SAMPLED_ROWS
from blindcap.reading.formats.json_text import JsonLines, nested_too_deeply, parse_json
from blindcap.reading.ids import looks_like_id
from blindcap.reading.parts import choose_parts, is_split_name
from blindcap.reading.records import column_names, rows_from_records, sampler_of, value_at
from blindcap.support.errors import BlindcapError, counted, excerpt
from blindcap.support.notices import warn

_MOST_WRAPPER_KEYS = 50
_DEEPEST_COLLECTION = 3
_SAMPLE = 20


def read_json(source: str, text: str, options: ReadOptions) -> list[Rows]:
    document = parse_json(source, text)
    try:
        if isinstance(document, JsonLines) and options.part is None:
            place = numbered("line", document.line_numbers)
            return [from_list(source, document.entries, options, place)]
        return from_document(source, document, options)
    except RecursionError:
        raise nested_too_deeply(source) from None


def from_document(source: str, document: Any, options: ReadOptions) -> list[Rows]:
    """The rows of each chosen collection. Most documents are one themselves."""
    if options.part is None and _is_grouped(document, options):
        return [_from_groups(source, document, options)]
    found = dict(_collections(document, options))
    if options.part is None:
        # Beside the captions there may be a list of the images, as in MSR-VTT.
        with_text = {path: one for path, one in found.items() if _has_captions(one, options)}
        found = with_text or found
        if not found or "" in found:
            return [_from_collection(source, document, options)]
        if _is_grouped(found, options):
            return [_from_groups(source, found, options)]
    paths, by_split = choose_parts(source, [path for path in found if path], options)
    parts = [_from_collection(source, found[path], options) for path in paths]
    return [replace(rows, split_chosen=by_split) for rows in parts]


def _is_grouped(document: Any, options: ReadOptions) -> bool:
    """Whether each key, such as a class's name, leads to the records of other images.

    Several systems' outputs would share their images, and splits are told by their names.
    """
    if not isinstance(document, Mapping) or len(document) < 2:
        return False
    if any(is_split_name(key) or key in options.splits for key in document):
        return False
    seen: set[str] = set()
    for key, records in document.items():
        if not (_is_records(records, key, options) and _names_captions(records, options)):
            return False
        names = [name for name in column_names(records, options) if names_an_image(name, options)]
        if not names:
            return False
        images = {str(value_at(record, names[0])) for record in records}
        if not seen.isdisjoint(images):
            return False
        seen |= images
    # With one image under each key, the keys are the images' own names.
    return len(seen) > len(document)


def _from_groups(source: str, groups: Mapping[Any, Any], options: ReadOptions) -> Rows:
    places = [(key, number) for key, group in groups.items() for number in range(len(group))]

    def place(index: int) -> str:
        key, number = places[index]
        return f"key {excerpt(key)}, entry {number + 1}"

    if options.role == "prediction":
        warn(
            f"{source}: the records under its {len(groups):,} keys are read as one system's. "
            f"To score those of one key alone, write {source}:{next(iter(groups))}"
        )
    records = [record for group in groups.values() for record in group]
    return rows_from_records(source, records, options, place)


def _collections(value: Any, options: ReadOptions, path: str = "") -> Iterator[tuple[str, Any]]:
    """The collections of captions under a document's keys, at any depth, by their dotted paths."""
    if not isinstance(value, Mapping) or len(value) >= _MOST_WRAPPER_KEYS:
        return
    if _is_whole(value, options):
        yield path, value
        return
    for key, inner in value.items():
        if isinstance(key, str) and (
            not looks_like_id(key) or is_split_name(key) or _is_keyed(inner, options)
        ):
            inner_path = f"{path}.{key}" if path else key
            if _is_records(inner, key, options) or _is_keyed(inner, options):
                yield inner_path, inner
            elif inner_path.count(".") < _DEEPEST_COLLECTION:
                yield from _collections(inner, options, inner_path)


def _is_whole(document: Mapping[Any, Any], options: ReadOptions) -> bool:
    """COCO's annotations, a single record, or a table stored by column."""
    names = [key for key in document if isinstance(key, str)]
    has_ids = any(is_id_name(name, options) for name in names)
    has_text = any(is_caption_name(name, options) for name in names)
    return _is_coco(document) or (has_ids and has_text)


def _is_coco(document: Mapping[Any, Any]) -> bool:
    return isinstance(document.get("annotations"), list)


def _is_records(value: Any, key: str, options: ReadOptions) -> bool:
    """A list of records that have ids, other than the key that they are under."""
    if not (isinstance(value, list) and value and isinstance(value[0], Mapping)):
        return False
    names = [name for name in column_names(value, options) if is_id_name(name, options)]
    return bool(names) and not any(value[0].get(name) == key for name in names)


def _is_keyed(value: Any, options: ReadOptions) -> bool:
    """A mapping from ids to captions or to their records, and no record itself."""
    if not isinstance(value, Mapping) or not value:
        return False
    keys = list(map(str, islice(value, _SAMPLE)))
    if any(is_caption_name(key, options) or is_id_name(key, options) for key in keys):
        return False
    # Ids may be any word, so many keys, or keys that all lead to records, count as ids too.
    are_ids = 2 * sum(map(looks_like_id, keys)) > len(keys) or len(value) >= _MOST_WRAPPER_KEYS
    items = [
        item[0] if isinstance(item, list) and item else item
        for item in islice(value.values(), _SAMPLE)
    ]
    if not all(isinstance(item, Mapping) for item in items):
        return are_ids and any(isinstance(item, str | Mapping) for item in items)
    if are_ids and not all(map(is_split_name, keys)):
        return True
    holds_collections = any(_is_records(value[k], k, options) for k in islice(value, _SAMPLE))
    return not holds_collections and _names_captions(items, options)


def _names_captions(records: Sequence[Any], options: ReadOptions) -> bool:
    return any(is_caption_name(name, options) for name in column_names(records, options))


def _has_captions(collection: Any, options: ReadOptions) -> bool:
    if isinstance(collection, list):
        return _names_captions(collection, options)
    items = list(islice(collection.values(), _SAMPLE))
    texts = (item[0] if isinstance(item, list) and item else item for item in items)
    has_sentences = any(isinstance(text, str) and " " in text.strip() for text in texts)
    return _is_whole(collection, options) or has_sentences or _names_captions(items, options)


def _from_collection(source: str, document: Any, options: ReadOptions) -> Rows:
    if isinstance(document, list):
        return from_list(source, document, options, numbered("entry"))
    if not isinstance(document, Mapping):
        raise BlindcapError(f"{source} holds {excerpt(document)}. Give a JSON list or object.")
    if _is_coco(document):
        return _from_coco(source, document, options)
    if len(document) < _MOST_WRAPPER_KEYS and _is_whole(document, options):
        image = next(key for key in document if isinstance(key, str) and is_id_name(key, options))
        return _from_fields(source, document, document[image], options)
    return _from_mapping(source, document, options)


def _from_coco(source: str, document: Mapping[str, Any], options: ReadOptions) -> Rows:
    rows = from_list(source, document["annotations"], options, numbered("annotation"))
    if isinstance(document.get("images"), list):
        images = [image for image in document["images"] if isinstance(image, dict)]
        rows.file_names = [(image.get("id"), image.get("file_name")) for image in images]
        if not rows.labels and (field := options.label_column):  # As nocaps has its domains.
            rows.labels = [
                (i.get("id"), i[key]) for i in images for key in i if plain(key) == plain(field)
            ]
        captioned = set(map(str, rows.images or ()))
        missing = sum(str(image.get("id")) not in captioned for image in images)
        if missing and captioned:
            warn(f"{source} lists {counted(missing, 'image')} without captions.")
    return rows


def _from_mapping(source: str, mapping: Mapping[Any, Any], options: ReadOptions) -> Rows:
    """`{id: caption}`, `{id: [captions]}`, and `{id: record}` or `{id: [records]}`."""
    keys, values = list(mapping), list(mapping.values())

    def place(index: int) -> str:
        return f"key {excerpt(keys[index])}"

    first = next(filter(None, values), None)
    record = first[0] if isinstance(first, list) and first else first
    if not isinstance(record, Mapping):
        return Rows(keys, values, place)
    names = column_names(values, options)
    sample = sampler_of(values)
    has_choice = sum(is_caption_name(name, options) for name in names) > 1 and options.role
    has_more = other_sentences(
        names, ["caption" if "caption" in record else "raw"], options, sample
    )
    is_plain = not (
        options.named_captions
        or options.label_column
        or has_choice
        or has_more
        or fields_beside(names, "caption")
    )
    if {"caption", "raw"} & record.keys() and is_plain:
        return Rows(keys, values, place)
    if options.named_ids and any(name in names for name in options.named_ids):
        return rows_from_records(source, values, options, place)
    by_key = replace(options, id_columns=(), role_id_columns=(), is_both_roles=True)
    return rows_from_records(source, values, by_key, place, keys)


def _from_fields(
    source: str, document: Mapping[str, Any], images: Any, options: ReadOptions
) -> Rows:
    """One record, or a table stored by column as pandas and `datasets` write it."""
    if not isinstance(images, list | dict):
        return from_list(source, [document], options, numbered("entry"))

    def sample(name: str) -> list[Any]:
        column = document[name]
        cells = column.values() if isinstance(column, dict) else column
        return list(islice(cells, SAMPLED_ROWS)) if isinstance(column, dict | list) else []

    columns = choose_columns(source, list(document), options, sample)
    columns = columns._replace(file_name=None, beside=(), other_ids=())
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
    first = next((entry for entry in entries if entry is not None), None)
    if not isinstance(first, Mapping):
        if entries and all(_is_id(entry) for entry in entries):
            return Rows(entries, None, place)
        if entries and all(isinstance(e, list) and len(e) == 2 and _is_id(e[0]) for e in entries):
            return Rows([entry[0] for entry in entries], [entry[1] for entry in entries], place)
        return Rows(None, entries, place)
    names = column_names(entries, options)
    is_named = any(is_caption_name(name, options) or is_id_name(name, options) for name in names)
    if len(first) != 1 or is_named:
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
