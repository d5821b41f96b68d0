"""The report's page: the summary, each study's sections, the pairs and the systems."""

from __future__ import annotations

from collections.abc import Sequence

from blindcap.rendering.blocks import Block, Note, Section
from blindcap.rendering.html import Page
from blindcap.rendering.prose import (
    sentences,
)
from blindcap.studies.catalogue import views
from blindcap.studies.core import ranking
from blindcap.studies.core.figure_names import FigureNames
from blindcap.studies.core.ranking import labels
from blindcap.studies.core.results import (
    Results,
)
from blindcap.studies.core.study import View
from blindcap.studies.report.summary import about_pair, summary


def _pairs(results: Results, shown: Sequence[View]) -> Section | None:
    leads = ranking.leads(results)
    if not results.comparisons:
        return None
    blocks: list[Block] = ["Each comparison is made on the images that both systems have."]
    blocks += [block for view in shown for block in view.of_all_pairs()]
    for lead in leads:
        figures = [figure for view in shown for figure in view.figures_of_pair(lead)]
        blocks.append(
            Section(
                f"{lead.ahead} and {lead.behind}",
                [about_pair(shown, lead), *figures],
                is_open=lead is leads[0],
                aside=f"on {lead.comparison.images:,} images",
            )
        )
    return Section("Pair by pair", blocks, anchor="pairs")


def _systems(results: Results, shown: Sequence[View]) -> Section:
    sections = []
    for place, name in enumerate(ranking.ranked_names(results)):
        blocks = [block for view in shown for block in view.of_system(name)]
        paragraphs_first = sorted(blocks, key=lambda block: not isinstance(block, str))
        sections.append(Section(labels(results)[name], paragraphs_first, is_open=not place))
    return Section("System by system", sections, anchor="systems")


def report_page(results: Results) -> Page:
    shown = views(results)
    answer = summary(results, shown)
    first_ranking, *other_rankings = answer.rankings
    return Page(
        about=answer.about,
        note=results.note,
        warnings=results.warnings,
        findings=[first_ranking, *map(Note, answer.terms), *other_rankings, *answer.answers],
        parts=[
            FigureNames(results).key_table(),
            *(section for view in shown for section in view.sections()),
            _pairs(results, shown),
            _systems(results, shown),
        ],
        credit=sentences(*(view.credit() for view in shown)),
        signature=results.signature,
        first_system=answer.subject,
    )
