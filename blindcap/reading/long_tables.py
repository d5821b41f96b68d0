"""One long table with the predictions of several systems or runs, which columns tell apart."""

from __future__ import annotations

import re

from blindcap.reading.captions import ReadOptions, Rows
from blindcap.support.errors import BlindcapError, listed
from blindcap.support.notices import GRAVE, warn


def _names(rows: Rows) -> list[tuple[str, str]]:
    """For each row its system and its run, or "" where the table has no such column."""
    size = len(rows.images or ())
    systems, runs = (
        ["" if cell is None else str(cell).strip() for cell in cells or [""] * size]
        for cells in (rows.systems, rows.runs)
    )
    return list(zip(systems, (re.sub(r"^(\d+)\.0+$", r"\1", run) for run in runs), strict=True))


def rows_by_system(source: str, rows: Rows, options: ReadOptions) -> dict[tuple[str, str], Rows]:
    """The rows of each run of each system, or nothing if the table holds just one."""
    if not (rows.systems or rows.runs):
        return {}
    names = _names(rows)
    images = list(map(str, rows.images or ()))
    systems = [system for system, _ in names]
    # A job that was shared out among versions of a model has each image once, and is one system.
    is_one_job = len(set(names)) < 2 or len(set(images)) == len(images)
    if is_one_job and not (options.system_column and rows.systems):
        return {}
    if any(systems) and "" in systems:
        raise BlindcapError(
            f"{source}, {rows.place(systems.index(''))}: the row names no system, though others "
            "do. Fill in the system of every row."
        )
    # Likewise, a seed may differ from row to row within one run.
    has_runs = len(set(zip(systems, images, strict=True))) < len(images)
    runs = list(dict.fromkeys(run for _, run in names))
    if has_runs and not any(systems) and len({re.sub(r"\d+", "", run) for run in runs}) > 1:
        warn(
            f"{source}: {listed(runs)} are read as runs of one system, and averaged. If they are "
            "different systems, name their column with --system-column.",
            GRAVE,
        )
    indices: dict[tuple[str, str], list[int]] = {}
    for index, (system, run) in enumerate(names):
        indices.setdefault((system, run if has_runs else ""), []).append(index)
    return {name: rows.take(own) for name, own in indices.items()}


def without_repeats_for_each_system(rows: Rows) -> Rows:
    """A table that also holds the references repeats them in the row of every system."""
    first_system: dict[tuple[str, str], tuple[str, str]] = {}
    kept = []
    cells = zip(rows.images or (), rows.captions or (), _names(rows), strict=True)
    for index, (image, references, system) in enumerate(cells):
        if first_system.setdefault((str(image), str(references)), system) == system:
            kept.append(index)
    return rows.take(kept)
