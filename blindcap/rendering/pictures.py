"""The images themselves, for the examples on the page."""

from __future__ import annotations

import base64
import io
import os
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from blindcap.support.errors import counted
from blindcap.support.notices import warn

MOST_EMBEDDED = 300
_THUMBNAIL = (320, 320)


def _thumbnail(path: Path) -> str | None:
    from PIL import Image, ImageOps

    buffer = io.BytesIO()
    try:
        with Image.open(path) as picture:
            small = ImageOps.exif_transpose(picture).convert("RGB")
            small.thumbnail(_THUMBNAIL)
            small.save(buffer, "JPEG", quality=70)
    except (OSError, ValueError, Image.DecompressionBombError):
        return None  # The page says that it has no picture.
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()


def picture_sources(pictures: Mapping[str, Path], page_folder: Path) -> dict[str, str | None]:
    """A few pictures go into the page. Many would slow it down, and are linked where they lie."""
    if len(pictures) <= MOST_EMBEDDED:
        thumbnails = {image: _thumbnail(path) for image, path in pictures.items()}
        if unreadable := [pictures[image] for image, found in thumbnails.items() if not found]:
            warn(
                f"{counted(len(unreadable), 'picture')} cannot be read, "
                f"such as {unreadable[0].name}."
            )
        return thumbnails
    return {
        image: _address(path.resolve(), page_folder.resolve()) for image, path in pictures.items()
    }


def _address(picture: Path, page_folder: Path) -> str:
    try:
        return quote(Path(os.path.relpath(picture, page_folder)).as_posix())
    except ValueError:  # On Windows, no relative path leads to another drive.
        return picture.as_uri()
