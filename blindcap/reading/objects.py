"""The objects that images hold: COCO's instances files, or `{id: [names]}`."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

from blindcap.reading.decoding import read_text
from blindcap.reading.ids import image_id
from blindcap.support.errors import BlindcapError, excerpt, first_line

_SHAPES = 'Give COCO\'s instances_*.json, or {"42": ["dog", "frisbee"], ...}.'


def read_objects(sources: Any) -> dict[str, set[str]]:
    """Object names by image, from paths, dicts or pycocotools objects. Several are pooled."""
    objects: dict[str, set[str]] = {}
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        is_path = isinstance(source, str | os.PathLike)
        name = os.fspath(source) if is_path else "objects"
        text = read_text(name) if is_path else None
        try:
            document: Any = getattr(source, "dataset", source) if text is None else json.loads(text)
            for image, names in _entries(document):
                lower_case = (" ".join(label.lower().replace("_", " ").split()) for label in names)
                objects.setdefault(image_id(image), set()).update(lower_case)
        except (KeyError, TypeError, AttributeError, ValueError, RecursionError) as error:
            problem = f"it lacks {error}" if isinstance(error, KeyError) else first_line(error)
            raise BlindcapError(
                f"{name} holds no labels of objects ({problem}). {_SHAPES}"
            ) from None
    return objects


def _entries(document: Mapping[Any, Any]) -> Iterator[tuple[Any, Any]]:
    if "annotations" not in document:
        for image, names in document.items():
            if isinstance(names, str):
                raise TypeError(f"image {excerpt(image)} has a string, not a list")
            yield image, names
        return
    name_of = {category["id"]: category["name"] for category in document["categories"]}
    # An image that is listed and has no annotation was labelled: it holds none of the objects.
    for image in document.get("images", []):
        yield image["id"], []
    for annotation in document["annotations"]:
        yield annotation["image_id"], [name_of[annotation["category_id"]]]
