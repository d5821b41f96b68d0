"""The file of --per-image: JSON by system and id, or Parquet with a row for each of both."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from blindcap.reading.ids import as_number, image_id, is_line_id, line_number
from blindcap.support.results_files import is_parquet_name, write_parquet, write_results_file


def write_per_image(path: str, stored: Mapping[str, Any], spellings: Mapping[str, str]) -> None:
    """`stored` are the results as plain data. `spellings` has the ids as the user's data has."""
    systems = {name: entry["per_image"] for name, entry in stored["systems"].items()}
    heading = {key: stored[key] for key in ("format_version", "signature")}
    if not is_parquet_name(path):
        write_results_file(path, heading | {"systems": systems})
        return
    listed = {output["key"] for output in stored["outputs"] if output["position"] is not None}
    rows = [_flat(entry, listed) for images in systems.values() for entry in images.values()]
    keys = dict.fromkeys(key for row in rows for key in row)
    columns = {
        **_id_column([image for images in systems.values() for image in images], spellings),
        "system": [name for name, images in systems.items() for _ in images],
        **{key: [row.get(key) for row in rows] for key in keys},
    }
    write_parquet(path, columns, heading)


def _flat(entry: Mapping[str, Any], listed: set[str]) -> dict[str, Any]:
    """A list of scores, such as `bleu`, becomes `bleu_1` to `bleu_4`."""
    flat: dict[str, Any] = {}
    for key, value in entry.items():
        is_list = key in listed and value is not None
        flat |= {f"{key}_{n}": v for n, v in enumerate(value, 1)} if is_list else {key: value}
    return flat


def _id_column(images: Sequence[str], spellings: Mapping[str, str]) -> dict[str, Sequence[Any]]:
    """Rows without ids are known by their index, counted from 0 as a dataset's are."""
    if all(map(is_line_id, images)):
        return {"row": [line_number(image) - 1 for image in images]}
    spelled = [spellings.get(image_id(image), image) for image in images]
    numbers = list(map(as_number, spelled))
    are_numbers = all(isinstance(number, int) and number < 2**63 for number in numbers)
    return {"image_id": numbers if are_numbers else spelled}
