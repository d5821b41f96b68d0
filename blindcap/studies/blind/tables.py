"""The tables of the blind experiment."""

from __future__ import annotations

from blindcap.rendering.cells import Cell, Number, difference, number, percentage
from blindcap.rendering.prose import direction_note, heading, sentences, when
from blindcap.rendering.table import Table
from blindcap.scoring.output import Output, Scores
from blindcap.studies.blind.result import LADDER, Blind, blind_parts, rung_name, sighted
from blindcap.studies.blind.sentences import needs_translator_column, translator_terms
from blindcap.studies.controls.result import ABOVE_FLOOR, CONTROLS
from blindcap.studies.core import ranking
from blindcap.studies.core.ranking import comparability, labels, plural
from blindcap.studies.core.results import Results, SystemResult
from blindcap.support.errors import listed


def _with_blind(results: Results) -> list[tuple[str, SystemResult, Blind]]:
    """Each system that has a blind part, with its label and that part."""
    named = labels(results)
    parts = blind_parts(results).items()
    return [(named[name], results.systems[name], blind) for name, blind in parts]


def _skipped_note(results: Results) -> str:
    left = [
        f"{blind.images:,} for {label}"
        for label, _, blind in _with_blind(results)
        if blind.training_images_skipped
    ]
    return when(
        left,
        f"The {results.item}s that the translator was trained on are left out, which leaves "
        f"{', '.join(left)}.",
    )


def _translators_note(results: Results) -> str:
    rows = _with_blind(results)
    own = [label for label, _, blind in rows if blind.own_style]
    shared = [blind.model for _, _, blind in rows if not blind.own_style]
    if not own:
        return f"The translator is {shared[0]}."
    return sentences(
        f"For {listed(own)}, the translator first learned that system's own style, from its "
        f"captions of other {results.item}s.",
        f"For the rest, it is {shared[0]}." if shared else "",
    )


def blind_table(results: Results) -> Table:
    """The paper's Table 1, with the main scores beside the precisions."""
    outputs = [*results.outputs_with("detail"), *ranking.key_outputs(results)]
    header = ["System", "Captions", *map(heading, outputs), "Length"]
    table = Table("Each system beside its blind translation", header, stem="blind")
    with_length = [*outputs, ranking.length_output(results)]
    for label, entry, blind in _with_blind(results):
        for kind, scores in (("system", sighted(entry, blind)), ("blind", blind.scores)):
            table.rows.append([label, kind, *(number(scores, o, bare=True) for o in with_length)])
        table.rows.append([label, "gap", *(difference(blind.gap, o) for o in outputs), ""])
        if cut := blind.at_equal_length:
            gaps = (difference(cut.gap, output) for output in outputs)
            table.rows.append([label, "gap at equal length", *gaps, ""])
    table.note = sentences(
        "The rows “blind” score the captions that a translator wrote from only the "
        f"{plural(blind.keep)} of the system's captions. The gap is the system's score minus that "
        "one, and length is in words.",
        *dict.fromkeys(output.meaning for output in results.outputs_with("detail")),
        _translators_note(results),
        when(
            any(part.at_equal_length for part in blind_parts(results).values()),
            f"For the gap at equal length, the longer caption of each {results.item} was first "
            "cut to the shorter.",
        ),
        direction_note(outputs),
        _skipped_note(results),
        comparability(results),
    )
    return table


def _share_or_reason(shares: Scores, no_share: dict[str, str], output: Output) -> Cell:
    if reason := no_share.get(output.name):
        return f"n/a ({reason})"
    return percentage(shares, output) if output.higher_is_better else Number(None)


def share_cell(blind: Blind, output: Output) -> Cell:
    """It may be at equal length, which `translator_cell` says."""
    return _share_or_reason(blind.compared.recovered, blind.compared.no_share, output)


