"""The objects that images hold: COCO's instances, AMBER's annotations, or `{id: [names]}`."""

from __future__ import annotations

import json
import os
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from blindcap.reading.decoding import read_text
from blindcap.reading.ids import image_id
from blindcap.reading.parts import file_and_part
from blindcap.support.errors import BlindcapError, excerpt, first_line

_SHAPES = (
    "Give COCO's instances_*.json or its zip, AMBER's annotations.json, "
    'or {"42": ["dog", "frisbee"], ...}.'
)


@dataclass
class Labels:
    present: list[str] = field(default_factory=list)
    likely: list[str] | None = None  # AMBER's: absent, but likely to be hallucinated.


def read_json(text: str) -> Any:
    """One document, or a list of those that stand one on each line."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        return [json.loads(line) for line in text.split("\n") if line.strip()]


def read_objects(sources: Any) -> dict[str, Labels]:
    """By image, from paths, dicts or pycocotools objects. Several are pooled."""
    objects: dict[str, Labels] = {}
    is_several = isinstance(sources, list | tuple) and not any(map(_is_record, sources[:1]))
    for source in sources if is_several else [sources]:
        is_path = isinstance(source, str | os.PathLike)
        name = os.fspath(source) if is_path else "objects"
        try:
            for document in _documents(name) if is_path else [getattr(source, "dataset", source)]:
                for image, present, likely in _entries(document):
                    labels = objects.setdefault(image_id(image), Labels())
                    if likely is None:
                        labels.present += (n for n in _plain(present) if n not in labels.present)
                    else:
                        labels.present, labels.likely = _plain(present), _plain(likely)
        except BlindcapError:
            raise
        except (
            LookupError,
            TypeError,
            AttributeError,
            ValueError,
            RecursionError,
            zipfile.BadZipFile,
        ) as error:
            problem = f"it lacks {error}" if isinstance(error, KeyError) else first_line(error)
            raise BlindcapError(
                f"{name} holds no labels of objects ({problem}). {_SHAPES}"
            ) from None
    return objects


def _is_record(value: Any) -> bool:
    return isinstance(value, Mapping) and not {"truth", "present"}.isdisjoint(value)


def _plain(names: Iterable[str]) -> list[str]:
    return [" ".join(name.lower().replace("_", " ").split()) for name in names]


def _documents(source: str) -> Iterator[Any]:
    """Of COCO's zip the instances files: all of them, or the one of `annotations.zip:val2014`."""
    path, part = file_and_part(source)
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            wanted = re.compile(rf"(.*/)?instances_{re.escape(part) if part else '.*'}\.json")
            names = list(filter(wanted.fullmatch, archive.namelist()))
            if names or part:
                for name in names or [f"instances_{part}.json"]:
                    yield json.loads(archive.read(name), object_hook=_without_outlines)
                return
    yield read_json(read_text(source))


def _without_outlines(record: dict[str, Any]) -> dict[str, Any]:
    """They are nine tenths of an instances file, and would take gigabytes."""
    record.pop("segmentation", None)
    return record


def _entries(document: Any) -> Iterator[tuple[Any, Any, Any]]:
    """An image, its objects, and those likely to be hallucinated if the file tells them."""
    if isinstance(document, list | tuple) or _is_record(document):
        for record in [document] if isinstance(document, Mapping) else document:
            # AMBER's other records are questions, with "yes" or "no" as their truth.
            if isinstance(present := record.get("present", record.get("truth")), list):
                likely = record.get("likely_hallucinated", record.get("hallu"))
                yield record["image_id" if "image_id" in record else "id"], present, likely
            elif present is None:
                raise KeyError("truth")
    elif "annotations" not in document:
        for image, names in document.items():
            if isinstance(names, str):
                raise TypeError(f"image {excerpt(image)} has a string, not a list")
            yield image, names, None
    else:
        name_of = {category["id"]: category["name"] for category in document["categories"]}
        # An image that is listed and has no annotation was labelled: it holds none of the objects.
        for image in document.get("images", []):
            yield image["id"], [], None
        for annotation in document["annotations"]:
            yield annotation["image_id"], [name_of[annotation["category_id"]]], None
