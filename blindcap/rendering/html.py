"""index.html: one file that needs no network."""

from __future__ import annotations

import base64
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup

from blindcap.rendering.blocks import Block, Chooser, Drawing, Note, Section, every
from blindcap.rendering.cells import Number, Words
from blindcap.rendering.drawing import PALETTE
from blindcap.rendering.examples import Examples
from blindcap.rendering.packing import MOST_BYTES, packed, within_limit
from blindcap.rendering.pictures import MOST_EMBEDDED
from blindcap.rendering.table import Table

_FOLDER = Path(__file__).with_name("page")
_SCRIPTS = ("page.js", "chooser.js", "captions.js", "examples.js")
# The template tells cells and blocks apart by these tests.
_KINDS = {
    "figure": Number,
    "words": Words,
    "table": Table,
    "drawing": Drawing,
    "note": Note,
    "section": Section,
    "chooser": Chooser,
}


@dataclass(frozen=True)
class Page:
    about: str
    note: str | None
    warnings: Sequence[str]
    findings: Sequence[Block]  # The first screen. Its sections are never folded.
    parts: Sequence[Block]
    credit: str
    signature: str
    first_system: str  # Whose examples are shown first.
    item: str  # What is captioned, such as "image".
    worded: Callable[[str], str]  # For the warnings, which may still grow.

    @property
    def tables(self) -> dict[str, Table]:
        """Those that have files."""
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
    return [*table.numeric, True].index(True) if any(table.numeric) else 1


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
    }
    return {
        "examples": packed(vars(held) | for_script),
        "scored_images": len(examples.images),
        "held_images": len(held.images),
        "most_megabytes": MOST_BYTES // 1_000_000,
        "mark_kinds": examples.mark_kinds,
        "links_pictures": len(pictures) > MOST_EMBEDDED,
        "has_categories": bool(examples.categories),
        "has_references": any(map(any, examples.references)),
    }


def page_html(
    page: Page,
    panels: Mapping[str, Sequence[bytes]],
    pdfs: Mapping[str, bytes],
    examples: Mapping[str, object],
) -> str:
    """`panels` and `pdfs` hold the page's drawings by their stems. The panels are SVG, and the
    `examples` are packed."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER), autoescape=True, undefined=jinja2.StrictUndefined
    )
    for name, kind in _KINDS.items():
        environment.tests[name] = lambda value, kind=kind: isinstance(value, kind)
    environment.filters["breakable"] = _breakable
    environment.globals |= {
        "panels": {stem: list(map(_svg_address, svgs)) for stem, svgs in panels.items()},
        "word_link": _word_link,
        "name_columns": _name_columns,
    }
    return environment.get_template("index.html").render(
        page=page,
        **examples,
        files=packed({stem: table.forms() for stem, table in page.tables.items()}),
        pdfs=packed({stem: base64.b64encode(pdf).decode() for stem, pdf in pdfs.items()}),
        style=(_FOLDER / "style.css").read_text(encoding="utf-8"),
        scripts=[(_FOLDER / name).read_text(encoding="utf-8") for name in _SCRIPTS],
    )
