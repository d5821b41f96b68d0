"""A table of text and numbers, and its forms: terminal, Markdown, CSV and LaTeX."""

from __future__ import annotations

import csv
import io
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Number:
    """A value on the scale 0 to 1, shown as 100 times that unless `scale` says otherwise."""

    value: float | None
    interval: Sequence[float] | None = None
    signed: bool = False
    digits: int = 1
    scale: int = 100

    def _format(self, value: float) -> str:
        return f"{value * self.scale:{'+' if self.signed else ''}z,.{self.digits}f}"

    def __str__(self) -> str:
        return "n/a" if self.value is None else self._format(self.value)

    @property
    def span(self) -> str:
        return f"[{', '.join(map(self._format, self.interval))}]" if self.interval else ""


Cell = str | Number


def count(value: int) -> Number:
    return Number(value, digits=0, scale=1)


def printable(text: str) -> str:
    """No line breaks or terminal escapes from a caption or a name."""
    return "".join(char if char.isprintable() else " " for char in text)


_LATEX = {
    **{char: "\\" + char for char in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    # At the start of a row, these would be read as arguments of the \\ before it.
    **{"[": "{[}", "]": "{]}", "*": "{*}"},
}


def _latex(text: str) -> str:
    return "".join(_LATEX.get(char, char) for char in printable(text))


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", printable(text))


def _spreadsheet(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


@dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[Cell]] = field(default_factory=list)
    note: str = ""

    @property
    def numeric(self) -> list[bool]:
        columns = range(len(self.header))
        return [any(isinstance(row[column], Number) for row in self.rows) for column in columns]

    def text(self) -> str:
        """Each interval goes under its value, which keeps the table narrow."""
        lines = [self.header]
        for row in self.rows:
            lines.append([printable(str(cell)) for cell in row])
            if any(spans := [cell.span if isinstance(cell, Number) else "" for cell in row]):
                lines.append([span.replace(" ", "") for span in spans])
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        layout = "  ".join(
            f"{{:{'>' if n else '<'}{w}}}" for n, w in zip(self.numeric, widths, strict=True)
        )
        body = [layout.format(*line).rstrip() for line in lines]
        return (
            "\n".join([printable(self.title), *body, *textwrap.wrap(printable(self.note), 100)])
            + "\n"
        )

    def markdown(self) -> str:
        def cell(item: Cell) -> str:
            return f"{item} {item.span}".strip() if isinstance(item, Number) else _markdown(item)

        lines = [list(map(cell, self.header)), *(list(map(cell, row)) for row in self.rows)]
        lines.insert(1, ["--:" if numeric else "---" for numeric in self.numeric])
        body = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        return f"{_markdown(self.title)}\n\n{body}\n\n{_markdown(self.note)}".rstrip() + "\n"

    def csv(self) -> str:
        """Four decimals, and two more columns for each one that has intervals."""
        spans = [
            any(isinstance(cell, Number) and cell.interval for cell in column)
            for column in zip(self.header, *self.rows, strict=True)
        ]

        def cells(item: Cell, wide: bool) -> list[object]:
            if not isinstance(item, Number):
                return [_spreadsheet(item), *["", ""] * wide]
            ends: Sequence[float | None] = item.interval or (None, None)
            values = [item.value, *ends[: 2 * wide]]
            return ["" if value is None else round(value * item.scale, 4) + 0 for value in values]

        output = io.StringIO()
        writer = csv.writer(output, lineterminator="\n")
        ends = [["", " low", " high"] if wide else [""] for wide in spans]
        writer.writerow(
            _spreadsheet(h + e) for h, es in zip(self.header, ends, strict=True) for e in es
        )
        for row in self.rows:
            writer.writerow(
                value for pair in zip(row, spans, strict=True) for value in cells(*pair)
            )
        return output.getvalue()

    def latex(self) -> str:
        """A `tabular` for booktabs, with each interval under its value."""

        def line(cells: Sequence[str]) -> str:
            return " & ".join(cells) + r" \\"

        def math(text: str) -> str:
            return (
                "$" + re.sub(r",(?=\d)", "{,}", text) + "$" if text[:1] not in ("", "n") else text
            )

        columns = "".join("r" if numeric else "l" for numeric in self.numeric)
        lines = [f"% {printable(self.title)}", f"% {printable(self.note)}".rstrip()]
        lines += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule"]
        lines += [line(list(map(_latex, self.header))), r"\midrule"]
        for row in self.rows:
            lines.append(line([math(str(c)) if isinstance(c, Number) else _latex(c) for c in row]))
            if any(spans := [cell.span if isinstance(cell, Number) else "" for cell in row]):
                lines.append(line([rf"{{\scriptsize {math(s)}}}" if s else "" for s in spans]))
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])
