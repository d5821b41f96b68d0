"""The report's answer, in the order in which the page and the terminal both give it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from blindcap.rendering.blocks import Section
from blindcap.rendering.cells import (
    Cell,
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
from blindcap.rendering.wording import Wording
from blindcap.scoring.output import Output
from blindcap.studies.comparison import verdicts
from blindcap.studies.core import ranking
from blindcap.studies.core.ranking import Lead
from blindcap.studies.core.results import (
    Results,
    images_behind,
)
from blindcap.studies.core.study import Column, View
from blindcap.studies.ranks.result import RANK, rank_in_words
from blindcap.support.errors import counted, listed


@dataclass(frozen=True)
class Summary:
    about: str
    subject: str  # The system that the answers are about: the best that is not the baseline.
    rankings: list[Table]
    terms: list[str]  # Paragraphs that define the rankings' columns.
    answers: list[Section]


def about_pair(views: Sequence[View], lead: Lead) -> str:
    return sentences(*(view.of_pair(lead) for view in views))


def wording(results: Results) -> Wording:
    labels = [output.label for output in results.outputs]
    return Wording(results.item, [*results.systems, *results.categories, *labels])


def _about(results: Results, views: Sequence[View]) -> str:
    systems = counted(len(results.systems), "image captioning system")
    usual = f"This report scores the captions of {systems}, without any references."
    if results.has_references:
        more = when(results.categories, ", and shows which kinds of word earn a score")
        usual = (
            f"This report scores {systems} against captions that people wrote for the same images "
            f"(the references){more}."
        )
    with_runs = [name for name, entry in results.systems.items() if entry.runs]
    return sentences(
        results.advice,
        next(filter(None, (view.about() for view in views)), usual),
        when(
            results.baseline,
            f"The baseline is {results.baseline}, and each other system is compared with it.",
        ),
        when(
            with_runs,
            f"{listed(with_runs)} {'has' if len(with_runs) == 1 else 'have'} several runs. Scores, "
            "ranks and tests use all the runs, and everything else looks at the first run alone.",
        ),
        when(
            any(entry.cleaned for entry in results.systems.values()),
            "Echoed prompts, chat tokens, reasoning and Markdown were removed before scoring.",
        ),
    )


def _outputs(results: Results) -> list[Output]:
    lead = ranking.lead_output(results)
    return [lead, *(output for output in ranking.tested_outputs(results) if output != lead)]


def _other_leaders(results: Results, names: list[str]) -> str:
    found = []
    for output in (o for o in _outputs(results)[1:] if o.role == "headline"):
        sign = 1 if output.higher_is_better else -1
        values = {
            name: sign * value
            for name in names
            if (value := results.systems[name].scores.of(output)) is not None
        }
        if len(values) == len(names):
            best = max(names, key=values.__getitem__)
            found.append(
                when(
                    values[best] > values[names[0]],
                    f"Ranked by {output.label} instead, {best} would come first.",
                )
            )
    return sentences(*found)


def _ranking(
    results: Results, columns: Sequence[Column], title: str, names: list[str], is_ranked: bool
) -> Table:
    lead, *others = _outputs(results)
    header = ["System", heading(lead), *(column.header for column in columns)]
    table = Table(title, [*header, *map(heading, others), "Length", "Images"])
    values = [results.systems[name].scores.of(lead) for name in names]
    for name, value in zip(names, values, strict=True):
        entry = results.systems[name]
        rank = rank_in_words(RANK.of(entry) or [values.index(value) + 1] * 2)
        row: list[Cell] = [f"{rank}. {name}" if is_ranked else name]
        row.append(number(entry.scores, lead))
        row += [column.cell(name) for column in columns]
        row += [
            number(entry.scores, o, bare=True) for o in [*others, ranking.length_output(results)]
        ]
        table.rows.append([*row, count(entry.images)])
    return table


def _rankings(results: Results, columns: Sequence[Column]) -> list[Table]:
    """Only systems that were scored on the same images are ranked."""
    groups = ranking.rankings(results)
    label = ranking.lead_output(results).label
    tables = []
    for names in (names for names in groups if len(names) > 1):
        images = counted(
            images_behind(results.systems[names[0]], ranking.lead_output(results)), "image"
        )
        title = f"Ranked by {label}, on the same {images}"
        tables.append(_ranking(results, columns, title, names, is_ranked=True))
    if alone := [names[0] for names in groups if len(names) == 1]:
        title = "Not ranked, since each was scored on images of its own"
        title = title if len(groups) > 1 else "Scores"
        tables.append(_ranking(results, columns, title, alone, is_ranked=False))
    return [replace(table, stem=f"ranking-{index}") for index, table in enumerate(tables, 1)]


def _score_terms(results: Results) -> str:
    outputs = _outputs(results)
    return sentences(
        *(output.meaning for output in outputs),
        direction_note(outputs),
        ranking.fewer_images_note(results),
        when(all(output.scale == 100 for output in outputs), "Scores are shown times 100."),
        "Length is the mean number of words in a caption.",
        when(
            results.resamples,
            "Brackets hold 95% intervals, which show how far a figure could move on another set "
            "of such images.",
        ),
    )


def _leads(results: Results, views: Sequence[View]) -> list[Section]:
    """Each system against the baseline, or else the first two of the largest ranking."""
    leads = ranking.leads(results)
    ranked = ranking.rankings(results)[0]
    if results.baseline:
        others = [lead.behind if lead.ahead == results.baseline else lead.ahead for lead in leads]
        return [
            Section(f"{name} against the baseline, {results.baseline}", [about_pair(views, lead)])
            for name, lead in zip(others, leads, strict=True)
        ]
    if len(ranked) == 1:
        return [Section("On the images that they share", [about_pair(views, x)]) for x in leads[:1]]
    top = next((lead for lead in leads if {lead.ahead, lead.behind} == set(ranked[:2])), None)
    text = sentences(about_pair(views, top) if top else "", _other_leaders(results, ranked))
    return [Section(verdicts.title(top) if top else "By the other scores", [text])] if text else []


def summary(results: Results, views: Sequence[View]) -> Summary:
    ranked = ranking.ranked_names(results)
    subject = next((name for name in ranked if name != results.baseline), ranked[0])
    columns = [column for view in views for column in view.ranking_columns()]
    terms = [*(view.terms() for view in views), _score_terms(results)]
    answers = [section for view in views for section in view.answers(subject)]
    return Summary(
        about=_about(results, views),
        subject=subject,
        rankings=[*_rankings(results, columns), *(t for v in views for t in v.more_rankings())],
        terms=list(filter(None, terms)),
        answers=[*_leads(results, views), *answers],
    )
