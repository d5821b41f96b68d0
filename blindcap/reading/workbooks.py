"""Excel workbooks. A sheet becomes CSV, and so is read like the sheet saved as CSV."""

from __future__ import annotations

import csv
import io
from collections.abc import Sequence

import openpyxl

from blindcap.reading.splits import EVERY_SPLIT, choose_splits
from blindcap.support.errors import BlindcapError


def sheets_as_csv(source: str, data: bytes, splits: Sequence[str]) -> tuple[dict[str, bytes], bool]:
    """The filled sheets, and whether `splits` chose among them."""
    sheets = {}
    for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True):
        sheet.reset_dimensions()  # Some programs store a size that is too small.
        rows = [["" if cell is None else cell for cell in row] for row in sheet.values]
        if any(cell != "" for row in rows for cell in row):
            width, text = max(map(len, rows)), io.StringIO()
            csv.writer(text).writerows([*row, *[""] * (width - len(row))] for row in rows)
            sheets[sheet.title] = text.getvalue().encode()
    if len(sheets) == 1:
        return sheets, False
    if not sheets or not set(splits) - {EVERY_SPLIT}:
        raise BlindcapError(
            f"{source} has {len(sheets)} filled sheets ({', '.join(sheets)}). "
            "Save the one with the captions as its own file, or name it with --split."
        )
    return {
        name: sheets[name] for name in choose_splits(source, dict.fromkeys(sheets), splits)
    }, True
