"""The tables that hold all systems. Their columns follow from the metrics' declared outputs."""

from __future__ import annotations

from dataclasses import replace

from blindcap.rendering.cells import Cell, Number, count, difference, number, p_value, percentage
from blindcap.rendering.table import Table
from blindcap.studies.core import ranking as layout
from blindcap.studies.core.ranking import comparability, heading, labels, plural, sentences, when
from blindcap.studies.core.results import Blind, Output, Results, Scores, SystemResult
from blindcap.studies.hallucination.show import by_sentence_table
from blindcap.studies.scores.paper_table import paper_table

NO_SHARE_NOTE = (
    "No share is given where length or style explains it: the translator writes like the "
    "references, so it beats a system that writes otherwise, whatever that system sees."
)


def scores_table(results: Results, details: bool = False) -> Table:
    outputs = results.outputs_with(*(["detail"] if details else ["headline", "score"]))
    outputs += [] if details else [layout.length_output(results)]
    lengths = [entry.reference_length for entry in results.systems.values()]
    span = " to ".join(dict.fromkeys(f"{end:.1f}" for end in (min(lengths), max(lengths))))
    of_references = when(any(lengths), f"; the references have {span}")
    length_note = f"Length is the mean number of words{of_references}."
    keys = {output.key for output in outputs}
    details_note = sentences(
        when(
            "precisions" in keys,
            "P-n is the share of a system's runs of n words that a reference has too.",
        ),
        when("spice_object" in keys, "SPICE's parts are its estimate over one kind of tuple."),
    )
    table = Table(
        ("N-gram precisions" if keys == {"precisions"} else "Details") if details else "Scores",
        ["System", "Images", *map(heading, outputs)],
        note=sentences(
            details_note if details else length_note,
            layout.direction_note(outputs),
            comparability(results),
        ),
    )
    for name, label in labels(results).items():
        entry = results.systems[name]
        table.rows.append([label, count(entry.images), *(number(entry.scores, o) for o in outputs)])
    return table


def comparisons_table(results: Results, at_equal_length: bool = False) -> Table:
    outputs = layout.tested_outputs(results)
    where = (
        "with both cut to the shorter one's words"
        if at_equal_length
        else "on the images that both have"
    )
    table = Table(
        f"Paired differences, first minus second, {where}",
        ["First", "Second", "Images"],
        note=sentences(
            "p is the chance of so large a difference between equally good systems, from a paired "
            "randomization test. It is not adjusted for the number of pairs.",
            when(at_equal_length, "A difference that goes away here came from length."),
            layout.direction_note(outputs),
        ),
    )
    table.header += [text for o in outputs for text in (heading(o), f"p ({o.label})")]
    for pair in results.comparisons:
        if not (tested := pair.at_equal_length if at_equal_length else pair):
            continue
        row: list[Cell] = [pair.first, pair.second, count(pair.images)]
        for output in outputs:
            p = tested.p_values.of(output)
            row += difference(tested.difference, output), p_value(p, layout.is_at_floor(results, p))
        table.rows.append(row)
    return table


def causes_table(results: Results) -> Table:
    pairs = [pair for pair in results.comparisons if pair.shares]
    (output,) = (output for output in results.outputs if output.name == pairs[0].causes_of)
    causes = list(dict.fromkeys(one.cause for pair in pairs for one in pair.shares or []))
    table = Table(
        f"What each kind of difference explains of a clear lead in {output.label}, in %",
        ["Ahead", "Behind", *map(layout.cause_name, causes)],
        note="Each share is what it is worth to swap that difference between the two systems' "
        "captions. Shares need not sum to 100. n/a: the captions hardly differ in that.",
    )
    for pair in pairs:
        cells = {c.cause: Number(c.share, c.interval, digits=0) for c in pair.shares or []}
        names = sorted((pair.first, pair.second), key=lambda name: name != pair.better_by(output))
        table.rows.append([*names, *(cells.get(cause, Number(None)) for cause in causes)])
    return table


def leads_table(results: Results) -> Table:
    """For every pair and main score: the lead, the lead blind, and its change under each mask."""
    pairs = results.comparisons
    categories = list(pairs[0].masked or {})
    has_blind = any(pair.blind_difference for pair in pairs)
    header = ["First", "Second", "Score", "Images", "Difference"] + (["Blind"] if has_blind else [])
    table = Table(
        "Each difference blind and under a mask, first minus second",
        [*header, *categories],
        note=sentences(
            when(has_blind, "Blind: the difference between the two systems' blind captions."),
            when(
                categories,
                "A category's column is the change in the difference when all its words count as "
                "one and the same word, in captions and references alike. That is no measure of "
                "a cause.",
            ),
        ),
    )
    for pair in pairs:
        for output in results.outputs_with("headline"):
            parts: list[Scores | None] = [pair.difference]
            if has_blind:
                parts.append(pair.blind_difference)
            parts += [masked.change for masked in (pair.masked or {}).values()]
            names: list[Cell] = [pair.first, pair.second, heading(output)]
            table.rows.append([*names, count(pair.images), *(difference(p, output) for p in parts)])
    return table


