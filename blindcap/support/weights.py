"""The NumPy weights that blindcap ships, and others in their place."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from blindcap.support.errors import BlindcapError, first_line

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent.parent / "weights"


@dataclass(frozen=True)
class Weights:
    name: str  # For the signature. It ends in a checksum, so retrained weights get another.
    arrays: dict[str, NDArray[np.float32]]
    facts: dict[str, str]


def weights_file(kind: str, source: str | None = None) -> Path:
    """`KIND.safetensors`: the shipped one, or that of a folder or a Hub repository."""
    file_name = f"{kind}.safetensors"
    if source is None:
        return SHIPPED / kind / file_name
    if os.path.isdir(source):
        path: Path | None = Path(source, file_name)
    else:
        from blindcap.support.hub import fetch_optional

        path = fetch_optional(source, file_name, "model")
    if path is None or not path.is_file():
        raise BlindcapError(
            f"{source} has no {file_name}. Name a folder that `make weights` wrote."
        )
    return path


def weights_name(path: Path) -> str:
    return f"blindcap-{path.stem}-{FORMAT_VERSION}+{zlib.crc32(path.read_bytes()):08x}"


def load_weights(path: Path) -> Weights:
    try:
        with safe_open(path, "np") as file:
            facts = json.loads(file.metadata()["blindcap"])
            names = file.keys()
            arrays = {name: file.get_tensor(name).astype(np.float32) for name in names}
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise BlindcapError(f"{path} is damaged ({first_line(error)}). Copy it again.") from None
    if facts["format_version"] > FORMAT_VERSION:
        raise BlindcapError(f"{path} is from a later release. Upgrade blindcap.")
    return Weights(weights_name(path), arrays, facts)


def save_weights(path: Path, arrays: Mapping[str, NDArray[Any]], facts: Mapping[str, str]) -> None:
    """Floating-point arrays are stored in half precision."""
    stored = {
        name: np.ascontiguousarray(array, np.float16 if array.dtype.kind == "f" else None)
        for name, array in arrays.items()
    }
    metadata = {"blindcap": json.dumps({"format_version": FORMAT_VERSION, **facts})}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(save(stored, metadata))
