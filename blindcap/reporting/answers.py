"""What comes first on the page and in the terminal: a verdict for each question, and the table
behind them."""

from __future__ import annotations

from dataclasses import replace

from blindcap.rendering.blocks import Answer
from blindcap.rendering.cells import Cell
from blindcap.rendering.prose import sentences, when
from blindcap.rendering.table import Table
from blindcap.studies.blind import sentences as blind
from blindcap.studies.causes.show import causes_in_words
from blindcap.studies.core.overview import Lead
from blindcap.studies.equal_length import show as equal_length
from blindcap.studies.hallucination import show as hallucination
from blindcap.studies.results import Results
from blindcap.studies.room.show import room_in_words
from blindcap.studies.scores import pairs
from blindcap.studies.scores.paper_table import paper_table
from blindcap.studies.scores.show import Column, answer_without_ranks, scores_table
from blindcap.studies.sight.show import sight_in_words
from blindcap.support.errors import counted, listed


def about(results: Results) -> str:
    overview = results.overview
    systems = counted(len(overview.systems), "captioning system")
    with_runs = [name for name, entry in overview.systems.items() if entry.runs]
    return sentences(
        f"This report scores {systems}. The references are captions that people wrote for the "
        f"same {overview.items}."
        if overview.has_references
        else f"This report scores {systems} without references.",
        when(
            results.studies.hallucination.systems,
            f"An object that a caption names and the {overview.item} lacks is called invented.",
        ),
        when(
            with_runs,
            f"{listed(with_runs)} {'has' if len(with_runs) == 1 else 'have'} several runs. Scores, "
            "ranks and tests use all the runs, and everything else looks at the first run alone.",
        ),
    )


def _lead_verdict(results: Results, lead: Lead) -> str:
    overview = results.overview
    return sentences(
        pairs.lead_in_words(overview, lead),
        pairs.disagreement(overview, lead),
        equal_length.verdict(overview, results.studies.equal_length, lead),
        pairs.about_runs(overview, lead),
    )


def about_pair(results: Results, lead: Lead) -> str:
    """All that the studies say of one pair."""
    overview, studies = results.overview, results.studies
    invents = hallucination.verdict(overview, studies.hallucination, lead.comparison.names)
    verdicts = [_lead_verdict(results, lead), invents]
    return sentences(
        *(verdicts[::-1] if _is_about_hallucination(results) else verdicts),
        equal_length.by_other_scores(overview, studies.equal_length, lead),
        causes_in_words(overview, studies.causes, lead),
        blind.blind_lead(overview, studies.blind, lead),
    )


def _is_about_hallucination(results: Results) -> bool:
    """A lower CHAIR score is then no answer, since saying less earns that too."""
    return results.overview.lead.key == "chair_s"


def comparing_answers(results: Results) -> list[Answer]:
    overview, invented = results.overview, results.studies.hallucination
    answers = list(filter(None, [answer_without_ranks(overview)]))
    for lead in [] if _is_about_hallucination(results) else overview.main_leads:
        verdict = _lead_verdict(results, lead)
        if overview.baseline:
            other = lead.behind if lead.ahead == overview.baseline else lead.ahead
            short = "Not shown." if not lead.is_clear else "Yes." if other == lead.ahead else "No."
            answers.append(Answer(f"Does {other} beat the baseline?", sentences(short, verdict)))
        else:
            verdict = sentences(verdict, pairs.other_leaders(overview))
            answers.append(Answer("Which system is ahead?", verdict))
    if invented.pairs:
        verdict = hallucination.all_verdicts(overview, invented)
        answers.append(Answer("Does one system hallucinate less?", verdict))
    return answers


def system_answers(results: Results, name: str) -> list[Answer]:
    overview, studies = results.overview, results.studies
    has_room = studies.controls.systems and studies.bounds.systems
    words = blind.kept_words(studies.blind) if studies.blind.systems else ""
    verdicts = {
        f"What does {name} invent?": hallucination.most_invented(
            overview, studies.hallucination, name
        ),
        f"How much of the score do the {words} alone earn?": blind.recovery(
            overview, studies.blind, name
        ),
        f"What does the picture tell {name}?": sight_in_words(studies.sight, name),
        "Where is the room to improve?": room_in_words(overview, studies.room, studies.bounds, name)
        if has_room
        else "",
    }
    return [Answer(question, verdict) for question, verdict in verdicts.items() if verdict]


def answers(results: Results) -> list[Answer]:
    return [*comparing_answers(results), *system_answers(results, results.overview.subject)]


def main_table(results: Results) -> Table:
    """The ranking, with the share that survives blind beside the score that ranks."""
    overview, found = results.overview, results.studies.blind
    blinds = {name: one.blind for name, one in found.systems.items()}

    def share(name: str) -> Cell:
        return blind.share_cell(blinds[name], overview.lead) if name in blinds else "none"

    def translator(name: str) -> Cell:
        return blind.translator_cell(blinds[name]) if name in blinds else "none"

    columns, terms = [], ""
    if blinds and overview.lead.higher_is_better:
        columns, terms = [Column("Survives blind %", share)], blind.share_terms(overview, found)
        if blind.needs_translator_column(list(blinds.values())):
            columns.append(Column("Translator", translator))
    return scores_table(overview, results.studies.ranks, overview.tested_outputs, columns, terms)


def table_for_paper(results: Results, with_p_values: bool = False, has_bold: bool = True) -> Table:
    """It carries the verdict on hallucination, since it travels alone."""
    overview, invented = results.overview, results.studies.hallucination

    def beaten(name: str) -> Cell:
        others = hallucination.beaten_by(invented, name)
        return ", ".join(others) or when(name != overview.baseline, "not shown")

    columns = [Column("Hallucinates less than", beaten)] if invented.pairs else []
    note = when(
        invented.pairs,
        when(invented.systems, "Saying less also lowers CHAIRs and CHAIRi. ")
        + hallucination.all_verdicts(overview, invented),
    )
    return paper_table(overview, columns, note, with_p_values, has_bold)


def equal_length_table(results: Results) -> Table | None:
    overview, tests = results.overview, equal_length.tests(results.studies.equal_length)
    table = pairs.comparisons_table(overview, tests, "at equal length", "equal-length")
    return replace(table, explanation=equal_length.explanation(overview)) if table else None
