"""One system against another, in tables and sentences. The system that is ahead comes first, and
a lead is positive where that system is the better one.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from blindcap.rendering.cells import Cell, count, number
from blindcap.rendering.prose import heading, p_in_words, sentences, when, with_interval
from blindcap.rendering.table import Table
from blindcap.scoring.output import Output
from blindcap.scoring.paired import SIGNIFICANT, Pair, Test
from blindcap.studies.core.overview import Lead, Overview, images_behind
from blindcap.support.errors import listed

_FEW_RUNS = 3
_FEWEST_FOR_A_TEST = 6  # With five, the two most extreme of 32 swaps still give p = 0.06.
_UNTYPICAL = 1.5  # Times the reach of a 95% interval, or three standard errors.


def tests_explanation(overview: Overview) -> str:
    return sentences(
        "p is how often two equally good systems would differ so much by chance.",
        when(
            len(overview.comparisons) > 1,
            "It is adjusted for the number of pairs that were tested (Holm's method).",
        ),
        f"Below {SIGNIFICANT}, we call a lead clear.",
    )


def comparisons_table(
    overview: Overview, tests: Mapping[Pair, Test], where: str, stem: str
) -> Table | None:
    outputs = overview.tested_outputs
    table = Table(
        f"The lead of the first system over the second, {where}",
        ["First", "Second", *(text for o in outputs for text in (o.label, f"p ({o.label})"))],
        note="A lead is positive where the first system is the better one.",
        explanation=tests_explanation(overview),
        stem=stem,
        kept_with_previous=range(3, 2 + 2 * len(outputs), 2),
    )
    table.header.append(overview.items.capitalize())
    for lead in (lead for lead in overview.leads if lead.comparison.names in tests):
        test = tests[lead.comparison.names]
        row: list[Cell] = [lead.ahead, lead.behind]
        for output in outputs:
            row += lead.advantage(test.difference, output), overview.adjusted_p_cell(test, output)
        table.rows.append([*row, count(images_behind(lead.comparison, lead.output))])
    return table if table.rows else None


def all_pairs_table(overview: Overview) -> Table | None:
    tests = {names: pair.test for names, pair in overview.comparisons.items()}
    where = f"on the {overview.items} that both have"
    return comparisons_table(overview, tests, where, "comparisons")


def _who_and_how_much(overview: Overview, lead: Lead, test: Test, output: Output) -> list[Cell]:
    """The better system is named, so that no sign can be misread."""
    size = lead.advantage(test.difference, output)
    ahead = lead.ahead if size.value else ""
    if (size.value or 0) < 0:
        ahead = lead.behind
        size = lead._replace(ahead=ahead).advantage(test.difference, output)
    return [ahead, replace(size, signed=False), overview.adjusted_p_cell(test, output)]


def pair_table(overview: Overview, lead: Lead, cut: Test | None, stem: str) -> Table:
    """One pair, with a row for each score, and for each again at equal length if it was `cut`."""
    pair = lead.comparison
    # A system's own score is of all its images, and cannot stand beside a lead on fewer.
    names = [lead.ahead, lead.behind]
    if any(overview.systems[name].images != pair.images for name in names):
        names = []
    table = Table(
        f"{lead.ahead} and {lead.behind}, on {overview.counted(images_behind(pair, lead.output))}",
        ["Score", "Better", "By", "p", *names],
        explanation=tests_explanation(overview),
        stem=stem,
        has_files=False,
    )
    for output in overview.tested_outputs:
        own = (number(overview.systems[name].scores, output, bare=True) for name in names)
        cells = _who_and_how_much(overview, lead, pair.test, output)
        table.rows.append([heading(output), *cells, *own])
    for output in overview.tested_outputs if cut else []:
        cells = _who_and_how_much(overview, lead, cut or pair.test, output)
        table.rows.append([f"{heading(output)} at equal length", *cells, *[""] * len(names)])
    return table


def lead_in_words(overview: Overview, lead: Lead) -> str:
    return sentences(_lead(overview, lead), _untypical_images(overview, lead))


def _untypical_images(overview: Overview, lead: Lead) -> str:
    """Where one system has only some of the other's images, and the other does otherwise there."""
    pair, output = lead.comparison, lead.output
    part, whole = sorted(pair.names, key=lambda name: overview.systems[name].images)
    of_part, of_whole = (number(overview.systems[name].scores, output) for name in (part, whole))
    if overview.systems[part].images != pair.images or not of_whole.interval:
        return ""
    gap = pair.test.difference.values[output.name] * (1 if whole == pair.first else -1)
    there = replace(of_whole, value=(of_part.value or 0) + gap)
    # How far chance moves the score on a part, from how far it moves that on the whole.
    reach = (of_whole.interval[1] - of_whole.interval[0]) / 2
    reach *= (overview.systems[whole].images / pair.images - 1) ** 0.5
    return when(
        reach and abs((there.value or 0) - (of_whole.value or 0)) > _UNTYPICAL * reach,
        f"But those {overview.items} are not typical: {whole} scores {there} on them and "
        f"{of_whole} on all of its own.",
    )


