"""What blindcap keeps beside a model's weights, in blindcap.json."""

from __future__ import annotations

import os
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from blindcap.reading.captions import DEFAULT_LANGUAGE
from blindcap.support.errors import BlindcapError
from blindcap.support.files import dump_json, read_versioned
from blindcap.support.weights import SHIPPED
from blindcap.text.language import Language

FORMAT_VERSION = 1
RECORD_FILE = "blindcap.json"
UNFINISHED_FILE = "_unfinished_run.json"
SHIPPED_MODEL = "blindcap"  # What --model calls the translator that comes with the package.
# Every record has these. A field that is added later must be optional, or older models would fail.
_FIRST_FIELDS = (
    "keep tagger max_source_length noun_orders data settings results files training_images".split()
)


@dataclass
class ModelRecord:
    keep: list[str] = field(default_factory=lambda: ["noun"])
    tagger: str = "unknown"
    max_source_length: int = 128
    noun_orders: int = 1
    data: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    results: dict[str, Any] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    training_images: list[str] = field(default_factory=list)
    name: str | None = None  # The shipped translator's, with its version, for the signature.
    language: str = DEFAULT_LANGUAGE
    segmenter: str = "spaces"

    @property
    def caption_language(self) -> Language:
        return Language(self.language, self.segmenter)

    def save(self, folder: Path) -> None:
        dump_json(folder / RECORD_FILE, {"format_version": FORMAT_VERSION, **asdict(self)}, None)


def model_location(source: str) -> str:
    """The folder or Hub name behind what --model takes."""
    is_shipped = source == SHIPPED_MODEL and not Path(source, "config.json").exists()
    return str(SHIPPED / "translator") if is_shipped else source


def load_record(model: str) -> ModelRecord | None:
    """The record of a folder or Hub name; None for a model that blindcap did not train."""
    path: Path | None = Path(model, RECORD_FILE)
    if not os.path.isdir(model):
        if os.path.exists(model) or model.startswith((".", "/")) or model.count("/") > 1:
            cause = "it is a file" if os.path.exists(model) else "no such folder exists"
            raise BlindcapError(
                f"{model} is no model folder: {cause}. Give the --output_dir of a training run."
            )
        from blindcap.support.hub import fetch_optional

        path = fetch_optional(model, RECORD_FILE, "model")
    if path is None or not path.exists():
        if Path(model, UNFINISHED_FILE).exists():
            raise BlindcapError(
                f"Training in {model} did not finish. Run its command again to resume."
            )
        return None
    content = read_versioned(path, FORMAT_VERSION)
    if missing := [name for name in _FIRST_FIELDS if name not in content]:
        raise BlindcapError(f"{path} lacks {missing[0]!r}. Restore it from a copy.")
    return ModelRecord(
        **{f.name: content[f.name] for f in fields(ModelRecord) if f.name in content}
    )
