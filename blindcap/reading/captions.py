"""What reading is told, and what it gives: captions by image."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from blindcap.reading import ids

DEFAULT_LANGUAGE = "en"


@dataclass(frozen=True)
class ReadOptions:
    """What content alone cannot tell: the wanted splits and columns."""

    splits: tuple[str, ...] = ()
    id_columns: tuple[str, ...] = ()
    caption_columns: tuple[str, ...] = ()
    role: Literal["reference", "prediction"] | None = None
    role_id_columns: tuple[str, ...] = ()
    role_caption_columns: tuple[str, ...] = ()
    other_role_columns: tuple[str, ...] = ()  # Named as the other side's captions.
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


@dataclass(frozen=True)
class Captions:
    """Captions by image id. An id list has its images, each without captions."""

    source: str
    by_image: dict[str, list[str]] = field(default_factory=dict)
    spellings: Mapping[str, str] = field(default_factory=dict)
    line_aligned: bool = False
    is_id_list: bool = False
    selected: bool = False  # Chosen by an id list, which may name images that have no captions.
    split_chosen: bool = False
    # By each further column of ids or file names, what it calls each image.
    aliases: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    # If it is a long table, its parts by the system and the run. Either may be "".
    by_system: Mapping[tuple[str, str], Captions] = field(default_factory=dict)
    labels: Sequence[tuple[object, object]] = ()  # Ids, each with its image's label.
    cleaned: dict[str, int] | None = None  # If any changed: how many captions each rule did.
    failed: int = 0  # Entries without a caption, which are left out.
    language: str = DEFAULT_LANGUAGE
    reached_limit: frozenset[str] = frozenset()  # Captions that used up their tokens.
    captioner: Mapping[str, Any] | None = None  # If blindcap ran the model: which, and how.

    def spelling(self, image: str) -> int | str:
        """An id as COCO results want it: a number if it is one, else as its file spelled it."""
        number = ids.as_number(image)
        return number if isinstance(number, int) else self.spellings.get(image, image)

    def texts(self) -> Iterable[str]:
        return (caption for captions in self.by_image.values() for caption in captions)
