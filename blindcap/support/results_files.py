"""A single file of results, such as that of --per-image, which has no manifest beside it.

It ends in a checksum of the rest, which tells whether it is still as blindcap wrote it.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from blindcap.support.checksums import checksum
from blindcap.support.errors import BlindcapError
from blindcap.support.files import check_writable
from blindcap.support.staging import write_json

_START = re.compile(rb'\{"format_version": \d+, "signature": "blindcap:')


def _with_checksum(content: Mapping[str, Any]) -> dict[str, Any]:
    rest = {key: value for key, value in content.items() if key != "checksum"}
    return rest | {"checksum": checksum(json.dumps(rest).encode())}


def _objection(path: Path, inputs: Iterable[str]) -> str | None:
    if not path.is_file():
        return "exists and is no file of blindcap's"
    if any(os.path.isfile(source) and os.path.samefile(path, source) for source in inputs):
        return "is an input of this command and would be replaced"
    with open(path, "rb") as file:
        if not _START.match(file.read(100)):
            return "was not written by blindcap, and would be replaced"
    with suppress(ValueError):
        text = path.read_text(encoding="utf-8")
        if text == json.dumps(_with_checksum(json.loads(text))) + "\n":
            return None
    return "was changed since blindcap wrote it, and would be replaced"


def check_results_file(path: os.PathLike[str] | str, inputs: Iterable[str]) -> None:
    if os.path.isdir(path):
        raise BlindcapError(f"{path} is a folder. Give the name of a file to write.")
    check_writable(Path(path).parent)
    if os.path.lexists(path) and (objection := _objection(Path(path), inputs)):
        raise BlindcapError(f"{path} {objection}. Move it, or choose another place to write to.")


def write_results_file(path: os.PathLike[str] | str, content: Mapping[str, Any]) -> None:
    check_results_file(path, ())
    write_json(path, _with_checksum(content), None)
