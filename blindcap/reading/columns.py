"""Which column holds the image id, and which the captions."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from blindcap.errors import BlindcapError, excerpt
from blindcap.reading.captions import ReadOptions, Rows

logger = logging.getLogger(__name__)

# In order of trust: beside any other, `id` numbers the caption and `imgid` is Karpathy's own count.
_ID_NAMES = """
    imageid cocoid filename imagename imagefile image img imagepath imgid id key questionid
""".split()
_CAPTION_NAME = re.compile(
    r"captions?|sentences?|sentencesraw|raw|comment|text|description|predictions?|references?"
    r"|generatedtext|generatedcaption|predictedcaption|answer|output"
)
_NUMBERED_CAPTION = re.compile(r"(caption|reference|ref|sentence)\d+")


class Columns(NamedTuple):
    image: str
    captions: list[str]
    split: str | None

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([self.image, *self.captions, *filter(None, [self.split])]))


def plain(name: str) -> str:
    """A column name without case, spaces or punctuation: ` Image ID` is `imageid`."""
    return re.sub(r"[\W_]+", "", name.lower())


def is_id_name(name: str, options: ReadOptions) -> bool:
    return plain(name) in [*_ID_NAMES, *map(plain, options.id_columns)]


def is_caption_name(name: str, options: ReadOptions) -> bool:
    key = plain(name)
    known = _CAPTION_NAME.fullmatch(key) or _NUMBERED_CAPTION.fullmatch(key)
    return bool(known) or key in map(plain, options.caption_columns)


def choose_columns(source: str, names: Sequence[str], options: ReadOptions) -> Columns:
    """Columns named by a flag come first, then the usual names."""
    keys = [plain(name) for name in names]
    listing = ", ".join(excerpt(name, 30) for name in names[:20])

    def first(wanted: Sequence[str]) -> list[str]:
        key = next((key for key in map(plain, wanted) if key in keys), None)
        return [name for name, other in zip(names, keys, strict=True) if other == key]

    def matching(pattern: re.Pattern[str]) -> list[str]:
        return [name for name in names if pattern.fullmatch(plain(name))]

    def only(found: list[str], flagged: Sequence[str], kind: str) -> list[str]:
        if len(found) != 1:
            problem = f"has no column {flagged[0]!r}" if flagged and not found else None
            raise BlindcapError(
                f"{source} {problem or f'has no one column that is clearly the {kind}'}. "
                f"Name it with --{kind}-column; the columns are {listing}."
            )
        if flagged and not first(flagged):
            logger.warning("%s has no column %r; using %r.", source, flagged[0], found[0])
        return found

    captions = first(options.caption_columns) or matching(_CAPTION_NAME)
    if captions or not matching(_NUMBERED_CAPTION):
        captions = only(captions, options.caption_columns, "caption")
    image = only(first([*options.id_columns, *_ID_NAMES]), options.id_columns, "id")[0]
    split = first(["split"])
    return Columns(image, captions or matching(_NUMBERED_CAPTION), split[0] if split else None)


def rows_from_columns(
    columns: Columns, values: Mapping[str, Sequence[Any]], place: Callable[[int], str]
) -> Rows:
    captions = values[columns.captions[0]]
    if len(columns.captions) > 1:
        # One column a reference: a blank cell pads an image that has fewer.
        cells = zip(*(values[name] for name in columns.captions), strict=True)
        captions = [[cell for cell in row if cell not in ("", None)] for row in cells]
    splits = values[columns.split] if columns.split else None
    return Rows(values[columns.image], captions, place, splits)
