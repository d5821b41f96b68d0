"""The tables and figures of the blind experiment."""

from __future__ import annotations

from functools import partial

from blindcap.rendering.blocks import Drawing
from blindcap.rendering.cells import Cell, Number, difference, number
from blindcap.rendering.prose import direction_note, heading, sentences, when
from blindcap.rendering.table import Table
from blindcap.studies.blind.result import Blind, BlindFindings, sighted
from blindcap.studies.blind.sentences import (
    compared_scores,
    needs_translator_column,
    share_cell,
    step_name,
    translator_cell,
    translator_terms,
)
from blindcap.studies.core.overview import Overview, kinds_of_word
from blindcap.support.errors import listed


def _in_order(overview: Overview, found: BlindFindings) -> dict[str, Blind]:
    return {name: found.systems[name].blind for name in overview.labels if name in found.systems}


def _note(overview: Overview, blinds: dict[str, Blind]) -> str:
    left = [f"{b.images:,} for {name}" for name, b in blinds.items() if b.training_images_skipped]
    own = [name for name, blind in blinds.items() if blind.own_style]
    shared = [blind.model for blind in blinds.values() if not blind.own_style]
    return sentences(
        when(
            own,
            f"For {listed(own)}, the translator first learned that system's own style, from its "
            f"captions of other {overview.items}.",
        ),
        *(f"{'For the rest, it' if own else 'The translator'} is {model}." for model in shared[:1]),
        when(
            left,
            f"The {overview.items} that the translator was trained on are left out, which leaves "
            f"{', '.join(left)}.",
        ),
        overview.comparability,
    )


def blind_table(overview: Overview, found: BlindFindings) -> Table:
    """The paper's Table 1, with the main scores beside the precisions."""
    outputs = [*overview.outputs_with("detail"), *overview.key_outputs]
    blinds = _in_order(overview, found)
    table = Table(
        "Each system beside its blind translation",
        ["System", "Captions", *map(heading, outputs), "Length"],
        note=sentences(direction_note(outputs), _note(overview, blinds)),
        explanation=sentences(
            "The rows “blind” score the captions that a translator wrote from only the "
            f"{kinds_of_word(next(iter(blinds.values())).keep)} of the system's captions. The gap "
            "is the system's score minus that one, and length is in words.",
            *dict.fromkeys(output.meaning for output in overview.outputs_with("detail")),
        ),
        stem="blind",
        is_by_system=True,
    )
    with_length = [*outputs, overview.output_named("length")]
    for name, blind in blinds.items():
        sides = {"system": sighted(overview.systems[name], blind), "blind": blind.scores}
        for kind, scores in sides.items():
            table.rows.append([name, kind, *(number(scores, o, bare=True) for o in with_length)])
        table.rows.append([name, "gap", *(difference(blind.gap, o) for o in outputs), ""])
        if cut := blind.at_equal_length:
            gaps = (difference(cut.gap, output) for output in outputs)
            table.rows.append([name, "gap at equal length", *gaps, ""])
    return table


def recovered_table(overview: Overview, found: BlindFindings) -> Table:
    """A row for each system and translator, in which the share follows from the two scores."""
    lead, blinds = overview.lead, _in_order(overview, found)
    ladders = {name: found.systems[name].ladder or [blind] for name, blind in blinds.items()}
    every = [step for ladder in ladders.values() for step in ladder]
    names_translators, has_spread = needs_translator_column(every), bool(every[0].order_spread)
    header = ["System", "Translator is given", "Survives blind %"]
    header += [f"Blind {heading(lead)}", f"System's {heading(lead)}", "Gap"]
    header += ["Translator"] if names_translators else []
    header += ["Words used %", "SD over orders"] if has_spread else ["Words used %"]
    table = Table(
        "What the blind translations score",
        header,
        note=_note(overview, blinds),
        explanation=sentences(
            f"“Survives blind” is the blind {lead.label} as a percentage of the system's. A better "
            "translator might earn more. “Words used” says how many of the words that the "
            "translator was given appear in what it wrote.",
            when(
                has_spread,
                "“SD over orders” is the standard deviation of the blind BLEU-4 when those words "
                "are shuffled in other ways.",
            ),
            translator_terms(overview, every),
        ),
        stem="recovered",
    )
    for name, ladder in ladders.items():
        for step in ladder:
            scores = compared_scores(overview, name, step)[::-1]
            row: list[Cell] = [overview.labels[name], step_name(ladder, step)]
            row += [share_cell(step, lead), *(number(side, lead, bare=True) for side in scores)]
            row.append(difference(step.compared.gap, lead))
            row += [translator_cell(step)] if names_translators else []
            row.append(Number(step.noun_coverage))
            if step.order_spread:
                row.append(Number(step.order_spread.standard_deviation, digits=2))
            table.rows.append(row)
    return table


def blind_drawing(overview: Overview, found: BlindFindings) -> Drawing:
    from blindcap.studies.blind.figures import ladder_figure, recovery_figure

    label = overview.lead.label
    if any(one.ladder for one in found.systems.values()):
        return Drawing(
            "ladder",
            f"The {label} of the blind captions with each translator, and at the right that of "
            "the system itself.",
            partial(ladder_figure, overview, found),
        )
    return Drawing(
        "recovered",
        f"The {label} of each system, and of the captions that a blind translator wrote from some "
        "of that system's words.",
        partial(recovery_figure, overview, found),
    )
