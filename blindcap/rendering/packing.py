"""The examples as compressed text for the page."""

from __future__ import annotations

import base64
import gzip
import json
import math
from collections.abc import Iterable, Mapping
from typing import Any

from blindcap.studies.core.results import Examples

# Before compression. A browser unpacks this much in about a second.
MOST_BYTES = 40_000_000


def packed(value: object) -> str:
    """JSON, gzip and base64, whose letters cannot end the script element that holds them."""
    return base64.b64encode(gzip.compress(_as_json(value), 4, mtime=0)).decode()


def _as_json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), allow_nan=False, default=vars).encode()


def _every(step: int, columns: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {**columns, **{name: columns[name][::step] for name in names}}


def within_limit(examples: Examples) -> dict[str, Any]:
    """Past the limit, every n-th image is kept, and the same ones for all systems."""
    step = math.ceil(len(_as_json(examples)) / MOST_BYTES)
    kept = _every(step, vars(examples), ["images", "references", "reference_letters"])
    kept["systems"] = [
        _every(step, vars(one), vars(one).keys() - {"name"}) for one in examples.systems
    ]
    return kept
