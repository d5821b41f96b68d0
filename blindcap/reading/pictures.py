"""The pictures, by image id. Each is read when it is asked for, and none is kept."""

from __future__ import annotations

import hashlib
import io
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from blindcap.reading.captions import ReadOptions
from blindcap.reading.formats import arrow, folders
from blindcap.reading.formats.picture_sources import Column, Folder, InMemory, PictureSource
from blindcap.reading.memory import is_from
from blindcap.reading.reader import could_be_hub_name, is_parquet_file
from blindcap.reading.sources import Source, is_path, is_path_list
from blindcap.support.errors import BlindcapError, excerpt
from blindcap.support.files import cache_folder
from blindcap.support.notices import warn

if TYPE_CHECKING:
    from PIL.Image import Image


class Pictures:
    """Of a folder, a dataset (an object, a folder, a Hub name or Parquet), a dict or a list.

    `options` are those of the references, whose splits and column of ids a dataset shares.
    """

    def __init__(
        self, source: Source, column: str | None = None, options: ReadOptions | None = None
    ) -> None:
        self.name = Path(source).name if is_path(source) else "images"
        self._source = _source_of(source, self.name, column, options or ReadOptions())

    @property
    def images(self) -> list[str]:
        """One id for each picture. Rows without ids have those of line-aligned captions."""
        return list(self._source.images)

    @property
    def spellings(self) -> Mapping[str, str]:
        """The ids as a dataset's column has them, where they are text."""
        return self._source.spellings if isinstance(self._source, Column) else {}

    def __contains__(self, image: str) -> bool:
        return image in self._source

    def check(self, images: Iterable[str]) -> None:
        """Refuse an image that two different files could show."""
        if isinstance(self._source, Folder):
            for image in filter(self.__contains__, dict.fromkeys(images)):
                self._source.stored(image)

    def content(self, image: str) -> bytes | None:
        """The bytes of the picture's file, if there is one."""
        stored = self._source.stored(image) if image in self else None
        try:
            return stored.read_bytes() if isinstance(stored, Path) else stored
        except OSError:
            return None

    def key(self, image: str) -> str | None:
        """The same for the same file, wherever it is kept. It serves caches."""
        content = self.content(image)
        return None if content is None else _key(content)

    def open(self, image: str) -> Image | None:
        """Upright and in RGB. None if the picture is missing or cannot be read."""
        content = self.content(image)
        return None if content is None else decoded(content)

    def opened(self, image: str) -> Image:
        """For a picture that is known to be readable."""
        picture = self.open(image)
        if picture is None:
            raise BlindcapError(
                f"{self.name}: the picture of image {image} can no longer be read. Run again."
            )
        return picture

    def unreadable(self, images: Iterable[str]) -> list[str]:
        """Those that `open` has nothing for. Each picture is decoded to find out."""
        return [image for image in dict.fromkeys(images) if self.open(image) is None]

    def paths(self, images: Sequence[str]) -> list[Path | None]:
        """Each image's file. A picture that has none is written into the cache."""
        if missing := [image for image in dict.fromkeys(images) if image not in self]:
            warn(
                "no picture of {missing} of the {images:image}, such as {example}.",
                about=self.name,
                missing=len(missing),
                images=len(set(images)),
                example=missing[0],
            )
        stored = (self._source.stored(image) if image in self else None for image in images)
        return [_in_cache(one) if isinstance(one, bytes) else one for one in stored]


def pictures_beside(
    references: Source, column: str | None, options: ReadOptions
) -> Pictures | None:
    """Those that come with the references: in a column of their dataset, or in an imagefolder."""
    if is_path_list(references) and len(references) == 1:
        references = references[0]
    if is_path(references) and os.path.isdir(references):
        if folders.metadata_files(os.fspath(references)):
            return Pictures(references, options=options)
        if folders.caption_files(os.fspath(references)):
            return Pictures(references) if Folder(Path(references)).images else None
    elif is_path(references) and is_parquet_file(os.fspath(references)):
        with arrow.reading_parquet(os.fspath(references), None) as file:
            has_pictures = arrow.picture_columns(file.schema_arrow)
        return Pictures(references, column, options) if has_pictures else None
    splits = _splits(references)
    if not splits or not arrow.picture_columns(next(iter(splits.values())).features.arrow_schema):
        return None
    return Pictures(references, column, options)


def decoded(content: bytes) -> Image | None:
    """As a person would see it: turned as its EXIF says, and on white where it is transparent."""
    if find_spec("PIL") is None:
        raise BlindcapError("Reading pictures needs Pillow. Install it with: pip install pillow")
    from PIL import Image, ImageOps

    try:
        picture = ImageOps.exif_transpose(Image.open(io.BytesIO(content)))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    if picture.mode.startswith("I"):  # Of 16 bits, which `convert` would clip to white.
        picture = picture.convert("I").point(lambda value: value / 257)
    if not picture.has_transparency_data:
        return picture.convert("RGB")
    white = Image.new("RGBA", picture.size, "white")
    return Image.alpha_composite(white, picture.convert("RGBA")).convert("RGB")


def _key(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _in_cache(content: bytes) -> Path:
    path = cache_folder("pictures") / _key(content)
    if not path.exists() or path.stat().st_size != len(content):
        path.write_bytes(content)
    return path


def _splits(source: Source) -> Mapping[str, Any] | None:
    """None if the source is no dataset."""
    if not is_path(source):
        is_dataset = is_from(source, "datasets") and hasattr(source, "column_names")
        return (
            (source if isinstance(source, Mapping) else {"train": source}) if is_dataset else None
        )
    path = os.fspath(source)
    if os.path.isdir(path) or could_be_hub_name(path) or is_parquet_file(path):
        return arrow.load_splits(path)
    return None


def _source_of(
    source: Source, name: str, column: str | None, options: ReadOptions
) -> PictureSource:
    named = tuple(split for split in options.splits if not os.path.isfile(split))
    if is_path(source) and os.path.isdir(source) and not folders.holds_arrow_files(source):
        # The splits of an imagefolder may each number their files from 1.
        is_split = len(named) == 1 and named[0] in folders.metadata_files(source)
        return Folder(Path(source, *named) if is_split else Path(source))
    if is_from(source, "datasets") and hasattr(source, "column_name"):  # dataset["image"]
        source, column = source.source, source.column_name
    if splits := _splits(source):
        from datasets import concatenate_datasets

        wanted = replace(options, splits=named if len(splits) > 1 else ())
        chosen, _ = arrow.chosen_splits(name, splits, wanted)
        return Column(name, concatenate_datasets(chosen), column, options)
    if isinstance(source, Mapping | list | tuple):
        return InMemory(source)
    raise BlindcapError(
        f"--images {source if is_path(source) else excerpt(source)} is no folder and no dataset. "
        "Name the one that holds the pictures."
    )
