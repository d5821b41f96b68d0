"""What every format is read into: rows first, then captions grouped by image."""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from blindcap.reading import ids
from blindcap.reading.limits import MAX_CAPTION_CHARACTERS
from blindcap.reading.lists_in_text import parse_list
from blindcap.reading.tagged import TaggedCaption, looks_tagged, parse_word_tags
from blindcap.support.errors import BlindcapError, counted, excerpt

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ReadOptions:
    """What content alone cannot tell: the wanted splits and columns."""

    splits: tuple[str, ...] = ()
    id_columns: tuple[str, ...] = ()
    caption_columns: tuple[str, ...] = ()
    role: Literal["reference", "prediction"] | None = None
    role_id_columns: tuple[str, ...] = ()
    role_caption_columns: tuple[str, ...] = ()
    is_both_roles: bool = False  # One file holds the references and the predictions.

    @property
    def named_ids(self) -> tuple[str, ...]:
        return self.role_id_columns or self.id_columns

    @property
    def named_captions(self) -> tuple[str, ...]:
        return self.role_caption_columns or self.caption_columns

    @property
    def may_lack_ids(self) -> bool:
        """Otherwise a table's ids are more likely in a column that went unrecognised."""
        return self.is_both_roles or bool(self.role_caption_columns)

    def splits_among(self, present: Collection[str]) -> tuple[str, ...]:
        """The wanted splits. Predictions with only one are read whatever they call it."""
        return () if self.role == "prediction" and len(present) == 1 else self.splits

    @property
    def id_flags(self) -> str:
        return f"--{self.role}-id-column or --id-column" if self.role else "--id-column"

    @property
    def caption_flags(self) -> str:
        return f"--{self.role}-column or --caption-column" if self.role else "--caption-column"


@dataclass
class Rows:
    """A file's entries, unchecked. `place` turns a row's index into words such as `line 12`."""

    images: Sequence[object] | None  # None for line-aligned text.
    captions: Sequence[object] | None  # None for a list of ids.
    place: Callable[[int], str]
    splits: Sequence[object] | None = None
    split_chosen: bool = False
    file_names: Sequence[tuple[object, object]] = ()  # Ids, each with its image's file name.


@dataclass
class Captions:
    """Captions by image id. An id list has its images, each without captions."""

    source: str
    by_image: dict[str, list[str]] = field(default_factory=dict)
    spellings: dict[str, str] = field(default_factory=dict)
    line_aligned: bool = False
    is_id_list: bool = False
    selected: bool = False  # Chosen by an id list, which may name images that have no captions.
    split_chosen: bool = False
    file_names: list[tuple[object, object]] = field(default_factory=list)

    def spelling(self, image: str) -> int | str:
        """An id as COCO results want it: a number if it is one, else as its file spelled it."""
        number = ids.as_number(image)
        return number if isinstance(number, int) else self.spellings.get(image, image)

    def texts(self) -> Iterable[str]:
        return (caption for captions in self.by_image.values() for caption in captions)


def numbered(unit: str, numbers: Sequence[int] | None = None) -> Callable[[int], str]:
    return lambda index: f"{unit} {index + 1 if numbers is None else numbers[index]}"


def collect(source: str, rows: Rows, chosen: Iterable[int] | None = None) -> Captions:
    """Check the chosen rows (by default all) and group their captions by image."""
    values = rows.captions
    result = Captions(source, line_aligned=rows.images is None, is_id_list=values is None)
    result.file_names = list(rows.file_names)
    size = len(values if values is not None else rows.images or ())
    previous: object = object()
    captions: list[str] = []
    for index in range(size) if chosen is None else chosen:
        try:
            raw = ids.line_id(index + 1) if rows.images is None else rows.images[index]
            if type(raw) is not type(previous) or raw != previous:
                captions, previous = result.by_image.setdefault(_register(raw, result), []), raw
            if values is not None:
                _add(values[index], captions)
        except BlindcapError as error:
            raise BlindcapError(f"{source}, {rows.place(index)}: {error}") from None
    if not result.by_image:
        raise BlindcapError(f"{source} holds no captions. Check that it is the file you meant.")
    if looks_tagged(islice(result.texts(), 50)):
        _parse_tags(result)
    return result


def _register(raw: object, result: Captions) -> str:
    image = ids.image_id(raw)
    if isinstance(raw, str) and raw != image:
        spelling = raw.strip()
        known = result.spellings.setdefault(image, spelling)
        if known != spelling and not ids.same_file(known, spelling):
            raise BlindcapError(
                f"{known!r} and {spelling!r} are different files with one image number. "
                "Give one of them another id."
            )
    return image


def _add(value: object, captions: list[str], nested: bool = False) -> None:
    if isinstance(value, str) and "[" in value[:5]:
        value, nested = parse_list(value, in_table=False), False
    elif isinstance(value, list) and len(value) == 1 and isinstance(value[0], list) and not nested:
        value = value[0] if len(value[0]) == 1 else value  # [["a dog"]], one reply to one request.
    if isinstance(value, str):
        if len(value) > MAX_CAPTION_CHARACTERS:
            raise BlindcapError(
                f"a caption of {len(value):,} characters is over the limit of "
                f"{MAX_CAPTION_CHARACTERS:,}. Shorten it, or look for lost line breaks."
            )
        # JSON can spell half of a surrogate pair, which no file or database would take.
        broken = not value.isascii() and not isinstance(value, TaggedCaption)
        captions.append(value.encode(errors="replace").decode() if broken else value)
    elif isinstance(value, list | tuple) and not nested:
        if len(value) > 2 and all(isinstance(v, str) and len(v.split()) == 1 for v in value):
            _refuse_word_list(value)
        for item in value:
            _add(item, captions, nested=True)
    elif isinstance(value, Mapping) and isinstance(
        text := value.get("caption", value.get("raw")), str
    ):
        _add(text, captions)
    else:
        raise BlindcapError(
            f'expected a caption but found {excerpt(value)}. Write text, or "" for an empty one.'
        )


def _refuse_word_list(words: Sequence[str]) -> None:
    if not {"a", "an", "the"}.isdisjoint(words):
        raise BlindcapError(
            f"{excerpt(words)} is one caption split into words. Join them with spaces."
        )


def _parse_tags(captions: Captions) -> None:
    for image, texts in captions.by_image.items():
        for index, text in enumerate(texts):
            tagged = parse_word_tags(text)
            if tagged is None:
                raise BlindcapError(
                    f"{captions.source}, image {image}: the file is word_TAG text, but a word of "
                    f"{excerpt(text)} has no tag. Tag every word, or none."
                )
            texts[index] = tagged
    logger.info("%s: %s with tags.", captions.source, counted(len(captions.by_image), "image"))
