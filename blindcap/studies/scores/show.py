"""The tables of all systems' scores. Their columns follow from the metrics' outputs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from blindcap.rendering.blocks import Block, Drawing, Section
from blindcap.rendering.cells import (
    count,
    number,
)
from blindcap.rendering.prose import (
    direction_note,
    heading,
    sentences,
    when,
)
from blindcap.rendering.table import Table
from blindcap.scoring.output import Output
from blindcap.studies.core import ranking
from blindcap.studies.core.ranking import comparability, labels
from blindcap.studies.core.results import (
    Results,
)
from blindcap.studies.core.study import View
from blindcap.studies.ranks.result import RANK, rank_in_words
from blindcap.studies.ranks.show import ranks_note
from blindcap.studies.scores.paper_table import paper_table

_MOST_WITH_DETAILS = 3  # Systems, in the terminal.


def _table(results: Results, title: str, stem: str, outputs: Sequence[Output], note: str) -> Table:
    table = Table(
        title,
        ["System", "Images", *map(heading, outputs)],
        note=sentences(
            note,
            ranking.fewer_images_note(results),
            direction_note(outputs),
            comparability(results),
        ),
        stem=stem,
    )
    for name, label in labels(results).items():
        entry = results.systems[name]
        table.rows.append([label, count(entry.images), *(number(entry.scores, o) for o in outputs)])
    return table


def scores_table(results: Results) -> Table:
    outputs = [*results.outputs_with("headline", "score"), ranking.length_output(results)]
    lengths = [entry.reference_length for entry in results.systems.values()]
    span = " to ".join(dict.fromkeys(f"{end:.1f}" for end in (min(lengths), max(lengths))))
    of_references = when(any(lengths), f"; the references have {span}")
    note = f"Length is the mean number of words{of_references}."
    return _table(results, "Scores", "scores", outputs, note)


def details_table(results: Results) -> Table | None:
    outputs = results.outputs_with("detail")
    if not outputs:
        return None
    families = {output.family for output in outputs}
    title = when(len(families) == 1, outputs[0].family) or "Details"
    meanings = dict.fromkeys(output.meaning for output in outputs)
    return _table(results, title, "precisions", outputs, sentences(*meanings))


def runs_table(results: Results) -> Table | None:
    outputs = ranking.tested_outputs(results)
    table = Table(
        "Each run of the systems that have several",
        ["System", "Run", *map(heading, outputs)],
        note="A system's scores are the mean of its runs, and their intervals allow for luck in "
        "the runs as well as in the images.",
        stem="runs",
    )
    for name, entry in results.systems.items():
        if entry.runs and entry.run_sources and entry.standard_deviation:
            rows = list(zip(entry.run_sources, entry.runs, strict=True))
            rows += [("mean", entry.scores), ("standard deviation", entry.standard_deviation)]
            for label, scores in rows:
                table.rows.append([name, label, *(number(scores, o, bare=True) for o in outputs)])
    return table if table.rows else None


def ranked_scores_table(results: Results) -> Table:
    """For the terminal: the scores in the order of the ranking, with each system's ranks."""
    table = scores_table(results)
    ranks = RANK.by_system(results)
    if len(ranks) < 2:
        return table
    rows = dict(zip(results.systems, table.rows, strict=True))
    for name, rank in ranks.items():
        rows[name][0] = f"{rank_in_words(rank)}. {rows[name][0]}"
    return replace(
        table,
        title=f"Scores, ranked by {ranking.lead_output(results).label}",
        rows=[rows[name] for name in ranking.ranked_names(results)],
        note=sentences(ranks_note(results), table.note),
    )


class ScoresView(View):
    table_stems = ("scores", "paper", "precisions", "runs")
    figure_stems = ("systems",)
    place = 10

    def sections(self) -> list[Section]:
        from blindcap.studies.scores.figures import systems_figure

        blocks: list[Block] = [
            scores_table(self.results),
            runs_table(self.results),
            Drawing("systems", "Each system's scores.", partial(systems_figure, self.results)),
            details_table(self.results),
            Section("The table for a paper", [paper_table(self.results)]),
        ]
        return [Section("All scores", blocks, anchor="scores")]

    def printed(self, command: str) -> list[Table | str]:
        if command != "score":
            return []
        tables = [ranked_scores_table(self.results), runs_table(self.results)]
        if len(self.results.systems) <= _MOST_WITH_DETAILS:
            tables.append(details_table(self.results))
        if self.results.baseline:
            against = paper_table(self.results, has_bold=False)
            tables.append(replace(against, title=f"Against {self.results.baseline}"))
        return [table for table in tables if table]

    def in_notebook(self) -> list[Table]:
        return [ranked_scores_table(self.results), *filter(None, [runs_table(self.results)])]
