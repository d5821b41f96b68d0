"""The pictures in a folder, by image id."""

from __future__ import annotations

import os
from collections.abc import Sequence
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
    def _by_id(self) -> dict[str, Path]:
        paths = sorted(path for path in self.folder.rglob("*") if is_file_name(path.name))
        names = [(path.relative_to(self.folder).as_posix(), path) for path in paths]
        names += [(path.name, path) for path in paths] + [(path.stem, path) for path in paths]
        by_id: dict[str, Path] = {}
        for name, path in names:
            with suppress(BlindcapError):
                by_id.setdefault(image_id(name), path)
        return by_id

    def paths(self, images: Sequence[str]) -> list[Path | None]:
        """Each image's file anywhere under the folder, by the rules that match ids to names."""
        if missing := [image for image in dict.fromkeys(images) if image not in self._by_id]:
            warn(
                f"{self.folder.name} has no picture of {len(missing):,} of the "
                f"{len(set(images)):,} images, such as {missing[0]}."
            )
        return list(map(self._by_id.get, images))
