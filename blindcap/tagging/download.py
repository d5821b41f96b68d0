"""Fetching spaCy's English pipeline from its official sources into the user's cache."""

from __future__ import annotations

import logging
import os
import shutil
import subprocess
import tempfile
import urllib.request
import zipfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from blindcap.errors import BlindcapError, first_line
from blindcap.files import explain_write_error

logger = logging.getLogger(__name__)

RELEASES_URL = "https://github.com/explosion/spacy-models/releases/download"
TIMEOUT_SECONDS = 10
_MICROMAMBA_SECONDS = 90


def _from_conda_forge(name: str, version: str, folder: Path) -> None:
    micromamba = shutil.which("micromamba")
    if micromamba is None:
        raise FileNotFoundError("micromamba is not on the PATH")
    command = [micromamba, "create", "-y", "-q", "-p", str(folder / "conda"), "--no-deps"]
    command += ["--override-channels", "-c", "conda-forge", f"spacy-model-{name}={version}"]
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_MICROMAMBA_SECONDS
    )
    if done.returncode:
        raise OSError(f"micromamba exited with status {done.returncode}")


def _fetch_wheel(url: str, folder: Path) -> None:
    wheel = folder / "pipeline.whl"
    with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as reply, open(wheel, "wb") as file:
        shutil.copyfileobj(reply, file)
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)


def _from_release(name: str, version: str, folder: Path) -> None:
    base = os.environ.get("BLINDCAP_SPACY_RELEASES", RELEASES_URL).rstrip("/")
    _fetch_wheel(f"{base}/{name}-{version}/{name}-{version}-py3-none-any.whl", folder)


def _from_hub(name: str, version: str, folder: Path) -> None:
    from huggingface_hub import HfApi

    api, repo = HfApi(token=False), f"spacy/{name}"
    # Unlike the download, this call takes a time-out, so a silent host is given up quickly.
    api.model_info(repo, timeout=TIMEOUT_SECONDS)
    api.snapshot_download(repo, local_dir=folder / "hub", ignore_patterns=["*.whl"])


_SOURCES: dict[str, Callable[[str, str, Path], None]] = {
    "conda-forge": _from_conda_forge,
    "spaCy's releases": _from_release,
    "the Hugging Face Hub": _from_hub,
}


def download_pipeline(name: str, version: str, destination: Path) -> None:
    """Leave the pipeline at `destination`, whole or not at all."""
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{destination}.lock"):
            if not (destination / "config.cfg").exists():
                _try_sources(name, version, destination)
    except OSError as error:
        raise BlindcapError(
            f"{explain_write_error(destination, error)} BLINDCAP_CACHE sets the cache folder."
        ) from None


def _try_sources(name: str, version: str, destination: Path) -> None:
    failures = []
    for source, fetch in _SOURCES.items():
        with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
            try:
                fetch(name, version, Path(scratch))
                found = [path.parent for path in Path(scratch).rglob("config.cfg")]
                if not found or not (found[0] / "meta.json").exists():
                    raise FileNotFoundError("what arrived is no spaCy pipeline")
            except Exception as error:  # Whatever went wrong, the next source may work.
                failures.append(f"  {source}: {first_line(error)}")
                continue
            shutil.rmtree(destination, ignore_errors=True)
            os.replace(found[0], destination)
            logger.info("Fetched the tagger %s from %s into %s.", name, source, destination)
            return
    raise BlindcapError(
        f"The tagger {name} is not installed, and no source answered:\n"
        + "\n".join(failures)
        + f"\nWith a network, run one of:\n  python -m spacy download {name}\n"
        f"  conda install -c conda-forge spacy-model-{name}\n"
        "Or copy the pipeline's folder to this machine and pass it as --tagger."
    )
