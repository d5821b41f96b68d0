"""The pictures in a folder, by image id."""

from __future__ import annotations

import filecmp
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from blindcap.reading.ids import image_id, is_file_name
from blindcap.support.errors import BlindcapError
from blindcap.support.notices import warn


class Pictures:
    """The folder is searched when a path is first asked for."""

    def __init__(self, folder: os.PathLike[str] | str) -> None:
        self.folder = Path(folder)
        if not self.folder.is_dir():
            raise BlindcapError(
                f"--images {folder} is no folder. Name the one that holds the pictures."
            )

    @cached_property
    def _by_id(self) -> dict[str, list[Path]]:
        """The files that an id could name: by their path or their name, with or without suffix."""
        by_id: dict[str, list[Path]] = {}
        for path in sorted(self.folder.rglob("*")):
            if not is_file_name(path.name) or not path.is_file():
                continue
            inside = path.relative_to(self.folder)
            images = set()
            for name in (
                inside.as_posix(),
                inside.with_suffix("").as_posix(),
                path.name,
                path.stem,
            ):
                with suppress(BlindcapError):
                    images.add(image_id(name))
            for image in images:
                by_id.setdefault(image, []).append(path)
        return by_id

    def _path(self, image: str) -> Path | None:
        if image not in self._by_id:
            return None
        first, *others = self._by_id[image]
        for other in others:
            if not filecmp.cmp(first, other, shallow=False):
                raise BlindcapError(
                    f"--images: both {first} and {other} could be the picture of image {image}. "
                    "Name a folder that holds only one of them."
                )
        return first

    def check(self, images: Iterable[str]) -> None:
        """Refuse an image that two different pictures could show."""
        for image in dict.fromkeys(images):
            self._path(image)

    def paths(self, images: Sequence[str]) -> list[Path | None]:
        """Each image's file anywhere under the folder, by the rules that match ids to names."""
        if missing := [image for image in dict.fromkeys(images) if image not in self._by_id]:
            warn(
                "no picture of {missing} of the {images} images, such as {example}.",
                about=self.folder.name,
                missing=len(missing),
                images=len(set(images)),
                example=missing[0],
            )
        return list(map(self._path, images))
