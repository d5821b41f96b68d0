"""Fetching a spaCy pipeline from its official sources into the user's cache."""

from __future__ import annotations

import json
import logging
import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from blindcap.support.downloads import SECONDS_FOR_OTHER_DOWNLOAD, TIMEOUT_SECONDS, cached_download
from blindcap.support.errors import BlindcapError, first_line
from blindcap.support.files import explain_write_error
from blindcap.support.locks import holding
from blindcap.support.staging import scratch_folder, write_json

logger = logging.getLogger(__name__)

RELEASES_URL = "https://github.com/explosion/spacy-models/releases/download"
_NEEDED_FILES = """
    config.cfg meta.json tokenizer tagger/cfg tagger/model tok2vec/cfg tok2vec/model
    vocab/strings.json attribute_ruler/patterns
""".split()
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


def _from_release(name: str, version: str, folder: Path) -> None:
    base = os.environ.get("BLINDCAP_SPACY_RELEASES", RELEASES_URL).rstrip("/")
    wheel_name = f"{name}-{version}-py3-none-any.whl"
    wheel = cached_download(f"{base}/{name}-{version}/{wheel_name}", wheel_name)
    try:
        shutil.unpack_archive(wheel, folder, "zip")
    finally:
        wheel.unlink()


def _from_hub(name: str, version: str, folder: Path) -> None:
    """spaCy's repositories have no tags, so the main branch serves only if it has that version."""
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


def _sizes(folder: Path) -> dict[str, int]:
    files = (
        path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts
    )
    return {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}


def _is_whole(destination: Path) -> bool:
    """Whether the folder has the files that arrived, by the list that was written beside it."""
    try:
        return bool(json.loads(Path(f"{destination}.json").read_text()) == _sizes(destination))
    except (OSError, ValueError):
        # Release 0.1.0 wrote no list, and its copies must go on working without a network.
        return all(_sizes(destination).get(name) for name in _NEEDED_FILES)


def fetch_unless_whole(name: str, version: str, destination: Path) -> None:
    """Leave the pipeline at `destination`, whole or not at all."""
    if _is_whole(destination):
        return
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        with holding(Path(f"{destination}.lock"), SECONDS_FOR_OTHER_DOWNLOAD):
            if not _is_whole(destination):
                logger.info("Fetching the tagger %s (once).", name)
                _try_sources(name, version, destination)
                write_json(f"{destination}.json", _sizes(destination))
    except OSError as error:
        raise BlindcapError(
            f"{explain_write_error(destination, error)} BLINDCAP_CACHE sets the cache folder."
        ) from None


def _try_sources(name: str, version: str, destination: Path) -> None:
    failures = []
    for source, fetch in _SOURCES.items():
        with scratch_folder(destination.parent) as scratch:
            try:
                fetch(name, version, scratch)
                found = [path.parent for path in scratch.rglob("config.cfg")]
                if not found or not (found[0] / "meta.json").exists():
                    raise FileNotFoundError("what arrived is no spaCy pipeline")
                arrived = json.loads((found[0] / "meta.json").read_bytes())["version"]
                if arrived != version:
                    raise FileNotFoundError(f"it has version {arrived}, and not {version}")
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
