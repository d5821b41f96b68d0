"""From rows to captions by image."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from blindcap.reading import ids
from blindcap.reading.captions import Captions, ReadOptions
from blindcap.reading.column_names import plain
from blindcap.reading.formats.tagged import looks_tagged, parse_word_tags
from blindcap.reading.replies import LIMIT_REASONS
from blindcap.reading.rows import Rows
from blindcap.reading.table import Table
from blindcap.support.errors import BlindcapError, excerpt
from blindcap.support.notices import warn

# A larger share of entries without a caption is no basis for a score, or means a wrong column.
_MOST_FAILED_SHARE = 1 / 3


def grouped(rows: Rows, table: Table, options: ReadOptions) -> Captions:
    """`table` is the one that the rows are from."""
    rows, failed = _without_failed(rows)
    images, spellings = _image_ids(rows)
    by_image: dict[str, list[str]] = {}
    for image, caption in zip(images, rows.captions, strict=True):
        by_image.setdefault(image, []).extend([caption] if isinstance(caption, str) else [])
    if not by_image:
        raise BlindcapError(
            f"{rows.source} holds no captions. Check that it is the file you meant."
        )
    if looks_tagged(islice((text for texts in by_image.values() for text in texts), 50)):
        by_image = {image: _tagged(rows.source, image, by_image[image]) for image in by_image}
    aliases = {name: _one_each(images, cells) for name, cells in rows.aliases.items()}
    if table.images:
        aliases["file_name"] = _listed_field(table, "file_name")
    labels = list(zip(images, rows.fields.get("label", ()), strict=False))
    reasons = zip(rows.captions, rows.fields.get("finish", ()), strict=False)
    return Captions(
        rows.source,
        by_image,
        spellings,
        line_aligned=ids.is_line_id(rows.images[0]),
        is_id_list=not table.names,
        split_chosen=table.split_chosen or "split" in rows.fields,
        aliases={name: names for name, names in aliases.items() if names},
        # nocaps has its domains in the list of images.
        labels=labels or list(_listed_field(table, options.label_column).items()),
        failed=failed,
        language=options.language,
        reached_limit=frozenset(
            text for text, reason in reasons if text and str(reason).lower() in LIMIT_REASONS
        ),
        captioner=_captioner(table),
    )


def _captioner(table: Table) -> dict[str, Any] | None:
    """What `blindcap caption` has noted, if it holds for every record."""
    if not {"captioner", "checksum"} <= set(table.names):
        return None
    first, *others = table.column("captioner")
    return first if isinstance(first, dict) and all(one == first for one in others) else None


def _without_failed(rows: Rows) -> tuple[Rows, int]:
    """A request that failed, and that another row makes good, does not count."""
    if None not in rows.captions:
        return rows, 0
    kept = [index for index, caption in enumerate(rows.captions) if caption is not None]
    answered = {str(rows.images[index]) for index in kept}
    failed = [
        index
        for index, caption in enumerate(rows.captions)
        if caption is None and str(rows.images[index]) not in answered
    ]
    size = len(kept) + len(failed)
    if len(failed) > _MOST_FAILED_SHARE * size:
        raise BlindcapError(
            f"{rows.source}, {rows.place(failed[0])}: expected a caption but found none or an "
            f"error message, as in {len(failed):,} of {size:,} entries. Run the failed requests "
            "again or remove them, or name the column that has the captions."
        )
    if failed:
        warn(
            "left out {failed:failed record} of {records}, with no caption or an error message in "
            "its place; the first is {first}.",
            about=rows.source,
            failed=len(failed),
            records=size,
            first=rows.place(failed[0]),
        )
    return rows.take(kept), len(failed)


def _image_ids(rows: Rows) -> tuple[list[str], dict[str, str]]:
    """Each row's image, and how the source spells those that it spells otherwise."""
    images: list[str] = []
    spellings: dict[str, str] = {}
    previous: object = object()
    for index, raw in enumerate(rows.images):
        if type(raw) is type(previous) and raw == previous:
            images.append(images[-1])
            continue
        previous, name = raw, ids.unwrapped(raw)
        try:
            images.append(ids.image_id(name))
        except BlindcapError as error:
            raise BlindcapError(f"{rows.source}, {rows.place(index)}: {error}") from None
        if isinstance(name, str) and name != images[-1]:
            known = spellings.setdefault(images[-1], name.strip())
            if known != name.strip() and not ids.same_file(known, name.strip()):
                raise BlindcapError(
                    f"{rows.source}, {rows.place(index)}: {known!r} and {name!r} are different "
                    "files with one image number. Give one of them another id."
                )
    return images, spellings


def _one_each(images: Sequence[str], cells: Sequence[Any]) -> dict[str, object]:
    """Nothing if the column names an image in two ways, as one that numbers captions does."""
    names: dict[str, object] = {}
    for image, cell in zip(images, cells, strict=True):
        if names.setdefault(image, cell) != cell:
            return {}
    return {image: ids.unwrapped(name) for image, name in names.items() if name is not None}


def _listed_field(table: Table, field: str | None) -> dict[str, object]:
    """By image, from COCO's list of images."""
    names = (name for listed in table.images[:1] for name in listed)
    key = next((name for name in names if field and plain(name) == plain(field)), None)
    values = {}
    for listed in table.images if key else ():
        with suppress(BlindcapError):
            values[ids.image_id(listed.get("id"))] = listed.get(str(key))
    return dict(values)


def _tagged(source: str, image: str, texts: Sequence[str]) -> list[str]:
    captions: list[str] = []
    for text in texts:
        caption = parse_word_tags(text)
        if caption is None:
            raise BlindcapError(
                f"{source}, image {image}: the file is word_TAG text, but a word of "
                f"{excerpt(text)} has no tag. Tag every word, or none."
            )
        captions.append(caption)
    return captions
