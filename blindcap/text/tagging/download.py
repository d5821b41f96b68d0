"""Fetching one of spaCy's small pipelines into the cache."""

from __future__ import annotations

import logging
import os
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock

from blindcap.support.checksums import is_intact, is_sealed, seal
from blindcap.support.downloads import cached_download
from blindcap.support.errors import BlindcapError, first_line
from blindcap.support.files import cache_folder
from blindcap.support.staging import scratch_folder

logger = logging.getLogger(__name__)

RELEASES_URL = "https://github.com/explosion/spacy-models/releases/download"
_MICROMAMBA_SECONDS = 90


def fetched(name: str, version: str) -> Path:
    """The pipeline's folder, which is there whole or not at all."""
    folder = cache_folder("taggers") / f"{name}-{version}"
    if _is_whole(folder):
        return folder
    try:
        with FileLock(f"{folder}.lock"), scratch_folder(folder.parent) as scratch:
            if not _is_whole(folder):
                logger.info("Fetching the tagger %s (once) into %s.", name, folder)
                arrived = _download(name, version, scratch)
                seal(arrived)
                shutil.rmtree(folder, ignore_errors=True)
                os.replace(arrived, folder)
    except (OSError, BlindcapError) as error:
        raise BlindcapError(
            f"The tagger {name} is not installed, and cannot be fetched ({first_line(error)}). "
            f"With a network, run: python -m spacy download {name}. Or copy the pipeline's folder "
            "to this machine and pass it as --tagger."
        ) from None
    return folder


def _is_whole(folder: Path) -> bool:
    """A copy that an earlier release fetched has no seal."""
    return is_intact(folder) if is_sealed(folder) else (folder / "meta.json").exists()


def _download(name: str, version: str, scratch: Path) -> Path:
    if not _from_conda_forge(name, version, scratch):
        base = os.environ.get("BLINDCAP_SPACY_RELEASES", RELEASES_URL).rstrip("/")
        wheel_name = f"{name}-{version}-py3-none-any.whl"
        wheel = cached_download(f"{base}/{name}-{version}/{wheel_name}", wheel_name)
        shutil.unpack_archive(wheel.replace(scratch / wheel_name), scratch, "zip")
    for config in scratch.rglob("config.cfg"):
        return config.parent
    raise FileNotFoundError("what arrived is no spaCy pipeline")


def _from_conda_forge(name: str, version: str, scratch: Path) -> bool:
    """For machines that reach a mirror of packages, and not GitHub, where spaCy's releases are."""
    command = ["micromamba", "create", "-y", "-q", "-p", str(scratch / "conda"), "--no-deps"]
    command += ["--override-channels", "-c", "conda-forge", f"spacy-model-{name}={version}"]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_MICROMAMBA_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0
