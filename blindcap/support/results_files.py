"""A single file of results, such as that of --per-image, which has no manifest beside it.

It holds a checksum of the rest, which tells whether it is still as blindcap wrote it. A list of
captions has one in each record, so that it stays a plain list.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from blindcap.support.checksums import checksum
from blindcap.support.errors import BlindcapError, require
from blindcap.support.files import check_writable
from blindcap.support.staging import staged, write_json

PathLike = os.PathLike[str] | str

_PARQUET_KEY = b"blindcap"


def is_parquet_name(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".parquet"


def _is_by_line(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".jsonl"


def _with_checksum(content: Mapping[str, Any]) -> dict[str, Any]:
    rest = {key: value for key, value in content.items() if key != "checksum"}
    return rest | {"checksum": checksum(json.dumps(rest).encode())}


def _checksum_of_table(table: Any) -> str:
    return checksum(json.dumps(table.to_pydict(), default=str).encode())


def _is_unchanged(path: Path) -> bool | None:
    """None if blindcap did not write the file."""
    try:
        if is_parquet_name(path):
            from pyarrow import parquet

            noted = json.loads(parquet.read_schema(path).metadata[_PARQUET_KEY])["checksum"]
            return bool(noted == _checksum_of_table(parquet.read_table(path)))
        text = path.read_text(encoding="utf-8")
        parts = list(map(json.loads, text.splitlines() if _is_by_line(path) else [text]))
        records = parts[0] if isinstance(parts[0], list) else parts
        if not any("checksum" in record for record in records):
            return None
        return all(record == _with_checksum(record) for record in records)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def _objection(path: Path, inputs: Iterable[str]) -> str | None:
    if not path.is_file():
        return "exists and is no file of blindcap's"
    if any(os.path.isfile(source) and os.path.samefile(path, source) for source in inputs):
        return "is an input of this command and would be replaced"
    is_unchanged = _is_unchanged(path)
    if is_unchanged is None:
        return "was not written by blindcap, and would be replaced"
    return None if is_unchanged else "was changed since blindcap wrote it, and would be replaced"


def check_results_file(path: PathLike, inputs: Iterable[str]) -> None:
    if os.path.isdir(path):
        raise BlindcapError(f"{path} is a folder. Give the name of a file to write.")
    if is_parquet_name(path):
        require("Writing Parquet", "pyarrow")
    check_writable(Path(path).parent)
    if os.path.lexists(path) and (objection := _objection(Path(path), inputs)):
        raise BlindcapError(f"{path} {objection}. Move it, or choose another place to write to.")


def write_results_file(path: PathLike, content: Mapping[str, Any]) -> None:
    check_results_file(path, ())
    write_json(path, _with_checksum(content), None)


def write_records(path: PathLike, records: Sequence[Mapping[str, Any]]) -> None:
    """As a JSON list, or as JSON Lines if the name ends in .jsonl."""
    check_results_file(path, ())
    lines = [json.dumps(_with_checksum(record)) for record in records]
    text = "\n".join(lines) if _is_by_line(path) else "[\n" + ",\n".join(lines) + "\n]"
    with staged(Path(path).parent) as staging:
        (staging / Path(path).name).write_text(text + "\n", encoding="utf-8")


def write_parquet(path: PathLike, columns: Mapping[str, Any], heading: Mapping[str, Any]) -> None:
    """The `heading` goes into the file's metadata."""
    import pyarrow
    from pyarrow import parquet

    check_results_file(path, ())
    table = pyarrow.table(dict(columns))
    noted = json.dumps({**heading, "checksum": _checksum_of_table(table)})
    with staged(Path(path).parent) as staging:
        parquet.write_table(
            table.replace_schema_metadata({_PARQUET_KEY: noted}), staging / Path(path).name
        )
