"""Finding a spaCy pipeline and telling its version, without importing spaCy."""

from __future__ import annotations

import importlib.util
import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

from blindcap.support.checksums import digest, file_checksum
from blindcap.support.errors import BlindcapError
from blindcap.text.tagging.download import fetched

_FETCHED = re.compile("(en|zh)_core_web_sm|[a-z]{2}_core_news_sm")


@dataclass(frozen=True)
class Pipeline:
    location: str  # What `spacy.load` takes.
    folder: Path
    name: str  # Name and version, for the signature.
    key: str  # Changes whenever the tags could.
    labels: frozenset[str]  # Empty if the pipeline does not list them.
    is_universal: bool = False

    def universal(self) -> Pipeline:
        """It then takes text as typed, and answers with its own words as `word/TAG`."""
        return replace(self, key=f"{self.key}-own-words", labels=frozenset(), is_universal=True)


def _spacy_version() -> str:
    spec = importlib.util.find_spec("spacy")
    if spec is None or spec.origin is None:
        raise BlindcapError("That tagger needs spaCy. Install it: pip install spacy")
    about = Path(spec.origin).with_name("about.py").read_text(encoding="utf-8")
    return re.findall(r'__version__ = "(.+)"', about)[0]


def _data_folder(folder: Path) -> Path | None:
    """A pipeline's own folder, given that or the package around it."""
    configs = [*folder.glob("config.cfg"), *sorted(folder.glob("*/config.cfg"))]
    return next((c.parent for c in configs if c.with_name("meta.json").is_file()), None)


def find_pipeline(name: str) -> Pipeline:
    """A folder, else an installed package, else one of spaCy's small ones, fetched on first use."""
    spacy_version = _spacy_version()
    folder, package = _data_folder(Path(name)), None
    if folder is None and name.isidentifier():
        spec = importlib.util.find_spec(name)
        if spec and spec.origin and (folder := _data_folder(Path(spec.origin).parent)):
            package = name
    if folder is None and _FETCHED.fullmatch(name):
        # spaCy releases one version of each pipeline for each of its own minor versions.
        version = ".".join([*spacy_version.split(".")[:2], "0"])
        folder = fetched(name, version)
    if folder is None:
        raise BlindcapError(
            f"The tagger {name!r} is neither an installed spaCy pipeline nor the folder of one. "
            f"Check the path, or run: python -m spacy download {name}"
        )
    try:
        meta = json.loads((folder / "meta.json").read_text(encoding="utf-8"))
        title = f"{meta['lang']}_{meta['name']}-{meta['version']}"
    except (OSError, ValueError, KeyError) as error:
        raise BlindcapError(
            f"{folder / 'meta.json'} is damaged ({error}). Delete or reinstall that pipeline."
        ) from None
    labels = frozenset(meta.get("labels", {}).get("tagger", ()))
    return Pipeline(
        package or str(folder), folder, title, _key(folder, title, spacy_version), labels
    )


def _key(folder: Path, title: str, spacy_version: str) -> str:
    """People retrain a pipeline without changing its version, so its files count too."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    key = digest((spacy_version, sorted(map(file_checksum, files))))
    return f"{re.sub(r'[^A-Za-z0-9_.-]', '_', title)}-{key[:16]}"
