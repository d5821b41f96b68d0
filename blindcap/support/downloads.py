"""Files that are fetched once into the cache."""

from __future__ import annotations

import hashlib
from pathlib import Path

from blindcap.support.errors import BlindcapError, first_line
from blindcap.support.files import cache_folder, explain_write_error

# How long a server may stay silent. A download as a whole may take as long as it needs.
_TIMEOUT_SECONDS = 30
_ATTEMPTS_WITHOUT_PROGRESS = 3


def cached_download(url: str, name: str, sha256: str | None = None) -> Path:
    """The file `name` in the cache. What an interrupted download left is continued, which pooch
    cannot do, and COCO's annotations are 241 MB."""
    from filelock import FileLock
    from requests import RequestException

    path = cache_folder("downloads") / name
    if _is_right(path, sha256):
        return path  # Without the lock, which a cache that is only readable could not give.
    partial = path.with_name(f"{name}.part")
    fix = f"Run again, or fetch it another way and save it as {path}."
    try:
        with FileLock(f"{path}.lock"):
            if not _is_right(path, sha256):
                _continue_download(url, partial)
                partial.replace(path)
    except RequestException as error:
        raise BlindcapError(f"Cannot download {url} ({first_line(error)[:200]}). {fix}") from None
    except OSError as error:
        raise explain_write_error(path, error) from None
    if not _is_right(path, sha256):
        path.unlink()
        raise BlindcapError(f"What came from {url} has another SHA256 than expected. {fix}")
    return path


def _is_right(path: Path, sha256: str | None) -> bool:
    if not path.is_file():
        return False
    return not sha256 or hashlib.sha256(path.read_bytes()).hexdigest() == sha256


def _continue_download(url: str, partial: Path) -> None:
    import requests

    partial.touch()
    failures = 0
    while True:
        size = partial.stat().st_size
        try:
            return _append_rest(url, partial, size)
        except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
            failures = 0 if partial.stat().st_size > size else failures + 1
            if failures == _ATTEMPTS_WITHOUT_PROGRESS:
                raise


def _append_rest(url: str, partial: Path, size: int) -> None:
    import requests
    from tqdm import tqdm

    headers = {"Range": f"bytes={size}-", "Accept-Encoding": "identity"}
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as reply:
        if reply.status_code == requests.codes.range_not_satisfiable:
            return  # Nothing was missing.
        reply.raise_for_status()
        continues = reply.status_code == requests.codes.partial_content
        total = int(reply.headers.get("Content-Length", 0)) or None
        with (
            open(partial, "ab" if continues else "wb") as file,
            tqdm(total=total, desc="Downloading", unit="B", unit_scale=True, delay=2) as progress,
        ):
            for chunk in reply.iter_content(1 << 16):
                progress.update(file.write(chunk))
