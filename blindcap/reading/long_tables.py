"""One long table with the predictions of several systems or runs, which columns tell apart."""

from __future__ import annotations

import re

from blindcap.reading.captions import ReadOptions
from blindcap.reading.rows import Rows
from blindcap.support.errors import BlindcapError

# A number, perhaps after a word for a run, and that perhaps after the name of a system.
_RUN = re.compile(r"(?i)(?:(?:(.+?)[\W_]+)?(?:seed|run|trial|rep(?:eat)?)[\W_]*|[rs])?\d+")


def _names(rows: Rows) -> list[tuple[str, str]]:
    """For each row its system and its run, or "" where the table has no such column."""
    systems, runs, seeds = (
        [_text(cell) for cell in rows.fields.get(kind, [None] * len(rows.images))]
        for kind in ("system", "run", "seed")
    )
    return list(map(_system_and_run, systems, runs, seeds))


def _text(cell: object) -> str:
    return "" if cell is None else re.sub(r"^(\d+)\.0+$", r"\1", str(cell).strip())


def _system_and_run(system: str, run: str, seed: str) -> tuple[str, str]:
    """A column `run` may number the runs of one system, or name different systems.

    >>> [_system_and_run("", run, "") for run in ("seed 2", "llava-7b", "ours_seed1")]
    [('', 'seed 2'), ('llava-7b', ''), ('ours', 'ours_seed1')]
    """
    numbered = _RUN.fullmatch(run)
    name, number = (numbered[1], run) if numbered else (run, "")
    parts = dict.fromkeys(filter(None, [system, name]))
    return "/".join(parts), " ".join(filter(None, [number, seed]))


def rows_by_system(rows: Rows, options: ReadOptions) -> dict[tuple[str, str], Rows]:
    """The rows of each run of each system, or nothing if the table holds just one."""
    if rows.fields.keys().isdisjoint(["system", "run", "seed"]):
        return {}
    names = _names(rows)
    images = list(map(str, rows.images))
    systems = [system for system, _ in names]
    # A job that was shared out among versions of a model has each image once, and is one system.
    is_one_job = len(set(names)) < 2 or len(set(images)) == len(images)
    if is_one_job and not (options.system_column and "system" in rows.fields):
        return {}
    if any(systems) and "" in systems:
        raise BlindcapError(
            f"{rows.source}, {rows.place(systems.index(''))}: the row names no system, though "
            "others do. Fill in the system of every row."
        )
    # Likewise, a seed may differ from row to row within one run.
    has_runs = len(set(zip(systems, images, strict=True))) < len(images)
    indices: dict[tuple[str, str], list[int]] = {}
    for index, (system, run) in enumerate(names):
        indices.setdefault((system, run if has_runs else ""), []).append(index)
    return {name: rows.take(own) for name, own in indices.items()}


def without_repeats_for_each_system(rows: Rows) -> Rows:
    """A table that also holds the references repeats them in the row of every system."""
    first_system: dict[tuple[str, str], tuple[str, str]] = {}
    kept = []
    cells = zip(rows.images, rows.captions, _names(rows), strict=True)
    for index, (image, reference, system) in enumerate(cells):
        if first_system.setdefault((str(image), str(reference)), system) == system:
            kept.append(index)
    return rows.take(kept)
