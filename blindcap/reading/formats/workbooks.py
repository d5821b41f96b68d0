"""Excel workbooks. A sheet becomes CSV, and so is read like the sheet saved as CSV."""

from __future__ import annotations

import csv
import io

import openpyxl


def sheets_as_csv(data: bytes) -> dict[str, bytes]:
    """The filled sheets, by name."""
    sheets = {}
    for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True):
        sheet.reset_dimensions()  # Some programs store a size that is too small.
        rows = [["" if cell is None else cell for cell in row] for row in sheet.values]
        if any(cell != "" for row in rows for cell in row):
            width, text = max(map(len, rows)), io.StringIO()
            csv.writer(text).writerows([*row, *[""] * (width - len(row))] for row in rows)
            sheets[sheet.title] = text.getvalue().encode()
    return sheets
