"""The NumPy weights that blindcap ships, and others in their place."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from blindcap.support.checksums import checksum
from blindcap.support.errors import BlindcapError, first_line

# The latest of each kind. All earlier ones still load.
FORMAT_VERSIONS = {"accord": 3, "spice": 1, "tagger": 1}
SHIPPED = Path(__file__).parent.parent / "weights"


@dataclass(frozen=True)
class Weights:
    name: str  # For the signature. It ends in a checksum, so retrained weights get another.
    arrays: dict[str, NDArray[np.float32]]
    facts: dict[str, str]
    version: int = 1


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
            f"{source} has no {file_name}. Name a folder that `make weights` or `blindcap adapt` "
            "wrote."
        )
    return path


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, dict[str, Any]]]:
    try:
        with safe_open(path, "np") as file:
            facts = json.loads(file.metadata()["blindcap"])
            if facts["format_version"] > FORMAT_VERSIONS[path.stem]:
                raise BlindcapError(f"{path} is from a later release. Upgrade blindcap.")
            yield file, facts
    except BlindcapError:
        raise
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise BlindcapError(f"{path} is damaged ({first_line(error)}). Copy it again.") from None


def weights_version(path: Path) -> int:
    with _opened(path) as (_, facts):
        return int(facts["format_version"])


def weights_name(path: Path) -> str:
    return f"blindcap-{path.stem}-{weights_version(path)}+{checksum(path.read_bytes())}"


def load_weights(path: Path) -> Weights:
    with _opened(path) as (file, facts):
        names = file.keys()
        arrays = {name: file.get_tensor(name).astype(np.float32) for name in names}
    return Weights(weights_name(path), arrays, facts, facts["format_version"])


def save_weights(path: Path, arrays: Mapping[str, NDArray[Any]], facts: Mapping[str, str]) -> None:
    """The file is named after its kind. Floating-point arrays are stored in half precision."""
    stored = {
        name: np.ascontiguousarray(array, np.float16 if array.dtype.kind == "f" else None)
        for name, array in arrays.items()
    }
    metadata = {"blindcap": json.dumps({"format_version": FORMAT_VERSIONS[path.stem], **facts})}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(save(stored, metadata))
