"""The shapes in which captioning code writes JSON, and holds the same in memory."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from blindcap.reading.captions import ReadOptions
from blindcap.reading.column_names import is_caption_name, is_id_name, plain
from blindcap.reading.formats.json_text import JsonLines, parse_json
from blindcap.reading.ids import looks_like_id
from blindcap.reading.parts import choose_parts, is_split_name
from blindcap.reading.replies import is_reply
from blindcap.reading.table import (
    SAMPLED_ROWS,
    Place,
    Table,
    column_names,
    numbered,
    of_captions,
    of_columns,
    of_records,
    value_at,
)
from blindcap.support.errors import BlindcapError, excerpt
from blindcap.support.notices import warn

_MOST_WRAPPER_KEYS = 50
_DEEPEST_COLLECTION = 3


def json_tables(source: str, text: str, options: ReadOptions) -> list[Table]:
    document = parse_json(source, text)
    if isinstance(document, JsonLines) and options.part is None:
        place = numbered("line", document.line_numbers)
        return [list_table(source, document.entries, options, place)]
    return document_tables(source, document, options)


def document_tables(source: str, document: Any, options: ReadOptions) -> list[Table]:
    """One for each chosen collection. Most documents are one themselves."""
    if options.part is None and _is_grouped(document, options):
        return [_of_groups(source, document, options)]
    found = dict(_collections(document, options))
    if options.part is None:
        # Beside the captions there may be a list of the images, as in MSR-VTT.
        found = {path: one for path, one in found.items() if _has_captions(one, options)} or found
        if not found or "" in found:
            return [_of_collection(source, document, options)]
        if _is_grouped(found, options):
            return [_of_groups(source, found, options)]
    paths, by_split = choose_parts(source, [path for path in found if path], options)
    tables = (_of_collection(source, found[path], options) for path in paths)
    return [replace(table, split_chosen=by_split) for table in tables]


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
        names = [name for name in column_names(records, options) if _names_an_image(name, options)]
        if not names:
            return False
        images = {str(value_at(record, names[0])) for record in records}
        if not seen.isdisjoint(images):
            return False
        seen |= images
    # With one image under each key, the keys are the images' own names.
    return len(seen) > len(document)


def _names_an_image(name: str, options: ReadOptions) -> bool:
    """A bare `id` may number the captions instead, unless a flag says otherwise."""
    is_named = plain(name) in map(plain, options.named_ids)
    return is_named or (is_id_name(name, options) and plain(name) not in ("id", "key"))


def _of_groups(source: str, groups: Mapping[Any, Any], options: ReadOptions) -> Table:
    places = [
        f"key {excerpt(key)}, entry {number + 1}"
        for key, group in groups.items()
        for number in range(len(group))
    ]
    if options.role == "prediction":
        warn(
            "the records under its {keys} keys are read as one system's. To score those of one key "
            "alone, write {example}",
            about=source,
            keys=len(groups),
            example=f"{source}:{next(iter(groups))}",
        )
    records = [record for group in groups.values() for record in group]
    return of_records(source, records, options, places.__getitem__)


def _collections(value: Any, options: ReadOptions, path: str = "") -> Iterator[tuple[str, Any]]:
    """The collections of captions under a document's keys, at any depth, by their dotted paths."""
    if not isinstance(value, Mapping) or len(value) >= _MOST_WRAPPER_KEYS:
        return
    if _is_whole(value, options) or is_reply(value):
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
    keys = list(map(str, islice(value, SAMPLED_ROWS)))
    if any(is_caption_name(key, options) or is_id_name(key, options) for key in keys):
        return False
    # Ids may be any word, so many keys, or keys that all lead to records, count as ids too.
    are_ids = 2 * sum(map(looks_like_id, keys)) > len(keys) or len(value) >= _MOST_WRAPPER_KEYS
    items = [
        item[0] if isinstance(item, list) and item else item
        for item in islice(value.values(), SAMPLED_ROWS)
    ]
    if not all(isinstance(item, Mapping) for item in items):
        return are_ids and any(isinstance(item, str | Mapping) for item in items)
    if are_ids and not all(map(is_split_name, keys)):
        return True
    holds_collections = any(_is_records(value[k], k, options) for k in islice(value, SAMPLED_ROWS))
    return not holds_collections and _names_captions(items, options)


