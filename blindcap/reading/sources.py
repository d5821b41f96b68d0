"""What a user gave as predictions: which are systems, which are runs, and their names."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import PurePath
from typing import Any, TypeAlias

from blindcap.reading.captions import ReadOptions
from blindcap.reading.column_names import is_caption_name, is_id_name
from blindcap.reading.memory import is_table
from blindcap.reading.parts import file_and_part
from blindcap.reading.replies import is_reply
from blindcap.reading.table import SAMPLED_ROWS
from blindcap.support.errors import BlindcapError, excerpt

# A path, a list of paths, or any of the objects that docs/python-api.md lists.
Source: TypeAlias = Any


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def looks_like_caption(path: str) -> bool:
    return " " in path and not os.path.exists(path) and not re.search(r"[/\\]|\.\w+$", path)


def is_path_list(value: object) -> bool:
    return isinstance(value, list | tuple) and bool(value) and all(map(is_path, value))


def paths_in(source: Source) -> list[str]:
    """The files that a source names."""
    entries = source if isinstance(source, list | tuple) else [source]
    paths = (file_and_part(os.fspath(entry))[0] for entry in entries if is_path(entry))
    return list(filter(os.path.isfile, paths))


def named_sources(predictions: Source, by_position: bool) -> dict[str, list[Source]]:
    """Each system's runs, by its name."""
    if isinstance(predictions, Mapping) and not is_table(predictions):
        runs = {str(name): _runs_in(value, by_position) for name, value in predictions.items()}
        return runs if runs and all(runs.values()) else {"predictions": [predictions]}
    if is_path(predictions):
        predictions = [predictions]
    elif by_position or not is_path_list(predictions):
        return {"predictions": [predictions]}
    elif looks_like_caption(os.fspath(predictions[0])):
        raise BlindcapError(
            f"predictions: {excerpt(predictions[0])} is no file. The references have image ids, "
            'so give the captions with theirs: {42: "a dog runs", ...}.'
        )
    return dict(paths_by_name(predictions))


def paths_by_name(arguments: Sequence[Any]) -> dict[str, list[str]]:
    """Several paths share a name only if each is written `name=path`."""
    given: list[tuple[str | None, str]] = []
    for argument in map(os.fspath, arguments):
        name, equals, rest = argument.partition("=")
        is_named = (
            equals and name and not os.path.exists(argument) and not re.search(r"[/\\]", name)
        )
        given += [
            (name if is_named else None, path) for path in _expanded(rest if is_named else argument)
        ]
    unnamed = [path for name, path in given if name is None]
    own_names = {path: _own_name(path, unnamed) for path in unnamed}
    by_name: dict[str, list[str]] = {}
    for chosen, path in given:
        by_name.setdefault(chosen or own_names[path], []).append(path)
    for name in own_names.values():
        if len(by_name[name]) > 1:
            first, second = by_name[name][:2]
            raise BlindcapError(
                f"{first} and {second} would both be called {name!r}. Name them apart, as in "
                f"first={first} second={second}."
            )
    return by_name


def named_paths(arguments: Sequence[Any], kind: str, flag: str) -> dict[str, str]:
    """For what cannot have runs."""
    by_name = paths_by_name(arguments)
    for name, paths in by_name.items():
        if len(paths) > 1:
            raise BlindcapError(
                f"{paths[0]} and {paths[1]} would both be the {kind} {name!r}. "
                f"Name them apart, as in {flag} first={paths[0]} second={paths[1]}."
            )
    return {name: path for name, (path,) in by_name.items()}


def _expanded(path: str) -> list[str]:
    """A shell leaves the pattern in `ours=runs/*/preds.json` as it is."""
    return [path] if os.path.exists(path) else sorted(glob.glob(path)) or [path]


def _stem(path: str) -> str:
    base = re.sub(r"\.(gz|bz2|xz|zst|zip)$", "", os.path.basename(os.path.normpath(path)))
    return file_and_part(path)[1] or (base if os.path.isdir(path) else os.path.splitext(base)[0])


def _own_name(path: str, paths: Sequence[str]) -> str:
    """Its stem, or that of its part. Among namesakes, the part of its path that differs."""
    namesakes = {os.path.abspath(other) for other in paths if _stem(other) == _stem(path)}
    if len(namesakes) < 2:
        return _stem(path)
    every = [PurePath(other).parts for other in namesakes]
    start = len(os.path.commonprefix(every))
    end = len(os.path.commonprefix([parts[start:][::-1] for parts in every]))
    parts = PurePath(os.path.abspath(path)).parts
    return "/".join(parts[start : len(parts) - end]) or _stem(path)


def _runs_in(value: object, by_position: bool) -> list[Source]:
    """The runs that a value of a dict holds. It holds none if it is one image's caption."""
    if isinstance(value, list) and value and all(_is_run(item, by_position) for item in value):
        return value
    return [value] if _is_system(value, by_position) else []


def _is_run(item: Any, by_position: bool) -> bool:
    if isinstance(item, str):
        return os.path.isfile(file_and_part(item)[0])
    if isinstance(item, Mapping):  # Otherwise it is one record of a list.
        fields = [key for key in islice(item, SAMPLED_ROWS) if isinstance(key, str)]
        if any(is_caption_name(k, ReadOptions()) or is_id_name(k, ReadOptions()) for k in fields):
            return False
        if len(item) < 2:
            return False
    return _is_system(item, by_position)


def _is_system(value: object, by_position: bool) -> bool:
    """Whether a value of a dict is a whole system's predictions, and not one image's."""
    if is_reply(value) and not (by_position and isinstance(value, list)) and not _has_ids(value):
        return False
    if isinstance(value, list):
        are_results = bool(value) and isinstance(value[0], Mapping) and "image_id" in value[0]
        return by_position or (are_results and len({str(v.get("image_id")) for v in value}) > 1)
    if isinstance(value, Mapping) and not is_table(value):
        is_scores = all(isinstance(item, int | float) for item in value.values())
        return not (by_position or "caption" in value or (value and is_scores))
    return isinstance(value, os.PathLike) or is_table(value)


def _has_ids(value: Any) -> bool:
    return isinstance(value, list) and any(is_id_name(key, ReadOptions()) for key in value[0])
