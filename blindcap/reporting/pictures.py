"""The images themselves, for the examples on the page."""

from __future__ import annotations

import base64
import io
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from blindcap.reading.ids import image_id, is_file_name
from blindcap.support.errors import BlindcapError
from blindcap.support.notices import warn

MOST_EMBEDDED = 300
_THUMBNAIL = (320, 320)


def find_pictures(folder: Path, images: Sequence[str]) -> dict[str, Path]:
    """Each image's file, anywhere under the folder, by the rules that match ids to file names."""
    if not folder.is_dir():
        raise BlindcapError(
            f"--images {folder} is no folder. Name the one that holds the pictures."
        )
    paths = sorted(path for path in folder.rglob("*") if is_file_name(path.name))
    by_id: dict[str, Path] = {}
    for spell in (lambda p: p.relative_to(folder).as_posix(), lambda p: p.name, lambda p: p.stem):
        for path in paths:
            with suppress(BlindcapError):
                by_id.setdefault(image_id(spell(path)), path)
    found = {image: by_id[image] for image in images if image in by_id}
    if len(found) < len(images):
        example = next(image for image in images if image not in found)
        warn(
            f"{folder.name} has no picture of {len(images) - len(found):,} of the "
            f"{len(images):,} images, such as {example}."
        )
    return found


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
        return {image: _thumbnail(path) for image, path in pictures.items()}
    relative = {i: os.path.relpath(p.resolve(), page_folder.resolve()) for i, p in pictures.items()}
    return {image: quote(Path(path).as_posix()) for image, path in relative.items()}
