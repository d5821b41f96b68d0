"""Results that show as tables in a notebook."""

from __future__ import annotations

from html import escape
from typing import Any

from blindcap.rendering.table import Table
from blindcap.studies.agreement.result import AgreementResults
from blindcap.studies.agreement.show import agreement_tables
from blindcap.studies.catalogue import views
from blindcap.studies.core.results import Results
from blindcap.studies.probe.result import ProbeResults
from blindcap.studies.probe.show import probe_tables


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
            shown = probe_tables(results)
        else:
            shown = [table for view in views(results) for table in view.in_notebook()]
        warnings = "".join(f"<p>Warning: {escape(text)}</p>" for text in results.warnings)
        signature = f"<p><code>{escape(results.signature)}</code></p>"
        return "".join(map(Table.html, shown)) + warnings + signature
