"""The one way in: detect a source's format, read it, and merge several."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from blindcap.reading import decoding
from blindcap.reading.captions import Captions, ReadOptions, Rows, collect
from blindcap.reading.cleaning import clean
from blindcap.reading.formats import arrow
from blindcap.reading.formats.json_shapes import read_json
from blindcap.reading.formats.json_text import is_named_json, looks_like_json, without_surroundings
from blindcap.reading.formats.plain_text import read_plain_text
from blindcap.reading.long_tables import rows_by_system, without_repeats_for_each_system
from blindcap.reading.parts import choose_parts, file_and_part
from blindcap.reading.splits import EVERY_SPLIT, choose_splits
from blindcap.reading.suspicious import warn_if_suspicious
from blindcap.support.errors import BlindcapError, counted
from blindcap.support.notices import warn

logger = logging.getLogger(__name__)

PARQUET_START = b"PAR1"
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
    """One file, `datasets` folder or Hub dataset."""
    source, part = file_and_part(source)
    options = replace(options, part=part)
    if os.path.isdir(source) or could_be_hub_name(source):
        return finish(
            source, arrow.rows_from_splits(source, arrow.load_splits(source), options), options
        )
    if _is_parquet_file(source) and part is None:
        return finish(source, arrow.read_parquet(source, None, options), options)
    return read_data(source, decoding.read_bytes(source), options)


def _is_parquet_file(path: str) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return file.read(4) == PARQUET_START


def contents(source: str, data: bytes, options: ReadOptions) -> tuple[dict[str, bytes], bool]:
    """What is to be read of a file, by a name for messages, and whether the splits chose it."""
    if not decoding.is_zip(data):
        return {source: data}, False
    members, by_split = decoding.unzip(source, data, options)
    return {f"{source}:{name}": content for name, content in members.items()}, by_split


def read_data(source: str, data: bytes, options: ReadOptions) -> Captions:
    """The captions in a file's uncompressed bytes."""
    members, by_split = contents(source, data, options)
    if decoding.is_zip(data):
        options = replace(options, part=None)
    parts = [
        finish(name, replace(rows, split_chosen=rows.split_chosen or by_split), options)
        for name, content in members.items()
        for rows in _rows(name, content, options)
    ]
    return merge(parts)


def _rows(source: str, data: bytes, options: ReadOptions) -> list[Rows]:
    text = (
        ""
        if data.startswith(PARQUET_START)
        else without_surroundings(source, decoding.decode(source, data))
    )
    if looks_like_json(text):
        return read_json(source, text, options)
    if options.part is not None:
        choose_parts(source, (), options)  # Refuses it.
    if data.startswith(PARQUET_START):
        return [arrow.read_parquet(source, data, options)]
    if not text or text.isspace():
        raise BlindcapError(f"{source} is empty. Check the step that wrote it.")
    rows = read_plain_text(source, text, options)
    # Any text reads as one caption a line, so broken JSON must not end up there.
    return (
        read_json(source, text, options)
        if is_named_json(source) and rows.images is None
        else [rows]
    )


def finish(source: str, rows: Rows, options: ReadOptions) -> Captions:
    """The captions of the wanted splits, checked and grouped by image."""
    if rows.splits:
        names = [str(split).strip() for split in rows.splits]
        members: dict[str, set[str]] = {}
        for name, image in zip(names, rows.images or (), strict=True):
            members.setdefault(name, set()).add(str(image))
        sizes = {name: len(images) for name, images in members.items()}
        wanted = choose_splits(source, sizes, options.splits_among(sizes))
        rows = rows.take([index for index, name in enumerate(names) if name in wanted])
        rows.split_chosen = True
    by_system = rows_by_system(source, rows, options)
    if by_system and options.role == "prediction":
        systems = {
            name: _checked(f"{source} ({' '.join(name).strip()})", own, options)
            for name, own in by_system.items()
        }
        return Captions(source, by_system=systems)
    if by_system:
        rows = without_repeats_for_each_system(rows)
    return _checked(source, rows, options)


def _checked(source: str, rows: Rows, options: ReadOptions) -> Captions:
    captions = collect(source, rows, options.strings_are_text)
    captions.split_chosen = rows.split_chosen
    if options.cleans:
        clean(captions, options.language)
    can_clean = options.role == "prediction" and not options.cleans
    warn_if_suspicious(source, list(captions.texts()), options.language, can_clean)
    return captions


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
    id_lists = [part for part in parts if part.is_id_list] + [_read_id_list(p) for p in listed]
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


def _read_id_list(path: str) -> Captions:
    """Any caption file can serve as a list of its images, and so can one name a line."""
    found = read_source(path, ReadOptions())
    if not found.line_aligned:
        return found
    names = [name for name in found.texts() if name.strip()]
    return collect(path, Rows(names, None, lambda index: f"id {index + 1}"))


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


def merge(parts: Sequence[Captions]) -> Captions:
    """Pool the captions of each image."""
    if len(parts) == 1:
        return parts[0]
    source = ", ".join(dict.fromkeys(part.source for part in parts))
    if names := dict.fromkeys(name for part in parts for name in part.by_system):
        of_each = {n: [p.by_system[n] for p in parts if n in p.by_system] for n in names}
        return Captions(source, by_system={name: merge(own) for name, own in of_each.items()})
    check_alignment(parts)
    merged = Captions(source, line_aligned=parts[0].line_aligned)
    for part in parts:
        merged.spellings.update(part.spellings)
        merged.file_names += part.file_names
        merged.labels += part.labels
        merged.split_chosen |= part.split_chosen
        for image, captions in part.by_image.items():
            # A blank line pads an image that has fewer references.
            kept = [text for text in captions if text.strip() or not merged.line_aligned]
            merged.by_image.setdefault(image, []).extend(kept)
    repeats = sum(len(part.by_image) for part in parts) - len(merged.by_image)
    if merged.line_aligned:
        blank = sum(not text.strip() for part in parts for text in part.texts())
        if blank:
            warn(f"{merged.source}: {counted(blank, 'blank line')} left out.")
    elif repeats:
        warn(
            f"{merged.source}: {counted(repeats, 'image')} also in an earlier file; "
            "their captions are pooled."
        )
    return merged


def check_alignment(parts: Sequence[Captions]) -> None:
    """Line-aligned captions go only with others of the same length."""
    first = parts[0]
    for part in parts[1:]:
        if part.line_aligned != first.line_aligned:
            plain, keyed = (part, first) if part.line_aligned else (first, part)
            raise BlindcapError(
                f"{plain.source} has no image ids (its captions are known by position), but "
                f"{keyed.source} has. Give ids in both, or in neither. If it has a column of ids, "
                "name that with --id-column."
            )
        lines, first_lines = (len(one.by_image) + one.failed for one in (part, first))
        if part.line_aligned and lines != first_lines:
            raise BlindcapError(
                f"{part.source} has {counted(lines, 'line')}, but {first.source} has "
                f"{first_lines:,}. Give each one entry for every image, in the same order. "
                "Blank lines count, at the end too."
            )
