"""The report's page: the answers, then the evidence for each question, then the examples."""

from __future__ import annotations

from blindcap.rendering.blocks import Block, Chooser, Section
from blindcap.rendering.html import Page
from blindcap.rendering.prose import sentences, when
from blindcap.rendering.table import Table
from blindcap.reporting import answers
from blindcap.studies.blind.sentences import introduction
from blindcap.studies.blind.show import blind_drawing, blind_table, recovered_table
from blindcap.studies.bounds import show as bounds
from blindcap.studies.bounds.result import bounded_outputs
from blindcap.studies.causes.show import causes_table
from blindcap.studies.controls.show import controls_table, floor_table
from blindcap.studies.core.figure_names import FigureNames
from blindcap.studies.equal_length import show as equal_length
from blindcap.studies.hallucination import tables as invented
from blindcap.studies.hallucination.show import CREDIT, curves_drawing
from blindcap.studies.ranks.show import common_length_table
from blindcap.studies.results import Results
from blindcap.studies.room.show import room_table
from blindcap.studies.scores import pairs
from blindcap.studies.scores import show as scores
from blindcap.studies.sight.show import sight_drawing, sight_tables
from blindcap.studies.subsets.show import subset_tests_table, subsets_table
from blindcap.support.files import file_stems
from blindcap.support.notices import summaries

_METHOD = "Method: Heuer et al., “Generating captions without looking beyond objects” (2016)."


def _chooser(results: Results) -> Chooser:
    overview = results.overview
    stems, cuts = file_stems(overview.systems), equal_length.tests(results.studies.equal_length)
    of_two = {}
    for lead in overview.leads:
        stem = f"{stems[lead.ahead]}-and-{stems[lead.behind]}"
        table = pairs.pair_table(overview, lead, cuts.get(lead.comparison.names), stem)
        title = f"{lead.ahead} and {lead.behind}"
        of_two[lead.ahead, lead.behind] = Section(title, [answers.about_pair(results, lead), table])
    of_one = {
        name: Section(label, answers.system_answers(results, name))
        for name, label in overview.labels.items()
    }
    return Chooser(of_one, of_two)


def _hallucination(results: Results) -> list[Block]:
    overview, found = results.overview, results.studies.hallucination
    if not found.systems:  # grounded gives only the tests.
        return [invented.tests_table(overview, found)] if found.pairs else []
    return [
        invented.tests_table(overview, found),
        curves_drawing(overview, found),
        invented.by_object_table(overview, found),
        invented.by_sentence_table(overview, found),
    ]


def _without_sight(results: Results) -> list[Block]:
    overview, found, controls = results.overview, results.studies.blind, results.studies.controls
    if not found.systems:
        return [controls_table(overview, controls, found)]
    return [
        introduction(overview, found),
        blind_drawing(overview, found),
        recovered_table(overview, found),
        floor_table(overview, controls, found),
        controls_table(overview, controls, found),
        blind_table(overview, found),
    ]


def _kinds_of_word(results: Results) -> list[Block]:
    overview, found = results.overview, results.studies.bounds
    main = [output for output in bounded_outputs(overview, found) if output.role == "headline"]
    return [
        bounds.bounds_drawing(overview, found, list(overview.labels), main[:1], "bounds"),
        room_table(overview, results.studies.room, found),
        bounds.words_table(overview, found),
        bounds.bounds_table(overview, found),
    ]


def _sections(results: Results) -> list[Section]:
    """One for each question that was asked."""
    overview, studies = results.overview, results.studies
    is_several = len(overview.systems) > 1
    sections: dict[tuple[str, str], list[Block]] = {
        ("systems", "One system, or two side by side"): [_chooser(results)] if is_several else [],
        ("hallucination", "Hallucination"): _hallucination(results),
        ("subsets", "Subsets"): [
            subsets_table(overview, studies.subsets),
            subset_tests_table(overview, studies.subsets),
        ],
        ("blind", "From the nouns alone"): _without_sight(results),
        ("sight", "What the picture tells"): [
            sight_drawing(studies.sight),
            *sight_tables(studies.sight),
        ],
        ("words", "Kinds of word"): _kinds_of_word(results),
        ("pairs", "All pairs"): [
            pairs.all_pairs_table(overview),
            answers.equal_length_table(results),
            common_length_table(overview, studies.ranks),
            causes_table(overview, studies.causes),
        ],
        ("scores", "For a paper"): [
            answers.table_for_paper(results),
            scores.runs_table(overview),
            scores.details_table(overview),
            scores.systems_drawing(overview),
        ],
    }
    return [
        Section(title, blocks, anchor)
        for (anchor, title), blocks in sections.items()
        if any(blocks)
    ]


def report_page(results: Results) -> Page:
    overview = results.overview
    keys = FigureNames(overview, results.categories).keys
    key = Table("Key to the figures", ["In figures", "Name"], stem="key")
    key.rows += ([stand_in, name] for name, stand_in in keys.items())
    warnings = summaries(results.notices, overview.item)
    return Page(
        about=answers.about(results),
        note=results.note,
        warnings=[warning for warning in warnings if str(warning) != overview.advice],
        findings=[*answers.answers(results), answers.main_table(results)],
        parts=[key if keys else None, *_sections(results)],
        credit=sentences(
            _METHOD,
            when(results.studies.hallucination.systems, CREDIT),
            when(results.categories, "The words' categories are model-labelled, by a tagger."),
        ),
        signature=results.signature,
        first_system=overview.subject,
        item=overview.item,
        items=overview.items,
    )
