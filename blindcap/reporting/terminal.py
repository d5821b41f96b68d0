"""What each command prints: its verdicts, then its tables, and last the explanations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from blindcap.rendering.blocks import Answer
from blindcap.rendering.cells import Cell, Number
from blindcap.rendering.prose import wrapped
from blindcap.rendering.table import Table
from blindcap.reporting import answers
from blindcap.studies.blind.show import blind_table, recovered_table
from blindcap.studies.bounds.result import bounded_outputs
from blindcap.studies.bounds.show import by_category_table, system_bounds_table
from blindcap.studies.hallucination.tables import tests_table
from blindcap.studies.ranks.show import common_length_table
from blindcap.studies.results import Results
from blindcap.studies.scores import pairs
from blindcap.studies.scores.show import caveats, details_table, runs_table, scores_table
from blindcap.studies.subsets.show import subset_tests_table, subsets_table
from blindcap.support.console import printable

_MOST_WITH_DETAILS = 3  # Systems.
_MOST_TESTS = 12  # Rows of a table of paired tests.

Printed = Sequence[Table | Answer | str | None]


def _if_short(table: Table | None, what: str) -> Table | str | None:
    if table and len(table.rows) > _MOST_TESTS:
        return f"--json and `blindcap report` have {what}."
    return table


def _of_flags_and_metrics(results: Results) -> Printed:
    overview, studies = results.overview, results.studies
    return [
        subsets_table(overview, studies.subsets),
        _if_short(subset_tests_table(overview, studies.subsets), "the tests on each subset"),
        _if_short(tests_table(overview, studies.hallucination), "each pair's hallucination"),
    ]


def score_blocks(results: Results) -> Printed:
    overview, studies = results.overview, results.studies
    is_few, is_pair = len(overview.systems) <= _MOST_WITH_DETAILS, len(overview.systems) == 2
    against = answers.table_for_paper(results, has_bold=False) if overview.baseline else None
    return [
        *answers.comparing_answers(results),
        scores_table(overview, studies.ranks, overview.outputs_with("headline", "score")),
        runs_table(overview),
        details_table(overview) if is_few else None,
        replace(against, title=f"Against {overview.baseline}") if against and not is_pair else None,
        _if_short(pairs.all_pairs_table(overview), "the paired tests of all pairs"),
        answers.equal_length_table(results)
        if is_pair
        else common_length_table(overview, studies.ranks),
        *_of_flags_and_metrics(results),
    ]


def bounds_blocks(results: Results) -> Printed:
    overview, found = results.overview, results.studies.bounds
    outputs = bounded_outputs(overview, found)
    blocks: list[Table | str | None] = []
    for name in overview.systems:
        for start in range(0, len(outputs), 2):  # Two to a table, which then fits a terminal.
            blocks.append(system_bounds_table(overview, found, name, outputs[start : start + 2]))
        blocks.append(by_category_table(overview, found, name))
    lengths = (f"{name} {entry.length:.1f}" for name, entry in overview.systems.items())
    blocks += [f"Length, in words: {', '.join(lengths)}.", caveats(overview)]
    if overview.comparability:
        blocks.append(f"These systems were scored on different {overview.items}.")
    return [*answers.comparing_answers(results), *blocks, *_of_flags_and_metrics(results)]


def blind_blocks(results: Results) -> Printed:
    overview, found = results.overview, results.studies.blind
    tables = (
        [blind_table(overview, found), recovered_table(overview, found)] if found.systems else []
    )
    return [*answers.answers(results), *tables, caveats(overview), *_of_flags_and_metrics(results)]


def report_blocks(results: Results) -> Printed:
    """The page has the intervals of the other scores, and all the rest."""
    table = answers.main_table(results)
    bare = 3 if results.studies.blind.systems else 2  # The first column without intervals.
    rows = [[*row[:bare], *map(_without_interval, row[bare:])] for row in table.rows]
    return [*answers.answers(results), replace(table, rows=rows)]


def _without_interval(cell: Cell) -> Cell:
    return replace(cell, interval=None) if isinstance(cell, Number) else cell


def as_text(blocks: Printed, signature: str, is_quiet: bool = False) -> str:
    """Each note and each explanation is printed once."""
    texts, notes, explanations = [], set(), []
    for block in filter(None, blocks):
        if isinstance(block, Table):
            texts.append(block.text(with_note=block.note not in notes))
            notes.add(block.note)
            explanations.append(block.explanation)
        elif isinstance(block, Answer):
            texts.append(f"{printable(block.question)}\n{wrapped(block.verdict, indent='  ')}")
        else:
            texts.append(wrapped(block))
    if not is_quiet:
        texts += [*map(wrapped, filter(None, dict.fromkeys(explanations))), signature]
    return "\n".join(texts).rstrip("\n")


def for_pasting(table: Table, form: str, signature: str) -> str:
    """The signature is a comment where the form has any."""
    if form == "latex":
        return f"{table.latex()}% {signature}"
    if form == "markdown":
        return f"{table.markdown()}\n<!-- {signature} -->"
    return table.csv().rstrip("\n")
