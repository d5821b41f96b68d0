"""What every format is read into: rows first, then captions grouped by image."""

from __future__ import annotations

import logging
import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Literal

from blindcap.reading import ids
from blindcap.reading.fields import SAMPLED_ROWS, is_list_of_token_ids, mostly
from blindcap.reading.formats.tagged import TaggedCaption, looks_tagged, parse_word_tags
from blindcap.reading.limits import MAX_CAPTION_CHARACTERS
from blindcap.reading.lists_in_text import parse_list
from blindcap.support.errors import BlindcapError, counted, excerpt
from blindcap.support.notices import warn

logger = logging.getLogger(__name__)

DEFAULT_LANGUAGE = "en"
# A larger share of entries without a caption means a wrong column, and not some failed requests.
_MOST_FAILED_SHARE = 1 / 3
_EXCEL_ESCAPE = re.compile("_x00[01][0-9A-Fa-f]_")  # A control character, as Excel stores it.

# By the name of a further column of ids: the cells of the chosen column, and its own.
OtherIds = Mapping[str, tuple[Sequence[object], Sequence[object]]]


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
    part: str | None = None  # From `FILE:PART`.
    strings_are_text: bool = False  # Otherwise a string may spell a list of captions.
    language: str = DEFAULT_LANGUAGE  # Where a field gives each caption's, the others are left out.
    system_column: str | None = None  # Of one long table that holds several systems.
    label_column: str | None = None  # It sorts the images into subsets.
    cleans: bool = False  # Of what a model wrote around its captions.
    encoding: str | None = None  # Of the files that are not Unicode.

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
        if self.role == "reference":  # --caption-column would use only the first of several.
            return "--reference-column, which also takes several"
        return "--prediction-column or --caption-column" if self.role else "--caption-column"


@dataclass
class Rows:
    """A file's entries, unchecked. `place` turns a row's index into words such as `line 12`."""

    images: Sequence[object] | None  # None for line-aligned text.
    captions: Sequence[object] | None  # None for a list of ids.
    place: Callable[[int], str]
    splits: Sequence[object] | None = None
    split_chosen: bool = False
    file_names: Sequence[tuple[object, object]] = ()  # Ids, each with its image's file name.
    other_ids: OtherIds = field(default_factory=dict)
    systems: Sequence[object] | None = None
    runs: Sequence[object] | None = None
    labels: Sequence[tuple[object, object]] = ()  # Ids, each with its image's label.

    def take(self, chosen: Sequence[int]) -> Rows:
        columns = {n: getattr(self, n) for n in ("images", "captions", "splits", "systems", "runs")}
        taken: dict[str, Any] = {
            name: [cells[index] for index in chosen] for name, cells in columns.items() if cells
        }
        return replace(self, place=lambda index: self.place(chosen[index]), **taken)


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
    other_ids: OtherIds = field(default_factory=dict)
    # If it is a long table, its parts by the system and the run. Either may be "".
    by_system: dict[tuple[str, str], Captions] = field(default_factory=dict)
    labels: list[tuple[object, object]] = field(default_factory=list)
    cleaned: dict[str, int] | None = None  # For each rule of --clean, the captions that it changed.
    failed: int = 0  # Entries without a caption, which are left out.
    language: str = DEFAULT_LANGUAGE
    reached_limit: frozenset[str] = frozenset()  # Captions that used up their tokens.

    def spelling(self, image: str) -> int | str:
        """An id as COCO results want it: a number if it is one, else as its file spelled it."""
        number = ids.as_number(image)
        return number if isinstance(number, int) else self.spellings.get(image, image)

    def texts(self) -> Iterable[str]:
        return (caption for captions in self.by_image.values() for caption in captions)


def numbered(unit: str, numbers: Sequence[int] | None = None) -> Callable[[int], str]:
    return lambda index: f"{unit} {index + 1 if numbers is None else numbers[index]}"


def has_failed(cell: object) -> bool:
    """Null, as pandas' NaN too, or a list of nothing else."""
    if isinstance(cell, list):
        return bool(cell) and all(item is None for item in cell)
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def collect(source: str, rows: Rows, strings_are_text: bool = False) -> Captions:
    """Check the rows and group their captions by image."""
    values = rows.captions
    result = Captions(source, line_aligned=rows.images is None, is_id_list=values is None)
    result.file_names = list(rows.file_names)
    result.other_ids = rows.other_ids
    result.labels = list(rows.labels)
    if values and mostly(values[:SAMPLED_ROWS], is_list_of_token_ids):
        raise BlindcapError(
            f"{source}, {rows.place(0)}: {excerpt(values[0])} is a list of token ids, not a "
            "caption. Decode the ids with the model's tokenizer, and give the text."
        )
    size = len(values if values is not None else rows.images or ())
    failed = [
        i for i, cell in enumerate(values or ()) if type(cell) is not str and has_failed(cell)
    ]
    left_out = set(failed if len(failed) <= _MOST_FAILED_SHARE * size else ())
    previous: object = object()
    captions: list[str] = []
    for index in (index for index in range(size) if index not in left_out):
        try:
            raw = ids.line_id(index + 1) if rows.images is None else rows.images[index]
            if type(raw) is not type(previous) or raw != previous:
                captions, previous = result.by_image.setdefault(_register(raw, result), []), raw
            if values is not None:
                _add(values[index], captions, strings_are_text)
        except BlindcapError as error:
            raise BlindcapError(f"{source}, {rows.place(index)}: {error}") from None
    if left_out:
        result.failed = len(left_out)
        warn(
            f"{source}: left out {counted(len(failed), 'failed record')} of {size:,}, with no "
            f"caption; the first is {rows.place(failed[0])}."
        )
    if not result.by_image:
        raise BlindcapError(f"{source} holds no captions. Check that it is the file you meant.")
    if looks_tagged(islice(result.texts(), 50)):
        _parse_tags(result)
    return result


def _register(raw: object, result: Captions) -> str:
    raw = ids.unwrapped(raw)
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


def checked_caption(text: str) -> str:
    if len(text) > MAX_CAPTION_CHARACTERS:
        raise BlindcapError(
            f"a caption of {len(text):,} characters is over the limit of "
            f"{MAX_CAPTION_CHARACTERS:,}. Shorten it, or look for lost line breaks."
        )
    if "_x00" in text:
        text = _EXCEL_ESCAPE.sub(" ", text)
    # JSON can spell half of a surrogate pair, which no file or database would take.
    is_whole = text.isascii() or isinstance(text, TaggedCaption)
    return text if is_whole else text.encode(errors="replace").decode()


def _add(value: object, captions: list[str], strings_are_text: bool, nested: bool = False) -> None:
    if isinstance(value, str) and "[" in value[:5] and not strings_are_text:
        value, nested = parse_list(value, in_table=False), False
    elif isinstance(value, list) and len(value) == 1 and isinstance(value[0], list) and not nested:
        value = value[0] if len(value[0]) == 1 else value  # [["a dog"]], one reply to one request.
    if isinstance(value, str):
        captions.append(checked_caption(value))
    elif isinstance(value, list | tuple) and not nested:
        if len(value) > 2 and all(isinstance(v, str) and len(v.split()) == 1 for v in value):
            _refuse_word_list(value)
        for item in value:
            _add(item, captions, strings_are_text, nested=True)
    elif isinstance(value, Mapping) and isinstance(
        text := value.get("caption", value.get("raw")), str
    ):
        _add(text, captions, strings_are_text)
    else:
        raise BlindcapError(
            f"expected a caption but found {'none' if value is None else excerpt(value)}. "
            'Write text, or "" for an empty one.'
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
