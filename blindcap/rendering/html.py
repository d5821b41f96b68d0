"""index.html: one file that needs no network."""

from __future__ import annotations

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import jinja2

from blindcap.rendering.cells import Number, Words
from blindcap.rendering.drawing import PALETTE
from blindcap.rendering.packing import MOST_BYTES, packed, within_limit
from blindcap.rendering.pictures import MOST_EMBEDDED
from blindcap.rendering.table import Table
from blindcap.studies.comparison.verdicts import verdict
from blindcap.studies.core import ranking as layout
from blindcap.studies.core.results import Examples, Results
from blindcap.studies.report.summary import Summary
from blindcap.studies.room import show as findings
from blindcap.support.files import file_stems

_FOLDER = Path(__file__).with_name("page")


class Parts(NamedTuple):
    """What was written beside the page, by the stems of the files."""

    tables: Mapping[str, Table]
    panels: Mapping[str, Sequence[bytes]]  # SVG. A figure's panels can then stack on a phone.
    pdfs: Mapping[str, bytes]
    lead_stems: Mapping[tuple[str, str], str]


def _svg_address(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def _word_link(cell: Words, word: str) -> str:
    return "#examples&" + urlencode({"system": cell.system, cell.kind: word, "of": cell.category})


def _name_columns(table: Table) -> int:
    """The leading columns of text, which become one that stays in view when a table scrolls."""
    return [*table.numeric, True].index(True) if any(table.numeric) else 1


def page(
    results: Results,
    summary: Summary,
    parts: Parts,
    examples: Examples,
    pictures: Mapping[str, str | None],
) -> str:
    stems, labels, held = (
        file_stems(results.systems),
        layout.labels(results),
        within_limit(examples),
    )
    systems = [
        {
            "label": labels[name],
            "stem": stems[name],
            "findings": filter(
                None,
                [
                    one(results, name)
                    for one in (findings.recovery, findings.hallucination, findings.room)
                ],
            ),
        }
        for names in layout.rankings(results)
        for name in names
    ]
    leads: list[dict[str, Any]] = [
        {**one._asdict(), "text": verdict(results, one), "stem": parts.lead_stems.get(one[:2])}
        for one in layout.leads(results)
    ]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.tests |= {
        "figure": lambda cell: isinstance(cell, Number),
        "words": lambda cell: isinstance(cell, Words),
    }
    environment.globals |= {
        "tables": parts.tables,
        "panels": {stem: list(map(_svg_address, svgs)) for stem, svgs in parts.panels.items()},
        "word_link": _word_link,
        "name_columns": _name_columns,
    }
    return environment.get_template("index.html").render(
        results=results,
        summary=summary,
        systems=systems,
        leads=leads,
        scored_images=len(examples.images),
        held_images=len(held["images"]),
        most_megabytes=MOST_BYTES // 1_000_000,
        mark_kinds=examples.mark_kinds,
        links_pictures=len(pictures) > MOST_EMBEDDED,
        examples=packed(
            held | {"colours": PALETTE, "pictures": pictures, "first_system": summary.subject}
        ),
        files=packed({stem: table.forms() for stem, table in parts.tables.items()}),
        pdfs=packed({stem: base64.b64encode(pdf).decode() for stem, pdf in parts.pdfs.items()}),
        subject_stem=stems[summary.subject],
        has_categories=bool(examples.categories),
        has_references=any(map(any, examples.references)),
        style=(_FOLDER / "style.css").read_text(encoding="utf-8"),
        scripts=[(_FOLDER / n).read_text(encoding="utf-8") for n in ("page.js", "examples.js")],
    )
