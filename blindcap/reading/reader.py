"""The one way in: bytes, a table of records, its chosen columns, and then captions by image."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from blindcap.reading import decoding
from blindcap.reading.captions import Captions, ReadOptions
from blindcap.reading.cleaning import cleaned
from blindcap.reading.columns import choose_columns
from blindcap.reading.formats import arrow, folders, json_text
from blindcap.reading.formats.json_shapes import json_tables
from blindcap.reading.formats.plain_text import text_table
from blindcap.reading.grouping import grouped
from blindcap.reading.long_tables import rows_by_system, without_repeats_for_each_system
from blindcap.reading.meaning import with_meaning
from blindcap.reading.memory import object_tables
from blindcap.reading.merging import merge
from blindcap.reading.parts import choose_parts, file_and_part
from blindcap.reading.references import repaired_references
from blindcap.reading.rows import Rows, rows_of
from blindcap.reading.splits import EVERY_SPLIT, choose_splits
from blindcap.reading.table import Table, numbered, of_columns
from blindcap.support.errors import BlindcapError, counted

logger = logging.getLogger(__name__)

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_DATA_SUFFIX = re.compile(
    r"\.(jsonl?|[ct]sv|txt|gz|bz2|zip|parquet|conllu|xlsx|xz|zst)$", re.IGNORECASE
)


def could_be_hub_name(source: str) -> bool:
    """`user/name`, unless it is more likely a mistyped path."""
    if os.path.exists(source) or _DATA_SUFFIX.search(source):
        return False
    return bool(_HUB_NAME.fullmatch(source)) and not os.path.isdir(os.path.dirname(source))


def read_source(source: str, options: ReadOptions) -> Captions:
    """One file, folder or Hub dataset."""
    source, part = file_and_part(source)
    options = replace(options, part=part)
    if os.path.isdir(source) and (metadata := folders.metadata_files(source)):
        return _read_imagefolder(source, metadata, options)
    if os.path.isdir(source) and (files := folders.caption_files(source)):
        table = folders.folder_table(source, files, options)
    elif os.path.isdir(source) or could_be_hub_name(source):
        table = arrow.dataset_table(source, arrow.load_splits(source), options)
    elif is_parquet_file(source) and part is None:
        table = arrow.parquet_table(source, None, options)
    else:
        return read_data(source, decoding.read_bytes(source), options)
    return _captions([table], options)


def _read_imagefolder(source: str, metadata: dict[str, str], options: ReadOptions) -> Captions:
    if "" in metadata:
        return read_source(metadata[""], options)
    splits = choose_splits(source, dict.fromkeys(metadata), options.splits_among(metadata))
    parts = [read_source(metadata[split], options) for split in splits]
    return replace(merge(parts), split_chosen=True)


def read_data(source: str, data: bytes, options: ReadOptions) -> Captions:
    """The captions in a file's uncompressed bytes."""
    members, by_split = contents(source, data, options)
    if decoding.is_zip(data):
        options = replace(options, part=None)
    try:
        tables = [table for name in members for table in _tables(name, members[name], options)]
        chosen = [replace(table, split_chosen=table.split_chosen or by_split) for table in tables]
        return _captions(chosen, options)
    except RecursionError:
        raise json_text.nested_too_deeply(source) from None


def read_object(name: str, source: Any, options: ReadOptions) -> Captions:
    """`source` has been through `as_plain`. `name` stands for it in messages."""
    options = replace(options, strings_are_text=options.role == "prediction")
    return _captions(object_tables(name, source, options), options)


def is_parquet_file(path: str) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return file.read(4) == arrow.PARQUET_START


def contents(source: str, data: bytes, options: ReadOptions) -> tuple[dict[str, bytes], bool]:
    """What is to be read of a file, by a name for messages, and whether the splits chose it."""
    if not decoding.is_zip(data):
        return {source: data}, False
    members, by_split = decoding.unzip(source, data, options)
    return {f"{source}:{name}": content for name, content in members.items()}, by_split


