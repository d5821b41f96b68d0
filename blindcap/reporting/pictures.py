"""The images themselves, for the examples on the page."""

from __future__ import annotations

import base64
import io
from collections.abc import Sequence
from pathlib import Path

from blindcap.reading.pictures import Pictures
from blindcap.support.notices import warn

_MOST_EMBEDDED = 300
_THUMBNAIL = (320, 320)


def picture_sources(
    pictures: Pictures | None, images: Sequence[str], folder: Path
) -> dict[str, str | None]:
    """A few pictures go into the page. Many would slow it down, and go into a folder beside it."""
    if pictures is None:
        return {}
    found = [image for image in images if image in pictures]
    sources: dict[str, str | None] = dict.fromkeys(found)
    for number, image in enumerate(found):
        if picture := pictures.open(image):
            picture.thumbnail(_THUMBNAIL)
            picture.save(buffer := io.BytesIO(), "JPEG", quality=70)
            if len(found) <= _MOST_EMBEDDED:
                encoded = base64.b64encode(buffer.getvalue()).decode()
                sources[image] = f"data:image/jpeg;base64,{encoded}"
            else:
                (folder / "pictures").mkdir(exist_ok=True)
                (folder / f"pictures/{number}.jpg").write_bytes(buffer.getvalue())
                sources[image] = f"pictures/{number}.jpg"
    if lacking := [image for image in images if not sources.get(image)]:
        warn(
            "the page has no picture of {lacking} of the {images:image}, such as {example}. They "
            "are missing or cannot be read.",
            about=pictures.name,
            lacking=len(lacking),
            images=len(images),
            example=lacking[0],
        )
    return sources
