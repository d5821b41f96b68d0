"""Captions read with pictures: each picture once, from the cache, and shared among processes."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from blindcap.models.sharding import progress_bar, shared_out
from blindcap.reading.pictures import Pictures
from blindcap.support.cache import TextCache
from blindcap.support.checksums import digest

if TYPE_CHECKING:
    from blindcap.models.teacher_forcing import Reader, Reading

_CACHE_VERSION = 1


def readings_of(
    reader: Reader, pictures: Pictures, wanted: Iterable[tuple[str, str]], name: str
) -> dict[tuple[str, str], Reading]:
    """For each pair of an image and a caption."""
    by_image: dict[str, list[str]] = {}
    for image, caption in dict.fromkeys(wanted):
        by_image.setdefault(image, []).append(caption)
    identity = reader.identity
    cache = TextCache("readings", _CACHE_VERSION, digest(identity)) if identity else None

    def of_picture(image: str) -> list[Reading]:
        picture = pictures.key(image)
        keys = {digest((picture, str(caption))): caption for caption in by_image[image]}
        known = cache.get(keys) if cache else {}
        if lacking := [key for key in keys if key not in known]:
            found = reader.read(pictures.opened(image), [keys[key] for key in lacking])
            new = dict(zip(lacking, map(json.dumps, found), strict=True))
            known |= new
            if cache:
                cache.put(new)
        return [json.loads(known[key]) for key in keys]

    def of_share(images: Sequence[str]) -> list[list[Reading]]:
        found = []
        with progress_bar(f"Sight of {name}", len(images)) as bar:
            for image in images:
                found.append(of_picture(image))
                bar.update()
        return found

    answers = shared_out(list(by_image), of_share)
    return {
        (image, caption): reading
        for (image, captions), readings in zip(by_image.items(), answers, strict=True)
        for caption, reading in zip(captions, readings, strict=True)
    }
