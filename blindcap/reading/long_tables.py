"""One long table with the predictions of several systems, which a column tells apart."""

from __future__ import annotations

from blindcap.reading.captions import ReadOptions, Rows
from blindcap.support.errors import BlindcapError


def _names(rows: Rows) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in rows.systems or ()]


def rows_by_system(source: str, rows: Rows, options: ReadOptions) -> dict[str, Rows]:
    """Each system's rows, or nothing if the table is one system's."""
    names = _names(rows)
    images = list(map(str, rows.images or ()))
    # A job that was shared out among versions of a model has each image once, and is one system.
    is_one_job = len(set(names)) < 2 or len(set(images)) == len(images)
    if not names or (is_one_job and not options.system_column):
        return {}
    if "" in names:
        raise BlindcapError(
            f"{source}, {rows.place(names.index(''))}: the row names no system, though others do. "
            "Fill in the system of every row."
        )
    indices: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        indices.setdefault(name, []).append(index)
    return {name: rows.take(own) for name, own in indices.items()}


def without_repeats_for_each_system(rows: Rows) -> Rows:
    """A table that also holds the references repeats them in the row of every system."""
    first_system: dict[tuple[str, str], str] = {}
    kept = []
    cells = zip(rows.images or (), rows.captions or (), _names(rows), strict=True)
    for index, (image, references, system) in enumerate(cells):
        if first_system.setdefault((str(image), str(references)), system) == system:
            kept.append(index)
    return rows.take(kept)
