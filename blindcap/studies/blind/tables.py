"""The tables of the blind experiment."""

from __future__ import annotations

from dataclasses import replace

from blindcap.rendering.cells import (
    Cell,
    Number,
    difference,
    number,
    percentage,
)
from blindcap.rendering.prose import (
    direction_note,
    heading,
    sentences,
    when,
)
from blindcap.rendering.table import Table
from blindcap.scoring.output import Output, Scores
from blindcap.studies.blind.result import (
    LADDER,
    Blind,
    blind_parts,
    rung_name,
    sighted,
)
from blindcap.studies.controls.result import ABOVE_FLOOR, CONTROLS
from blindcap.studies.core import ranking
from blindcap.studies.core.ranking import comparability, labels, plural
from blindcap.studies.core.results import (
    Results,
    SystemResult,
)

NO_SHARE_NOTE = (
    "No share is given where length or style explains it: the translator writes like the "
    "references, so it beats a system that writes otherwise, whatever that system sees."
)


def _with_blind(results: Results) -> list[tuple[str, SystemResult, Blind]]:
    """Each system that has a blind part, with its label and that part."""
    named = labels(results)
    parts = blind_parts(results).items()
    return [(named[name], results.systems[name], blind) for name, blind in parts]


def _skipped_note(results: Results) -> str:
    blinds = {label: blind for label, _, blind in _with_blind(results)}
    left = [f"{n} {b.images:,}" for n, b in blinds.items() if b.training_images_skipped]
    return when(left, f"Without the translator's training images, which leaves: {', '.join(left)}.")


def blind_table(results: Results) -> Table:
    """The paper's Table 1, with the main scores beside the precisions."""
    outputs = [*results.outputs_with("detail"), *ranking.key_outputs(results)]
    header = ["System", "Captions", *map(heading, outputs), "Length"]
    table = Table("Each system beside its blind translation", header, stem="blind")
    length = ranking.length_output(results)
    for label, entry, blind in _with_blind(results):
        for kind, scores in (("system", sighted(entry, blind)), ("blind", blind.scores)):
            table.rows.append(
                [label, kind, *(number(scores, o, bare=True) for o in [*outputs, length])]
            )
        table.rows.append([label, "gap", *(difference(blind.gap, o) for o in outputs), ""])
    table.note = sentences(
        f"Blind: {blind.model}, given only the system's {plural(blind.keep)}.",
        "Gap: system minus blind.",
        direction_note(outputs),
        _skipped_note(results),
        comparability(results),
    )
    return table


def share_cell(blind: Blind, output: Output) -> Cell:
    if reason := blind.no_share.get(output.name):
        return f"n/a ({reason})"
    return percentage(blind.recovered, output) if output.higher_is_better else Number(None)


def ladder_table(results: Results) -> Table:
    lead = ranking.lead_output(results)
    others = [output for output in results.outputs_with("headline") if output != lead]
    header = ["System", "Translator sees", heading(lead), "Gap", "Recovered %"]
    header += [*map(heading, others), "Coverage %"]
    table = Table("What the kept words recover", header, stem="recovered")
    rungs = []
    for label, entry, blind in _with_blind(results):
        for rung in LADDER.of(entry) or [blind]:
            rungs.append(rung)
            row: list[Cell] = [
                label,
                rung_name(entry, rung),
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
        stem="floor",
        note=sentences(
            "Wrong image: the blind caption of another image. Constant: one typical caption for "
            "all images. The higher of these two is the floor. Recovered is blind minus floor, as "
            "a share of sighted minus floor.",
            _skipped_note(results),
            comparability(results),
        ),
    )
    for label, entry, blind in _with_blind(results):
        shares = ABOVE_FLOOR.of(entry) or Scores()
        controls = CONTROLS.of(entry) or {}
        for output in ranking.having(results.outputs_with("headline"), shares):
            floors = [controls[key].scores for key in ("other_image", "constant")]
            scores = [sighted(entry, blind), blind.scores, *floors]
            share = share_cell(replace(blind, recovered=shares), output)
            table.rows.append(
                [label, output.label, *(number(s, output, bare=True) for s in scores), share]
            )
    return table