def _names_captions(records: Sequence[Any], options: ReadOptions) -> bool:
    return any(is_caption_name(name, options) for name in column_names(records, options))


def _has_captions(collection: Any, options: ReadOptions) -> bool:
    if isinstance(collection, list):
        return _names_captions(collection, options)
    items = list(islice(collection.values(), SAMPLED_ROWS))
    texts = (item[0] if isinstance(item, list) and item else item for item in items)
    has_sentences = any(isinstance(text, str) and " " in text.strip() for text in texts)
    return _is_whole(collection, options) or has_sentences or _names_captions(items, options)


def _of_collection(source: str, document: Any, options: ReadOptions) -> Table:
    if isinstance(document, list):
        return list_table(source, document, options, numbered("entry"))
    if not isinstance(document, Mapping):
        raise BlindcapError(f"{source} holds {excerpt(document)}. Give a JSON list or object.")
    if _is_coco(document):
        table = list_table(source, document["annotations"], options, numbered("annotation"))
        listed = document["images"] if isinstance(document.get("images"), list) else []
        return replace(table, images=[image for image in listed if isinstance(image, dict)])
    if len(document) < _MOST_WRAPPER_KEYS and _is_whole(document, options):
        return _of_fields(source, document, options)
    return _of_mapping(source, document, options)


def _of_mapping(source: str, mapping: Mapping[Any, Any], options: ReadOptions) -> Table:
    """`{id: caption}`, `{id: [captions]}`, and `{id: record}` or `{id: [records]}`."""
    keys, values = list(mapping), list(mapping.values())

    def place(index: int) -> str:
        return f"key {excerpt(keys[index])}"

    firsts = [one[0] if isinstance(one, list) else one for one in values[:SAMPLED_ROWS] if one]
    are_replies = any(map(is_reply, firsts)) and not (
        options.is_both_roles or options.named_captions
    )
    if firsts and all(isinstance(first, Mapping) for first in firsts) and not are_replies:
        return of_records(source, values, options, place, keys)
    return of_captions(source, values, place, keys)


def _of_fields(source: str, document: Mapping[Any, Any], options: ReadOptions) -> Table:
    """One record, or a table stored by column as pandas and `datasets` write it."""
    images = next(cells for key, cells in document.items() if is_id_name(str(key), options))
    if not isinstance(images, list | dict):
        return list_table(source, [document], options, numbered("entry"))
    columns = {}
    for name, cells in document.items():
        if isinstance(images, dict) and isinstance(cells, dict) and cells.keys() == images.keys():
            cells = [cells[row] for row in images]
        if isinstance(cells, list) and len(cells) == len(images):
            columns[str(name)] = cells
        elif is_caption_name(str(name), options):
            raise BlindcapError(f"{source}: give {name!r} one value for each image id.")
    return of_columns(source, columns, numbered("entry"))


def list_table(source: str, entries: Sequence[Any], options: ReadOptions, place: Place) -> Table:
    """Records, `{id: caption}` objects, `[id, caption]` pairs, ids alone or captions alone."""
    first = next((entry for entry in entries if entry is not None), None)
    if not isinstance(first, Mapping):
        if entries and all(map(_is_id, entries)):
            return of_columns(source, {}, place, entries)
        if entries and all(isinstance(e, list) and len(e) == 2 and _is_id(e[0]) for e in entries):
            return of_captions(source, [e[1] for e in entries], place, [e[0] for e in entries])
        return of_captions(source, entries, place)
    table = of_records(source, entries, options, place)
    is_named = any(is_caption_name(n, options) or is_id_name(n, options) for n in table.names)
    if len(first) != 1 or is_named:
        return table
    for index, entry in enumerate(entries):
        if not isinstance(entry, Mapping) or len(entry) != 1:
            raise BlindcapError(
                f"{source}, {place(index)}: found {excerpt(entry)}. "
                "Give every entry one key, its image id."
            )
    keys = [key for entry in entries for key in entry]
    return of_captions(source, [entry[key] for entry in entries for key in entry], place, keys)


def _is_id(value: object) -> bool:
    return isinstance(value, int | float) or (isinstance(value, str) and looks_like_id(value))
