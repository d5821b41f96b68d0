"""The report's page: the summary, each study's sections, the pairs and the systems."""

from __future__ import annotations

from collections.abc import Sequence

from blindcap.rendering.blocks import Chooser, Note, Section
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
from blindcap.studies.report.summary import about_pair, summary, wording


def _all_pairs(results: Results, shown: Sequence[View]) -> Section | None:
    if not results.comparisons:
        return None
    blocks = [block for view in shown for block in view.of_all_pairs()]
    return Section("All pairs", blocks, anchor="pairs")


def _systems(results: Results, shown: Sequence[View]) -> Section:
    of_one = {}
    for name in ranking.ranked_names(results):
        blocks = [block for view in shown for block in view.of_system(name)]
        of_one[name] = Section(labels(results)[name], blocks)
    of_two = {
        (lead.ahead, lead.behind): Section(
            f"{lead.ahead} compared with {lead.behind}",
            [about_pair(shown, lead), *(b for view in shown for b in view.beside_pair(lead))],
        )
        for lead in ranking.leads(results)
    }
    title = "One system, or two side by side" if of_two else "System by system"
    return Section(title, [Chooser(of_one, of_two)], anchor="systems")


def report_page(results: Results) -> Page:
    shown = views(results)
    answer = summary(results, shown)
    first_ranking, *other_rankings = answer.rankings
    worded = wording(results).of
    return Page(
        about=worded(answer.about),
        note=results.note,
        warnings=results.warnings,
        findings=worded(
            [first_ranking, *map(Note, answer.terms), *other_rankings, *answer.answers]
        ),
        parts=worded(
            [
                FigureNames(results).key_table(),
                _systems(results, shown),
                *(section for view in shown for section in view.sections()),
                _all_pairs(results, shown),
            ]
        ),
        credit=sentences(*(view.credit() for view in shown)),
        signature=results.signature,
        first_system=answer.subject,
        item=results.item,
        worded=worded,
    )