def _with_blind(results: Results) -> list[tuple[str, SystemResult, Blind]]:
    """Each system that has a blind part, with its label and that part."""
    named = labels(results)
    return [(named[name], one, one.blind) for name, one in results.systems.items() if one.blind]


def _skipped_note(results: Results) -> str:
    blinds = {label: blind for label, _, blind in _with_blind(results)}
    left = [f"{n} {b.images:,}" for n, b in blinds.items() if b.training_images_skipped]
    return when(left, f"Without the translator's training images, which leaves: {', '.join(left)}.")


def blind_table(results: Results) -> Table:
    """The paper's Table 1, with the main scores beside the precisions."""
    outputs = [*results.outputs_with("detail"), *layout.key_outputs(results)]
    header = ["System", "Captions", *map(heading, outputs), "Length"]
    table = Table("Each system beside its blind translation", header)
    length = layout.length_output(results)
    for label, entry, blind in _with_blind(results):
        for kind, scores in (("system", entry.sighted(blind)), ("blind", blind.scores)):
            table.rows.append(
                [label, kind, *(number(scores, o, bare=True) for o in [*outputs, length])]
            )
        table.rows.append([label, "gap", *(difference(blind.gap, o) for o in outputs), ""])
    table.note = sentences(
        f"Blind: {blind.model}, given only the system's {plural(blind.keep)}.",
        "Gap: system minus blind.",
        layout.direction_note(outputs),
        _skipped_note(results),
        comparability(results),
    )
    return table


def share_cell(blind: Blind, output: Output) -> Cell:
    if reason := blind.no_share.get(output.name):
        return f"n/a ({reason})"
    return percentage(blind.recovered, output) if output.higher_is_better else Number(None)


def ladder_table(results: Results) -> Table:
    lead = layout.lead_output(results)
    others = [output for output in results.outputs_with("headline") if output != lead]
    header = ["System", "Translator sees", heading(lead), "Gap", "Recovered %"]
    table = Table("What the kept words recover", [*header, *map(heading, others), "Coverage %"])
    rungs = []
    for label, entry, blind in _with_blind(results):
        for rung in entry.ladder or [blind]:
            rungs.append(rung)
            row: list[Cell] = [
                label,
                layout.rung_name(entry, rung),
                number(rung.scores, lead, bare=True),
            ]
            row += [difference(rung.gap, lead), share_cell(rung, lead)]
            row += [
                *(number(rung.scores, o, bare=True) for o in others),
                Number(rung.noun_coverage),
            ]
            if rung.order_spread:
                row.append(Number(rung.order_spread.standard_deviation, digits=2))
            table.rows.append(row)
    if rungs[0].order_spread:
        table.header.append("SD over orders")
    table.note = sentences(
        f"The scores are the blind translation's. Gap is the system's {lead.label} less that one, "
        "and Recovered is their ratio. Coverage is the share of input words that appear in the "
        "output.",
        when(any(lead.name in rung.no_share for rung in rungs), NO_SHARE_NOTE),
    )
    return table


def floor_table(results: Results) -> Table:
    """The recovered share, counted from what captions score that know nothing of the image."""
    table = Table(
        "The share that survives blind, above the floor",
        ["System", "Score", "Sighted", "Blind", "Wrong image", "Constant", "Recovered %"],
        note=sentences(
            "Wrong image: the blind caption of another image. Constant: one typical caption for "
            "all images. The higher of these two is the floor. Recovered is blind minus floor, as "
            "a share of sighted minus floor.",
            _skipped_note(results),
            comparability(results),
        ),
    )
    for label, entry, blind in _with_blind(results):
        shares, controls = entry.recovered_above_floor or Scores(), entry.controls or {}
        for output in layout.having(results.outputs_with("headline"), shares):
            floors = [controls[key].scores for key in ("other_image", "constant")]
            scores = [entry.sighted(blind), blind.scores, *floors]
            share = share_cell(replace(blind, recovered=shares), output)
            table.rows.append(
                [label, output.label, *(number(s, output, bare=True) for s in scores), share]
            )
    return table


def overall_tables(results: Results) -> dict[str, Table]:
    """By the stem of their files."""
    tables = {"scores": scores_table(results), "paper": paper_table(results)}
    if results.outputs_with("detail"):
        tables["precisions"] = scores_table(results, details=True)
    if results.comparisons:
        tables["comparisons"] = comparisons_table(results)
    if any(pair.at_equal_length for pair in results.comparisons):
        tables["equal-length"] = comparisons_table(results, at_equal_length=True)
    if any(pair.shares for pair in results.comparisons):
        tables["causes"] = causes_table(results)
    if any(entry.hallucination for entry in results.systems.values()):
        tables["by-sentence"] = by_sentence_table(results)
    if any(pair.masked or pair.blind_difference for pair in results.comparisons):
        tables["leads"] = leads_table(results)
    if _with_blind(results):
        tables |= {"blind": blind_table(results), "recovered": ladder_table(results)}
        if (floor := floor_table(results)).rows:
            tables["floor"] = floor
    return tables
