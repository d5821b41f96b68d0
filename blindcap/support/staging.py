"""Putting a set of files in place whole or not at all, whatever interrupts it.

The files are written to a hidden folder. Before the first one moves, that folder gets a copy of
every file that will be replaced or removed, and a journal. While the journal exists the move can be
undone: by this process after an error or Ctrl-C, or by the next one after a kill.
"""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from blindcap.support.files import dump_json, explain_write_error

_PREFIX = ".blindcap-partial-"
_JOURNAL = "journal.json"


class _Change(NamedTuple):
    name: str
    existed: bool
    stamp: list[int] | None  # Of the new file, which a rename keeps. None if there is no new one.


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder that goes again, if need be with the next run in `parent`.

    It is no `mkdtemp` folder, since on Windows files would keep its access for the owner alone.
    """
    parent.mkdir(parents=True, exist_ok=True)
    recover(parent)
    scratch = parent / f"{_PREFIX}{os.urandom(6).hex()}"
    with _lock_of(scratch):
        try:
            scratch.mkdir()
            yield scratch
        finally:
            with suppress(OSError):  # What cannot be undone now keeps its journal for the next run.
                _undo_and_remove(scratch)


def recover(folder: Path) -> None:
    """Undo and delete what killed runs have left in the folder."""
    for scratch in {path.with_suffix("") for path in folder.glob(f"{_PREFIX}*")}:
        with suppress(OSError), _lock_of(scratch):
            _undo_and_remove(scratch)


def _lock_of(scratch: Path) -> AbstractContextManager[object]:
    """This kind works on any file system and leaves no file. A dead holder's is broken."""
    from filelock import SoftFileLock

    return SoftFileLock(f"{scratch}.lock", timeout=0.1)


@contextmanager
def staged(
    folder: os.PathLike[str] | str, last: str | None = None, removed: Sequence[str] = ()
) -> Iterator[Path]:
    """Yield an empty folder whose files move into `folder` once all are written.

    The file named `last` vouches for the others: it goes before they are replaced and comes back
    after them. The names that are in `removed` by then are deleted in the same move.
    For a folder of the user's, use `outputs.Destination`, which guards what is there.
    """
    try:
        with scratch_folder(Path(folder)) as scratch:
            (scratch / "new").mkdir()
            yield scratch / "new"
            _move(scratch, last, removed)
    except OSError as error:
        raise explain_write_error(error.filename2 or folder, error) from None


def write_json(path: os.PathLike[str] | str, value: object, indent: int | None = 1) -> None:
    with staged(Path(path).parent) as staging:
        dump_json(staging / Path(path).name, value, indent)


def files_in(folder: Path) -> dict[str, Path]:
    """By their names from the folder on, with forward slashes."""
    return {p.relative_to(folder).as_posix(): p for p in sorted(folder.rglob("*")) if p.is_file()}


def _stamp(path: Path) -> list[int] | None:
    return [path.stat().st_size, path.stat().st_mtime_ns] if path.exists() else None


def _move(scratch: Path, last: str | None, removed: Sequence[str]) -> None:
    target, new = scratch.parent, files_in(scratch / "new")
    for path in new.values():
        with open(path, "rb+") as file:
            os.fsync(file.fileno())
    names = sorted([*removed, *new], key=lambda name: name == last)
    changes = [_Change(n, (target / n).exists(), _stamp(scratch / "new" / n)) for n in names]
    for number, change in enumerate(changes):
        if change.existed:
            _keep_copy(target / change.name, scratch / f"old-{number}")
    dump_json(scratch / _JOURNAL, changes)
    for name in filter(None, [last, *removed]):
        (target / name).unlink(missing_ok=True)
    for name in (name for name in names if name in new):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        os.replace(new[name], target / name)
    (scratch / _JOURNAL).unlink()


def _keep_copy(path: Path, copy: Path) -> None:
    try:
        os.link(path, copy)
    except OSError:  # Memory sticks and some network drives have no hard links.
        shutil.copy2(path, copy)


def _undo_and_remove(scratch: Path) -> None:
    try:
        changes = [_Change(*row) for row in json.loads((scratch / _JOURNAL).read_bytes())]
    except (FileNotFoundError, ValueError):  # No file has moved, or all have.
        changes = []
    for number, change in enumerate(changes):
        path, old = scratch.parent / change.name, scratch / f"old-{number}"
        # Any other file there is the old one still, or the user's.
        is_ours = _stamp(path) in (None, change.stamp) and ".." not in Path(change.name).parts
        if is_ours and old.exists():
            os.replace(old, path)
        elif is_ours and not change.existed:
            path.unlink(missing_ok=True)
    (scratch / _JOURNAL).unlink(missing_ok=True)
    shutil.rmtree(scratch, ignore_errors=True)
