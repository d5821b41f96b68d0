"""What each command prints."""

from __future__ import annotations

from blindcap.rendering.prose import (
    sentences,
    wrapped,
)
from blindcap.rendering.table import Table
from blindcap.studies.agreement.result import AgreementResults
from blindcap.studies.agreement.show import agreement_tables
from blindcap.studies.catalogue import views
from blindcap.studies.core import ranking
from blindcap.studies.core.results import (
    Results,
)
from blindcap.studies.probe.result import ProbeResults
from blindcap.studies.probe.show import probe_table, probe_tables
from blindcap.studies.report.summary import about_pair, summary, wording
from blindcap.studies.scores.paper_table import paper_table
from blindcap.support.console import printable

_SCALE_NOTE = "Scores are times 100. Brackets hold 95% bootstrap intervals over images."
_SCALE_NOTE_WITH_RUNS = "Scores are times 100. Brackets hold 95% intervals over images and runs."
_SCREEN = 44  # Lines, before the signature.
_MOST_LEADS = 3


def _report(results: Results) -> list[str]:
    """The ranking, and as much of the rest as fits one screen. The page has all of it."""
    answer = summary(results, views(results))
    worded = wording(results).of
    rankings = [table.text(is_short=True) for table in worded(answer.rankings)]
    always = sum(table.stem.startswith("ranking") for table in answer.rankings)
    blocks = [wrapped(worded(answer.about)), *rankings[:always]]
    terms = [wrapped(worded(text)) for text in answer.terms]
    answers = [
        f"{printable(section.title)}\n{wrapped(text)}"
        for section in worded(answer.answers)
        if (text := sentences(*(block for block in section.blocks if isinstance(block, str))))
    ]
    lines = sum(block.count("\n") + 1 for block in blocks)
    fitting = set()
    for block in [*answers[:1], *rankings[always:], *answers[1:], *terms]:
        if lines + block.count("\n") + 1 <= _SCREEN or block in answers[:1]:
            lines += block.count("\n") + 1
            fitting.add(block)
    rest = [*rankings[always:], *terms, *answers]
    blocks += [block for block in rest if block in fitting]
    if len(fitting) < len(rest):
        blocks.append("The report's page has more, and explains every column.\n")
    return blocks


def audit_text(command: str, results: Results | ProbeResults) -> str:
    if isinstance(results, ProbeResults):
        tables = probe_tables(results)
        return "\n".join([*(table.text() for table in tables), results.signature])
    if command == "report":
        return "\n".join([*_report(results), results.signature])
    shown = views(results)
    blocks: list[Table | str] = [results.advice] if results.advice else []
    blocks += [block for view in shown for block in view.printed(command)]
    if any(view.remarks_on_pairs(command) for view in shown):
        leads = ranking.leads(results)
        blocks += [about_pair(shown, lead) for lead in leads[:_MOST_LEADS]]
        if len(leads) > _MOST_LEADS:
            blocks.append(
                f"Those are {_MOST_LEADS} of the {len(leads)} pairs. `blindcap report` describes "
                "all of them, and --json has their numbers."
            )
    if any(entry.scores.intervals for entry in results.systems.values()):
        has_runs = any(entry.runs for entry in results.systems.values())
        blocks.append(_SCALE_NOTE_WITH_RUNS if has_runs else _SCALE_NOTE)
    blocks = wording(results).of(blocks)
    texts = [block.text() if isinstance(block, Table) else wrapped(block) for block in blocks]
    return "\n".join([*texts, results.signature])


def table_text(results: Results | ProbeResults, form: str) -> str:
    """The main table alone, for pasting. The signature is a comment where the form has any."""
    if isinstance(results, ProbeResults):
        table = probe_table(results)
    else:
        table = wording(results).of(paper_table(results, with_p_values=form == "csv"))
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
