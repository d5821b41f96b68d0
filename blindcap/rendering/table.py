"""A table, and its forms: terminal, Markdown, CSV and LaTeX."""

from __future__ import annotations

import csv
import io
import re
import textwrap
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from html import escape

from blindcap.rendering.cells import Cell, Number
from blindcap.rendering.latex import escaped
from blindcap.rendering.latex_tables import tabulars
from blindcap.support.console import printable

_COLUMNS = 100  # Of a terminal.


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", printable(text))


def _markdown_cell(cell: Cell) -> str:
    if not isinstance(cell, Number):
        return _markdown(str(cell))
    value = f"**{cell}**" if cell.is_best else str(cell)
    return f"{value}{cell.mark} {cell.span}".strip()


def _spreadsheet(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _spans(row: Sequence[Cell]) -> list[str]:
    return [cell.span if isinstance(cell, Number) else "" for cell in row]


def _width(text: str) -> int:
    """In a terminal's columns, of which a Chinese character takes two."""
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


@dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[Cell]] = field(default_factory=list)
    note: str = ""  # What a reader of these numbers must know. It is always shown.
    explanation: str = ""  # How to read such a table. It can be folded away.
    sets_note: bool = False  # LaTeX prints the note under the table, and not only as a comment.
    stem: str = ""  # Of its files, and of what the page saves.
    has_files: bool = True
    is_by_system: bool = False  # Its first column names a system, so the page can show just one.
    is_one_piece: bool = False  # LaTeX takes even tiny type before it parts the columns.
    kept_with_previous: Collection[int] = ()  # Columns that LaTeX never parts from the one before.

    @property
    def all_notes(self) -> str:
        return f"{self.note} {self.explanation}".strip()

    @property
    def numeric(self) -> list[bool]:
        columns = range(len(self.header))
        return [any(isinstance(row[column], Number) for row in self.rows) for column in columns]

    def _lines(self, is_stacked: bool) -> list[list[str]]:
        lines = [list(map(printable, self.header))]
        for row in self.rows:
            values = [printable(str(cell)) + getattr(cell, "mark", "") for cell in row]
            spans = [span.replace(" ", "") for span in _spans(row)]
            if is_stacked:
                lines += [values, spans] if any(spans) else [values]
            else:
                lines.append([" ".join(both).strip() for both in zip(values, spans, strict=True)])
        return lines

    def text(self, with_note: bool = True) -> str:
        """Each interval goes beside its value, or under it if the table would be too wide."""
        lines = self._lines(is_stacked=False)
        if sum(max(map(_width, column)) + 2 for column in zip(*lines, strict=True)) > _COLUMNS:
            lines = self._lines(is_stacked=True)
        widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        body, numeric = [], self.numeric
        for line in lines:
            gaps = [" " * (width - _width(text)) for text, width in zip(line, widths, strict=True)]
            cells = zip(line, gaps, numeric, strict=True)
            body.append("  ".join(g + t if right else t + g for t, g, right in cells).rstrip())
        note = textwrap.wrap(printable(self.note) * with_note, _COLUMNS, break_on_hyphens=False)
        return "\n".join([printable(self.title), *body, *note]) + "\n"

    def markdown(self) -> str:
        rows: list[Sequence[Cell]] = [self.header, *self.rows]
        lines = [list(map(_markdown_cell, row)) for row in rows]
        lines.insert(1, ["--:" if numeric else "---" for numeric in self.numeric])
        body = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        return f"{_markdown(self.title)}\n\n{body}\n\n{_markdown(self.all_notes)}".rstrip() + "\n"

    def csv(self) -> str:
        """Intervals get two more columns, and bounds one, so that every number stays a number."""
        columns: list[list[object]] = []
        for title, *cells in zip(self.header, *self.rows, strict=True):
            name = _spreadsheet(str(title))
            numbers = [cell if isinstance(cell, Number) else Number(None) for cell in cells]
            values = (
                _decimal(cell, cell.value) if isinstance(cell, Number) else _spreadsheet(str(cell))
                for cell in cells
            )
            columns.append([name, *values])
            if any(cell.interval for cell in numbers):
                for end, side in enumerate(("low", "high")):
                    ends = (_decimal(n, n.interval[end] if n.interval else None) for n in numbers)
                    columns.append([f"{name} {side}", *ends])
            if any(cell.is_bound for cell in numbers):
                columns.append([f"{name} is an upper bound", *(n.is_bound for n in numbers)])
        output = io.StringIO()
        csv.writer(output, lineterminator="\n").writerows(zip(*columns, strict=True))
        return output.getvalue()

    def latex(self) -> str:
        """For booktabs, with each interval under its value, and no wider than an article's text."""
        lines = [f"% {printable(self.title)}", r"% Needs \usepackage{booktabs}."]
        comment = self.explanation if self.sets_note else self.all_notes
        lines += [f"% {printable(comment)}"] if comment else []
        lines += tabulars(
            self.header, self.rows, self.numeric, self.kept_with_previous, self.is_one_piece
        )
        if r"\Umathchar" in "".join(lines):
            lines.insert(
                2, "% Needs XeLaTeX or LuaLaTeX and a font for its script; pdfLaTeX shows numbers."
            )
        if self.sets_note and self.note:
            lines.append(rf"\par\smallskip\noindent{{\footnotesize {escaped(self.note)}\par}}")
        return "\n".join([*lines, ""])

    def html(self) -> str:
        """For a notebook. The page has a template of its own."""
        header = "".join(f"<th>{escape(name)}</th>" for name in self.header)
        rows = "".join(
            "<tr>"
            + "".join(
                f"<td>{escape(str(c))} <small>{getattr(c, 'span', '')}</small></td>" for c in row
            )
            + "</tr>"
            for row in self.rows
        )
        caption = f"<caption>{escape(self.title)}</caption>"
        return f"<table>{caption}<tr>{header}</tr>{rows}</table><p>{escape(self.all_notes)}</p>"

    def forms(self) -> dict[str, str]:
        """By the suffix of their files."""
        return {"tex": self.latex(), "csv": self.csv(), "md": self.markdown()}


def _decimal(cell: Number, value: float | None) -> object:
    return "" if value is None else round(value * cell.scale, max(4, cell.digits + 1)) + 0
