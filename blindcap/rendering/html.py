"""index.html: one file that needs no network."""

from __future__ import annotations

import base64
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup

from blindcap.rendering.blocks import Answer, Block, Chooser, Drawing, Section, every
from blindcap.rendering.cells import Number, Words
from blindcap.rendering.drawing import PALETTE
from blindcap.rendering.examples import Examples
from blindcap.rendering.packing import MOST_BYTES, packed, within_limit
from blindcap.rendering.table import Table
from blindcap.support.notices import Summary

_FOLDER = Path(__file__).with_name("page")
_SCRIPTS = ("page.js", "chooser.js", "captions.js", "examples.js")
# The template tells cells and blocks apart by these tests.
_KINDS = {
    "figure": Number,
    "words": Words,
    "table": Table,
    "drawing": Drawing,
    "answer": Answer,
    "section": Section,
    "chooser": Chooser,
}


@dataclass(frozen=True)
class Page:
    about: str
    note: str | None
    warnings: Sequence[Summary]
    findings: Sequence[Block]  # The first screen.
    parts: Sequence[Block]
    credit: str
    signature: str
    first_system: str  # Whose examples are shown first.
    item: str  # What is captioned, such as "image".
    items: str

    @property
    def tables(self) -> dict[str, Table]:
        """Those that can be saved."""
        tables = every(Table, [*self.findings, *self.parts])
        return {table.stem: table for table in tables if table.stem}

    @property
    def drawings(self) -> list[Drawing]:
        return list({d.stem: d for d in every(Drawing, [*self.findings, *self.parts])}.values())


def _svg_address(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def _word_link(cell: Words, word: str) -> str:
    return "#examples&" + urlencode({"system": cell.system, cell.kind: word, "of": cell.category})


def _name_columns(table: Table) -> int:
    """The leading columns of text, which become one that stays in view when a table scrolls."""
    names = table.numeric.index(True) if any(table.numeric) else 1
    return min(names, 2 + ("Subset" in table.header))


def _breakable(name: object) -> Markup:
    """A long name may wrap after its separators, and so need not inside a word."""
    return Markup("<wbr>").join(re.split(r"(?<=[_/.:+])(?=[^\W\d])", str(name)))


def packed_examples(
    page: Page, examples: Examples, pictures: Mapping[str, str | None]
) -> dict[str, object]:
    """What the template needs of the examples, in a small part of their memory."""
    held = within_limit(examples)
    for_script = {
        "colours": PALETTE,
        "pictures": pictures,
        "first_system": page.first_system,
        "item": page.item,
        "items": page.items,
    }
    return {
        "examples": packed(vars(held) | for_script),
        "scored_images": len(examples.images),
        "held_images": len(held.images),
        "most_megabytes": MOST_BYTES // 1_000_000,
        "mark_kinds": examples.mark_kinds,
        "links_pictures": any(source and ":" not in source for source in pictures.values()),
        "has_categories": bool(examples.categories),
        "has_references": any(map(any, examples.references)),
    }


def page_html(
    page: Page, figures: Mapping[str, Mapping[str, bytes]], examples: Mapping[str, object]
) -> str:
    """`figures` holds each drawing by its stem and its format, and the `examples` are packed."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER), autoescape=True, undefined=jinja2.StrictUndefined
    )
    for name, kind in _KINDS.items():
        environment.tests[name] = lambda value, kind=kind: isinstance(value, kind)
    environment.filters["breakable"] = _breakable
    environment.globals |= {
        "svgs": {stem: _svg_address(forms["svg"]) for stem, forms in figures.items()},
        "word_link": _word_link,
        "name_columns": _name_columns,
    }
    return environment.get_template("index.html").render(
        page=page,
        **examples,
        files=packed({stem: table.forms() for stem, table in page.tables.items()}),
        pdfs=packed({stem: base64.b64encode(one["pdf"]).decode() for stem, one in figures.items()}),
        style=(_FOLDER / "style.css").read_text(encoding="utf-8"),
        scripts=[(_FOLDER / name).read_text(encoding="utf-8") for name in _SCRIPTS],
    )
