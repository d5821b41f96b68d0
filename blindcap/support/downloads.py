"""Files that are fetched once into the cache."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from blindcap.support.errors import BlindcapError, first_line
from blindcap.support.files import cache_dir, explain_write_error
from blindcap.support.locks import holding

# How long a server may stay silent. A download as a whole may take as long as it needs.
TIMEOUT_SECONDS = 30
SECONDS_FOR_OTHER_DOWNLOAD = 1800
_ATTEMPTS_WITHOUT_PROGRESS = 3


def cached_download(url: str, name: str, sha256: str | None = None) -> Path:
    """The file `name` in the cache. What an interrupted download left is continued."""
    import pooch
    from filelock import Timeout
    from requests import RequestException

    path = cache_dir() / "downloads" / name
    if path.is_file() and (not sha256 or pooch.file_hash(str(path)) == sha256):
        return path  # Without the lock, which a cache that is only readable could not give.
    partial = path.with_name(f"{name}.part")

    def download(url: str, output_file: str, _: Any) -> None:
        _continue_download(url, partial)
        partial.replace(output_file)

    pooch.get_logger().setLevel("WARNING")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with holding(Path(f"{path}.lock"), SECONDS_FOR_OTHER_DOWNLOAD):
            pooch.retrieve(url, sha256 and f"sha256:{sha256}", name, path.parent, None, download)
    except (RequestException, ValueError) as error:
        raise BlindcapError(
            f"Cannot download {url} ({first_line(error)[:200]}). Run again to continue, "
            f"or fetch it another way and save it as {path}."
        ) from None
    except Timeout as error:
        raise BlindcapError(
            f"Another process is downloading {url}. Run again when it has ended. If there is "
            f"none, delete {error.lock_file} first."
        ) from None
    except OSError as error:
        raise explain_write_error(path, error) from None
    return path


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
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as reply:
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
