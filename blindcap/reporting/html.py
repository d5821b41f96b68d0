"""index.html: one file that needs no network."""

from __future__ import annotations

import base64
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

from blindcap.reporting import figures, tables
from blindcap.reporting.examples import embedded_json
from blindcap.reporting.summary import findings
from blindcap.reporting.tables import Results

_FOLDER = Path(__file__).with_name("page")


def _picture(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(figures.render(figure, "svg")).decode()


def page(results: Results, examples: dict[str, Any]) -> str:
    entries = results["systems"]
    first = next(iter(entries.values()))
    # Panels go in one by one, so that they can stack on a phone.
    systems = [
        {
            "label": label,
            "findings": findings(entries[name]),
            "tables": tables.system_tables(name, entries[name]),
            "bounds": {
                n: _picture(figures.bounds_figure(name, entries[name], [n])) for n in (1, 4)
            },
        }
        for name, label in tables.labels(results).items()
    ]
    panels = ("scores", "share") if "blind" in first else ()
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return environment.get_template("index.html").render(
        signature=results["signature"],
        note=results.get("note"),
        comparability=tables.comparability(results),
        leaks=any(
            entry.get("blind", {}).get("training_images_scored") for entry in entries.values()
        ),
        systems=systems,
        tables=tables.overall_tables(results),
        across=_picture(figures.systems_figure(results)),
        recovery=[_picture(figures.recovery_figure(results, [panel])) for panel in panels],
        ladder=_picture(figures.ladder_figure(results)) if "ladder" in first else None,
        examples=embedded_json(examples | {"colours": figures.PALETTE}),
        style=(_FOLDER / "style.css").read_text(encoding="utf-8"),
        script=(_FOLDER / "examples.js").read_text(encoding="utf-8"),
    )