def translator_cell(blind: Blind) -> str:
    """Which translator a system had, and what a reader of its share must know."""
    kind = "shipped" if blind.is_shipped else blind.model
    remarks = [
        "own style" if blind.own_style else kind,
        when(blind.weak_translator, "weak"),
        when(blind.at_equal_length, "at equal length"),
    ]
    return ", ".join(filter(None, remarks))


def ladder_table(results: Results) -> Table:
    lead = ranking.lead_output(results)
    others = [output for output in results.outputs_with("headline") if output != lead]
    rungs = [
        (label, entry, rung)
        for label, entry, blind in _with_blind(results)
        for rung in LADDER.of(entry) or [blind]
    ]
    blinds = [rung for _, _, rung in rungs]
    names_translators = needs_translator_column(blinds)
    has_spread = bool(blinds[0].order_spread)
    header = ["System", "Translator is given", heading(lead), "Gap", "Survives blind %"]
    header += ["Translator"] if names_translators else []
    header += [*map(heading, others), "Words used %"]
    header += ["SD over orders"] if has_spread else []
    table = Table("What the blind translations score", header, stem="recovered")
    for label, entry, rung in rungs:
        compared = rung.compared
        row: list[Cell] = [label, rung_name(entry, rung), number(compared.scores, lead, bare=True)]
        row += [difference(compared.gap, lead), share_cell(rung, lead)]
        row += [translator_cell(rung)] if names_translators else []
        row += [number(compared.scores, output, bare=True) for output in others]
        row.append(Number(rung.noun_coverage))
        if rung.order_spread:
            row.append(Number(rung.order_spread.standard_deviation, digits=2))
        table.rows.append(row)
    table.note = sentences(
        f"The scores are those of the blind translation. The gap is the system's {lead.label} "
        f"minus the blind one, and “Survives blind” is the blind {lead.label} as a percentage of "
        "the system's. Read it as “at least”, since a better translator might earn more. “Words "
        "used” says how many of the words that the translator was given appear in what it wrote.",
        when(
            has_spread,
            "“SD over orders” is the standard deviation of the blind BLEU-4 when those words are "
            "shuffled in other ways.",
        ),
        translator_terms(blinds, lead, results.item),
    )
    return table


def floor_table(results: Results) -> Table:
    """The share that survives, counted from what captions score that know nothing of the image."""
    item = results.item
    header = ["System", "Score", "System's", "Blind", f"Wrong {item}", "Same for all"]
    table = Table(
        "How much survives blind, beyond what any caption scores",
        [*header, "Survives beyond those %"],
        stem="floor",
    )
    shown = []
    for label, entry, blind in _with_blind(results):
        shares = ABOVE_FLOOR.of(entry) or Scores()
        controls = CONTROLS.of(entry) or {}
        for output in ranking.having(results.outputs_with("headline"), shares):
            floors = [controls[key].scores for key in ("other_image", "constant")]
            scores = [sighted(entry, blind), blind.scores, *floors]
            share = _share_or_reason(shares, blind.no_share, output)
            cells = (number(each, output, bare=True) for each in scores)
            table.rows.append([label, output.label, *cells, share])
            shown.append(share)
    weak = [label for label, _, blind in _with_blind(results) if blind.weak_translator]
    table.note = sentences(
        f"Even a caption that has nothing to do with the {item} scores above zero. “Wrong {item}” "
        f"scores the blind caption of another {item}, and “Same for all” scores one typical "
        f"caption for every {item}. We take the higher of these two off both the system's score "
        "and the blind one, and then divide. If the system has 40, the blind captions 34 and the "
        "wrong ones 10, then 24 of 30 points survive, or 80%.",
        when(
            any(isinstance(share, str) for share in shown),
            "“n/a” stands where the percentage would reflect length or style, or where the "
            "system's score is too near zero.",
        ),
        f"The translator is weak on {listed(weak)}, so the true percentage may be much higher."
        if weak
        else "",
        _skipped_note(results),
        comparability(results),
    )
    return table