def _tables(source: str, data: bytes, options: ReadOptions) -> list[Table]:
    is_parquet = data.startswith(arrow.PARQUET_START)
    text = "" if is_parquet else decoding.unfenced(decoding.decode(source, data, options.encoding))
    if json_text.looks_like_json(text):
        return json_tables(source, text, options)
    if options.part is not None:
        choose_parts(source, (), options)  # Refuses it.
    if is_parquet:
        return [arrow.parquet_table(source, data, options)]
    if not text.strip("\x1a \t\r\n").strip():
        raise BlindcapError(f"{source} is empty. Check the step that wrote it.")
    # Any text reads as one caption a line, so broken JSON must not end up there.
    is_broken_json = json_text.is_named_json(source) and re.search(r"(?m)^\s*[\[{]", text)
    return (
        json_tables(source, text, options)
        if is_broken_json
        else [text_table(source, text, options)]
    )


def _captions(tables: Sequence[Table], options: ReadOptions) -> Captions:
    return merge([_captions_in(table, options) for table in tables])


def _captions_in(table: Table, options: ReadOptions) -> Captions:
    columns = choose_columns(table, options)
    rows = with_meaning(rows_of(table, columns, options), options)
    by_system = rows_by_system(rows, options)
    if by_system and options.role == "prediction":
        systems = {
            name: _finished(
                replace(own, source=f"{table.source} ({' '.join(name).strip()})"), table, options
            )
            for name, own in by_system.items()
        }
        return Captions(table.source, by_system=systems)
    return _finished(without_repeats_for_each_system(rows) if by_system else rows, table, options)


def _finished(rows: Rows, table: Table, options: ReadOptions) -> Captions:
    captions = grouped(rows, table, options)
    if options.role == "reference" or (options.role is None and options.cleans):
        return repaired_references(captions, options.cleans)
    if not options.cleans:
        return captions
    prompts = zip(rows.captions, rows.fields.get("prompt", ()), strict=False)
    return cleaned(captions, {text: prompt for text, prompt in prompts if isinstance(text, str)})


def read_sources(
    sources: Sequence[str],
    options: ReadOptions,
    fallback: Sequence[str] = (),
    read: Callable[[str, ReadOptions], Captions] = read_source,
) -> Captions:
    """Several sources as one. Id lists among them, or among the splits, select the images.

    If no source holds captions, they are taken from `fallback`.
    """
    listed = [split for split in options.splits if os.path.isfile(split)]
    options = replace(options, splits=tuple(s for s in options.splits if s not in listed))
    paths = [os.path.realpath(source) for source in sources]
    if len(set(paths)) < len(paths):
        twice = next(s for s, path in zip(sources, paths, strict=True) if paths.count(path) > 1)
        raise BlindcapError(f"{twice} is given twice, which would double its captions. Drop one.")
    parts = [read(source, options) for source in sources]
    id_lists = [part for part in parts if part.is_id_list] + [
        _read_id_list(p, options) for p in listed
    ]
    parts = [part for part in parts if not part.is_id_list]
    if not parts:
        options = replace(options, splits=options.splits or (EVERY_SPLIT,))
        parts = [p for source in fallback if not (p := read_source(source, options)).is_id_list]
    if not parts:
        raise BlindcapError(f"{', '.join(sources)} lists only image ids. Add a file of captions.")
    captions = merge(parts)
    if set(options.splits) - {EVERY_SPLIT} and not captions.split_chosen:
        raise BlindcapError(
            f"{captions.source} has no splits, and {options.splits[0]!r} is no file of image ids. "
            "Leave the split out, or correct the path of the id list."
        )
    return _select(captions, id_lists) if id_lists else captions


def _read_id_list(path: str, options: ReadOptions) -> Captions:
    """Any caption file can serve as a list of its images, and so can one name a line."""
    found = read_source(path, ReadOptions(encoding=options.encoding))
    if not found.line_aligned:
        return found
    names = [name for name in found.texts() if name.strip()]
    return _captions([of_columns(path, {}, numbered("id"), names)], ReadOptions())


def _select(captions: Captions, id_lists: Sequence[Captions]) -> Captions:
    names = ", ".join(part.source for part in id_lists)
    wanted = dict.fromkeys(image for part in id_lists for image in part.by_image)
    # A listed image without captions keeps its place, so that it is still held out of training.
    by_image = {image: captions.by_image.get(image, []) for image in wanted}
    found = sum(image in captions.by_image for image in wanted)
    logger.info(
        f"{names} lists {counted(len(wanted), 'image')}; {captions.source} has {found:,} of them, "
        f"and {len(captions.by_image) - found:,} others."
    )
    return replace(captions, by_image=by_image, selected=True)
