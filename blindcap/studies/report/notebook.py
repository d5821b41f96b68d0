"""Results that show as tables in a notebook."""

from __future__ import annotations

from html import escape
from typing import Any

from blindcap.rendering.table import Table
from blindcap.studies.agreement.show import agreement_tables
from blindcap.studies.blind.show import overall_tables
from blindcap.studies.bounds.show import system_tables
from blindcap.studies.core.results import AgreementResults, ProbeResults, Results
from blindcap.studies.probe.show import examples_table, probe_table


def _html(table: Table) -> str:
    header = "".join(f"<th>{escape(name)}</th>" for name in table.header)
    rows = "".join(
        "<tr>"
        + "".join(f"<td>{escape(str(c))} <small>{getattr(c, 'span', '')}</small></td>" for c in row)
        + "</tr>"
        for row in table.rows
    )
    caption = f"<caption>{escape(table.title)}</caption>"
    return f"<table>{caption}<tr>{header}</tr>{rows}</table><p>{escape(table.note)}</p>"


class ShownResults(dict[str, Any]):
    """The results as `--json` prints them, and a plain dict in every other way."""

    typed: Results | AgreementResults | ProbeResults

    @classmethod
    def of(cls, results: Results | AgreementResults | ProbeResults) -> ShownResults:
        shown = cls(results.as_json())
        shown.typed = results
        return shown

    def _repr_html_(self) -> str:
        results = self.typed
        if isinstance(results, AgreementResults):
            shown = agreement_tables(results)
        elif isinstance(results, ProbeResults):
            shown = [probe_table(results), examples_table(results)]
        else:
            overall = overall_tables(results)
            shown = [overall[key] for key in ("scores", "recovered") if key in overall]
            of_systems = (system_tables(results, name) for name in results.systems)
            shown += [tables["bounds"] for tables in of_systems if "bounds" in tables]
        warnings = "".join(f"<p>Warning: {escape(text)}</p>" for text in results.warnings)
        signature = f"<p><code>{escape(results.signature)}</code></p>"
        return "".join(map(_html, shown)) + warnings + signature
