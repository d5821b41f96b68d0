"""Where pictures are kept: in a folder, in a column of a dataset, or in a list."""

from __future__ import annotations

import filecmp
import io
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any, Protocol

from blindcap.reading.captions import ReadOptions
from blindcap.reading.column_names import ID_NAMES, first_present
from blindcap.reading.formats.arrow import picture_columns
from blindcap.reading.ids import image_id, is_file_name, line_id, unwrapped
from blindcap.support.errors import BlindcapError, listed


class PictureSource(Protocol):
    @property
    def images(self) -> Collection[str]:
        """One id for each picture."""

    def __contains__(self, image: str) -> bool: ...

    def stored(self, image: str) -> Path | bytes | None:
        """The picture's file, or the content that its file would have."""


def _ids_of(path: PurePath) -> set[str]:
    """Those that could name a file: its path or its name, with or without the suffix."""
    images = set()
    for name in (path.as_posix(), path.with_suffix("").as_posix(), path.name, path.stem):
        with suppress(BlindcapError):
            images.add(image_id(name))
    return images


class Folder:
    """It is searched when a picture is first asked for."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @cached_property
    def _files(self) -> list[Path]:
        paths = sorted(self._folder.rglob("*"))
        return [p.relative_to(self._folder) for p in paths if is_file_name(p.name) and p.is_file()]

    @cached_property
    def _by_id(self) -> dict[str, list[Path]]:
        by_id: dict[str, list[Path]] = {}
        for path in self._files:
            for image in _ids_of(path):
                by_id.setdefault(image, []).append(self._folder / path)
        return by_id

    @property
    def images(self) -> list[str]:
        return list(dict.fromkeys(image_id(path.as_posix()) for path in self._files))

    def __contains__(self, image: str) -> bool:
        return image in self._by_id

    def stored(self, image: str) -> Path:
        first, *others = self._by_id[image]
        for other in others:
            if not filecmp.cmp(first, other, shallow=False):
                raise BlindcapError(
                    f"--images: both {first} and {other} could be the picture of image {image}. "
                    "Name a folder that holds only one of them."
                )
        return first


class Column:
    """Of a `datasets` dataset, which stays on the disk. A row goes by its id and its position."""

    def __init__(self, name: str, dataset: Any, column: str | None, options: ReadOptions) -> None:
        columns = picture_columns(dataset.features.arrow_schema)
        chosen = first_present(columns, [column]) if column else columns
        if len(chosen) != 1:
            raise BlindcapError(
                f"{name} has no one column of pictures. Name it with --image-column; those with "
                f"pictures are {listed(columns) or 'none'}."
            )
        others = [other for other in dataset.column_names if other not in columns]
        self._id_columns = first_present(others, [*options.named_ids, *ID_NAMES])[:1]
        self._dataset = dataset.select_columns([*chosen, *self._id_columns]).with_format("arrow")
        self._column = chosen[0]

    def _cells(self, column: str) -> Iterator[Any]:
        return (cell for batch in self._dataset.iter(64) for cell in batch[column].to_pylist())

    @cached_property
    def _row_by_id(self) -> dict[str, int]:
        cells = (cell for column in self._id_columns for cell in self._cells(column))
        return {image_id(unwrapped(cell)): row for row, cell in enumerate(cells)}

    @property
    def spellings(self) -> dict[str, str]:
        cells = (unwrapped(cell) for column in self._id_columns for cell in self._cells(column))
        return {image_id(cell): cell for cell in cells if isinstance(cell, str)}

    @cached_property
    def _row_by_position(self) -> dict[str, int]:
        return {line_id(row + 1): row for row in range(len(self._dataset))}

    @cached_property
    def _row_by_name(self) -> dict[str, int]:
        """Without ids, by the name of a picture's file, unless several rows have it."""
        rows: dict[str, list[int]] = {}
        cells = () if self._id_columns else self._cells(self._column)
        for row, path in enumerate(map(unwrapped, cells)):
            for image in _ids_of(PurePath(path)) if path and isinstance(path, str) else ():
                rows.setdefault(image, []).append(row)
        return {image: found[0] for image, found in rows.items() if len(found) == 1}

    def _row(self, image: str) -> int | None:
        row = self._row_by_id.get(image, self._row_by_position.get(image))
        return self._row_by_name.get(image) if row is None else row

    @property
    def images(self) -> list[str]:
        return list(self._row_by_id or self._row_by_position)

    def __contains__(self, image: str) -> bool:
        return self._row(image) is not None

    def stored(self, image: str) -> Path | bytes | None:
        return _stored(self._dataset[self._row(image)][self._column].to_pylist()[0])


class InMemory:
    """PIL's images, paths or bytes: in a dict by id, or in a list by position."""

    def __init__(self, pictures: Mapping[Any, Any] | Sequence[Any]) -> None:
        if isinstance(pictures, Mapping):
            self._by_id = {image_id(raw): picture for raw, picture in pictures.items()}
        else:
            self._by_id = {line_id(n): picture for n, picture in enumerate(pictures, 1)}

    @property
    def images(self) -> list[str]:
        return list(self._by_id)

    def __contains__(self, image: str) -> bool:
        return image in self._by_id

    def stored(self, image: str) -> Path | bytes | None:
        return _stored(self._by_id[image])


def _stored(cell: Any) -> Path | bytes | None:
    if isinstance(cell, list):
        cell = cell[0] if len(cell) == 1 else None
    if isinstance(cell, Mapping):
        cell = cell.get("bytes") or cell.get("path")
    if hasattr(cell, "getexif"):
        file = io.BytesIO()
        cell.save(
            file, "TIFF" if cell.mode in ("CMYK", "YCbCr", "F") else "PNG", exif=cell.getexif()
        )
        return file.getvalue()
    if isinstance(cell, str | PurePath):
        return Path(cell)
    return cell if isinstance(cell, bytes) else None