def _lead(overview: Overview, lead: Lead) -> str:
    pair, output = lead.comparison, lead.output
    size = lead.size(pair.test.difference)
    images = images_behind(pair, output)
    is_on_part = any(overview.systems[name].images != images for name in pair.names)
    where = when(is_on_part, f" on the {overview.counted(images)} that both have a score for")
    amount = with_interval(size, f" {output.label}")
    if not size.value:
        return f"{lead.ahead} and {lead.behind} have the same {output.label}{where}."
    if (unadjusted := pair.test.p_values.of(output)) is None:
        return f"{lead.ahead} is ahead of {lead.behind} by {amount}{where}, which has no test."
    test = p_in_words(overview.adjusted_p_cell(pair.test, output))
    if not lead.is_clear:
        among = when(unadjusted < SIGNIFICANT, " among so many pairs of systems")
        return (
            f"{output.label} cannot tell {lead.ahead} from {lead.behind}: they differ by "
            f"{with_interval(size)}{where}, which{among} could be chance ({test})."
            + when(images < _FEWEST_FOR_A_TEST, f" So few {overview.items} can show no lead.")
        )
    if not output.higher_is_better:
        return (
            f"{lead.ahead} has a lower {output.label} than {lead.behind}, by "
            f"{with_interval(size)}{where}, {test}."
        )
    return f"{lead.ahead} leads {lead.behind} by {amount}{where}, {test}."


def disagreement(overview: Overview, lead: Lead) -> str:
    """The other scores that clearly disagree, or that are clear where the main one is not."""
    pair = lead.comparison
    preferring: dict[str, list[str]] = {}
    for output in filter(pair.test.is_clear, overview.tested_outputs[1:]):
        preferring.setdefault(pair.better_by(output), []).append(output.label)
    if lead.is_clear:
        preferring.pop(lead.ahead, None)
    found = [
        f"by {listed(labels)}, {name} is clearly better" for name, labels in preferring.items()
    ]
    return when(found, f"The scores disagree: {'; '.join(found)}.")


def about_runs(overview: Overview, lead: Lead) -> str:
    runs = {name: len(overview.systems[name].runs or [None]) for name in lead.comparison.names}
    if max(runs.values()) == 1:
        return ""
    return sentences(
        f"The test allows for luck in the runs as well as in the {overview.items}.",
        *(
            f"{name} has one run, and is taken to vary as much as the other."
            for name in runs
            if runs[name] == 1
        ),
        when(
            not lead.is_clear and any(1 < number <= _FEW_RUNS for number in runs.values()),
            "Two or three runs are too few to tell, and more of them might show a lead.",
        ),
    )


def other_leaders(overview: Overview) -> str:
    """The main scores by which a system that is not among the first two would come first."""
    names = list(filter(overview.is_ranked, overview.rankings[0]))
    found = []
    for output in (o for o in overview.tested_outputs[1:] if o.role == "headline"):
        scores = {name: overview.systems[name].scores.of(output) for name in names}
        values = {n: output.direction * value for n, value in scores.items() if value is not None}
        if values and (best := max(values, key=values.__getitem__)) not in names[:2]:
            found.append(f"Ranked by {output.label} instead, {best} would come first.")
    return sentences(*found)
