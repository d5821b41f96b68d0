"""Excel workbooks. A sheet becomes TSV, and so is read like the sheet saved as text."""

from __future__ import annotations

import csv
import io

import openpyxl
from openpyxl.utils import get_column_letter

from blindcap.reading.limits import MAX_SHEET_COLUMNS
from blindcap.support.errors import BlindcapError


def sheets_as_tsv(source: str, data: bytes) -> dict[str, bytes]:
    """The filled sheets, by name."""
    sheets = {}
    for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True):
        sheet.reset_dimensions()  # Some programs store a size that is too small.
        rows = {}
        for number, row in enumerate(sheet.values, 1):
            filled = [column for column, cell in enumerate(row, 1) if cell not in (None, "")]
            if filled and filled[-1] > MAX_SHEET_COLUMNS:
                raise BlindcapError(
                    f"{source}:{sheet.title}, cell {get_column_letter(filled[-1])}{number} is "
                    f"beyond the limit of {MAX_SHEET_COLUMNS:,} columns. Clear that cell."
                )
            if filled:
                rows[number] = list(row[: filled[-1]])
        if rows:
            sheets[sheet.title] = _as_tsv(rows)
    return sheets


def _as_tsv(rows: dict[int, list[object]]) -> bytes:
    """Empty rows stay, so that a line has its row's number."""
    width, text = max(map(len, rows.values())), io.StringIO()
    writer = csv.writer(text, delimiter="\t")
    for number in range(1, max(rows) + 1):
        row = rows.get(number)
        writer.writerow(row + [None] * (width - len(row)) if row else [])
    return text.getvalue().encode()
