"""What each command prints."""

from __future__ import annotations

import textwrap
from dataclasses import replace

from blindcap.rendering.table import Table
from blindcap.studies.agreement.show import agreement_tables
from blindcap.studies.blind import show as tables
from blindcap.studies.bounds.show import bounds_table, by_category_table
from blindcap.studies.comparison.verdicts import verdict
from blindcap.studies.core import ranking as layout
from blindcap.studies.core.results import AgreementResults, ProbeResults, Results
from blindcap.studies.probe.show import examples_table, probe_table
from blindcap.studies.report.summary import summary
from blindcap.studies.scores.paper_table import paper_table
from blindcap.support.console import printable

_SCALE_NOTE = "Scores are times 100. Brackets hold 95% bootstrap intervals over images."
_SCORE_TABLES = "scores", "precisions", "comparisons", "equal-length", "by-sentence"
_MOST_LEADS = 3  # The results have those of all pairs.


def _paragraph(text: str) -> str:
    return (
        textwrap.fill(printable(text), 100, break_on_hyphens=False, break_long_words=False) + "\n"
    )


def _bounds_tables(results: Results, name: str) -> list[Table]:
    """Two outputs to a table, which then fits a terminal."""
    entry = results.systems[name]
    outputs = layout.masked_outputs(results, entry)
    found = [bounds_table(name, entry, outputs[i : i + 2]) for i in range(0, len(outputs), 2)]
    found = [replace(table, note="") for table in found[:-1]] + found[-1:]
    return found + ([by_category_table(results, name)] if entry.by_category else [])


def _report(results: Results) -> list[str]:
    answer = summary(results)
    blocks = [_paragraph(answer.about), *(table.text() for table in answer.rankings.values())]
    blocks += map(_paragraph, answer.terms)
    return blocks + [f"{printable(title)}\n{_paragraph(t)}" for title, t in answer.answers.items()]


def audit_text(command: str, results: Results | ProbeResults) -> str:
    if isinstance(results, ProbeResults):
        return "\n".join(
            [probe_table(results).text(), examples_table(results).text(), results.signature]
        )
    if command == "report":
        return "\n".join([*_report(results), results.signature])
    overall = tables.overall_tables(results)
    if command == "bounds":
        shown = [table for name in results.systems for table in _bounds_tables(results, name)]
    elif command == "blind":
        shown = [overall["blind"], overall["recovered"]]
    else:
        shown = [overall[key] for key in _SCORE_TABLES if key in overall]
        if results.baseline:
            against = paper_table(results, has_bold=False)
            shown.append(replace(against, title=f"Against {results.baseline}"))
    blocks = [table.text() for table in shown]
    if command != "score" or "by-sentence" in overall:
        blocks += [
            _paragraph(verdict(results, lead)) for lead in layout.leads(results)[:_MOST_LEADS]
        ]
    if command == "bounds":
        lengths = (f"{name} {entry.length:.1f}" for name, entry in results.systems.items())
        blocks.append(_paragraph(f"Length, in words: {', '.join(lengths)}."))
        if layout.comparability(results):
            blocks.append("These systems were scored on different images and are not comparable.\n")
    if any(entry.scores.intervals for entry in results.systems.values()):
        blocks.append(_SCALE_NOTE)
    return "\n".join([*blocks, results.signature])


def table_text(results: Results | ProbeResults, form: str) -> str:
    """The main table alone, for pasting. The signature is a comment where the form has any."""
    if isinstance(results, ProbeResults):
        table = probe_table(results)
    else:
        table = paper_table(results, with_p_values=form == "csv")
    if form == "latex":
        return f"{table.latex()}% {results.signature}"
    if form == "markdown":
        return f"{table.markdown()}\n<!-- {results.signature} -->"
    return table.csv().rstrip("\n")


def agreement_text(results: AgreementResults) -> str:
    blocks = [table.text() for table in agreement_tables(results)]
    if results.resamples:
        blocks.append(_SCALE_NOTE)
    return "\n".join([*blocks, results.signature])
