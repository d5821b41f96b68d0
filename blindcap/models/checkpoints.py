"""Which weights a name stands for: a commit on the Hub, or what a folder holds now."""

from __future__ import annotations

import json
import os
from pathlib import Path

from transformers.utils.hub import cached_file

from blindcap.support.checksums import digest, digest_of_files
from blindcap.support.errors import BlindcapError, first_line

_CONFIG, _ADAPTER_CONFIG = "config.json", "adapter_config.json"
_DECIDING = ("*.safetensors", "*model*.bin", "*.json", "*.jinja", "*.model", "*.txt", "*.py")
_OF_TRAINING = ("trainer_state.json", "results.json")


def config_file(name: str) -> Path:
    """The model's, or else the adapter's. Only this small file is downloaded."""
    cause = f"it has no {_CONFIG}"
    for file in (_ADAPTER_CONFIG, _CONFIG):
        try:
            if path := cached_file(name, file):
                return Path(path)
        except (OSError, ValueError) as error:
            if not os.path.isdir(name):
                cause = f"no such folder exists here, and the Hub says: {first_line(error)}"
    raise BlindcapError(f"{name} is no model ({cause}). Give a model's folder or its Hub name.")


def base_of(name: str) -> str | None:
    """The model that a PEFT adapter was trained on. None for a whole model."""
    path = config_file(name)
    if path.name != _ADAPTER_CONFIG:
        return None
    try:
        return str(json.loads(path.read_bytes())["base_model_name_or_path"])
    except (ValueError, KeyError):
        raise BlindcapError(f"{path} is damaged. Save the adapter again.") from None


def revision_of(name: str) -> str:
    """It changes whenever the model's answers could."""
    folder = config_file(name).parent
    if os.path.isdir(name):
        files = {path for pattern in _DECIDING for path in folder.glob(pattern)}
        own = digest_of_files(path for path in files if not path.name.endswith(_OF_TRAINING))
    else:
        own = folder.name  # The Hub's cache names a snapshot after its commit.
    base = base_of(name)
    return digest((own, revision_of(base))) if base else own
