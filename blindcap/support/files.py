"""Small things about files: where the cache lives, safe names, and blindcap's own JSON."""

from __future__ import annotations

import errno
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from blindcap.support.errors import BlindcapError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_OWNER_ONLY = 0o700


def cache_dir() -> Path:
    if chosen := os.environ.get("BLINDCAP_CACHE"):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("blindcap")


def cache_folder(name: str) -> Path:
    """A folder of the cache that only its owner can read, since it holds users' captions.

    BLINDCAP_CACHE may name a folder with other uses, so one that exists keeps its permissions.
    """
    folder = cache_dir() / name
    with suppress(OSError):  # A cache may be only readable. Whoever writes to it will say so.
        folder.parent.mkdir(_OWNER_ONLY, parents=True, exist_ok=True)
        folder.mkdir(_OWNER_ONLY, exist_ok=True)
        folder.chmod(_OWNER_ONLY)
        if not os.environ.get("BLINDCAP_CACHE"):
            folder.parent.chmod(_OWNER_ONLY)
    return folder


def display_name(source: str) -> str:
    """A Hub name whole, a path without the folders that are nobody else's business."""
    return os.path.basename(os.path.abspath(source)) if os.path.exists(source) else source


def explain_write_error(path: os.PathLike[str] | str, error: OSError) -> BlindcapError:
    full = error.errno in NO_ROOM
    fix = "Free some disk space and run again" if full else "Choose a folder you can write to"
    if isinstance(error, PermissionError) and os.path.isfile(path):
        fix = "Close the program that has it open, or choose another folder"
    return BlindcapError(f"Cannot write {path}: {error.strerror or error}. {fix}.")


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """A folder that goes again. If it has no room, the error says so and names the way out."""
    import tempfile

    fix = "Free some space there, or name another folder in the environment variable TMPDIR."
    try:
        folder = tempfile.TemporaryDirectory(prefix="blindcap-")
    except OSError as error:
        raise BlindcapError(f"Cannot make a temporary folder ({error}). {fix}") from None
    with folder as name:
        try:
            yield Path(name)
        except OSError as error:
            if error.errno not in NO_ROOM:
                raise
            finding = f"The temporary folder {Path(name).parent} is full ({error.strerror})"
            raise BlindcapError(f"{finding}. {fix}") from None


def check_writable(folder: os.PathLike[str] | str) -> None:
    """Fail now, before the long work, if `folder` could not take the results."""
    existing = next(
        p for p in (Path(folder).absolute(), *Path(folder).absolute().parents) if p.exists()
    )
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise BlindcapError(
            f"Cannot write {folder}: {existing} is not a writable folder. Choose another."
        )


def share_like_new_files(folder: Path) -> None:
    """Give a folder's files the usual permissions. safetensors writes for the owner alone."""
    probe = folder / ".permissions"
    probe.touch()
    mode = probe.stat().st_mode
    probe.unlink()
    for path in folder.iterdir():
        if path.is_file():
            path.chmod(mode)


def file_stems(names: Iterable[str]) -> dict[str, str]:
    """For each system a stem that is safe in a path, and its own even where case is ignored."""
    stems: dict[str, str] = {}
    for name in names:
        stem = re.sub(r"[^\w-]+", "_", name)[:50].strip("_") or "system"
        taken = {other.lower() for other in stems.values()}
        while stem.lower() in taken:
            stem = f"{stem}_{len(stems) + 1}"
        stems[name] = stem
    return stems


def visible_files(folder: Path) -> list[Path]:
    return [p for p in folder.glob("*") if not p.name.startswith(".")] if folder.is_dir() else []


def dump_json(path: Path, value: object, indent: int | None = 1) -> None:
    path.write_text(json.dumps(value, indent=indent, allow_nan=False) + "\n", encoding="utf-8")


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    """One of blindcap's own JSON files, unless it is damaged or from a later release."""
    try:
        content: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
        version = int(str(content["format_version"]))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise BlindcapError(f"{path} is damaged ({error}). Restore it from a copy.") from None
    if version > newest:
        raise BlindcapError(
            f"{path} has format version {version}, and this release reads up to {newest}. "
            "Upgrade blindcap."
        )
    return content
