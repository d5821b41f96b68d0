"""What survives blind, in sentences."""

from __future__ import annotations

from blindcap.rendering.cells import (
    number,
    percentage,
)
from blindcap.rendering.prose import (
    is_clear,
    sentences,
    shows_above_zero,
    when,
    with_interval,
)
from blindcap.studies.blind.result import (
    BLIND,
    BLIND_LEAD,
    blind_parts,
    sighted,
)
from blindcap.studies.blind.tables import NO_SHARE_NOTE
from blindcap.studies.core import ranking
from blindcap.studies.core.ranking import Lead, plural
from blindcap.studies.core.results import (
    Results,
)


def recovery(results: Results, name: str) -> str:
    """How much of one system's score survives blind."""
    entry = results.systems[name]
    output = ranking.lead_output(results)
    blind = BLIND.of(entry)
    if not blind:
        return f"{name} has a {output.label} of {with_interval(number(entry.scores, output))}."
    words = plural(blind.keep)
    score = number(sighted(entry, blind), output)
    where = when(blind.system, f" on the {blind.images:,} images that it was not trained on")
    text = (
        f"From the {words} of {name} alone, the blind translator scores "
        f"{number(blind.scores, output)} {output.label}{where}, against the system's {score}."
    )
    if blind.no_share.get(output.name) == "length":
        return (
            f"{text} No share is given, because length explains it: the system writes "
            f"{entry.length:.0f} words where the references have "
            f"{entry.reference_length:.0f}."
        )
    if output.name in blind.no_share:
        return (
            f"{text} No share is given, because style explains it: the translator words things as "
            "the references do, and the system does not."
        )
    if not output.higher_is_better or not shows_above_zero(score):
        return text
    share = percentage(blind.recovered, output)
    gap = number(blind.gap, output)
    verdict = "The system is reliably ahead of its blind translation."
    if not is_clear(gap):
        verdict = "These images cannot tell the system from its blind translation."
    return sentences(text, f"That is {with_interval(share, '%')}.", when(gap.interval, verdict))


def share_terms(results: Results) -> str:
    lead = ranking.lead_output(results)
    blinds = list(blind_parts(results).values())
    if not blinds or not lead.higher_is_better:
        return ""
    with_share = [blind for blind in blinds if lead.name not in blind.no_share]
    is_over_100 = any((blind.recovered.of(lead) or 0) > 1 for blind in with_share)
    skips_images = any(blind.training_images_skipped for blind in blinds)
    return sentences(
        "Survives blind: a blind translator, a small model that never sees an image, writes a new "
        f"caption from only the {plural(blinds[0].keep)} of the system's. This is its "
        f"{lead.label} as a share of the system's.",
        when(is_over_100, "Over 100%, its wording fits the references better than the system's."),
        when(len(with_share) < len(blinds), NO_SHARE_NOTE),
        when(skips_images, "The share leaves out the images that the translator was trained on."),
    )


def blind_lead(lead: Lead) -> str:
    pair = BLIND_LEAD.of(lead.comparison)
    if not pair or not lead.comparison.is_clear(lead.output):
        return ""
    blind = lead.size(pair.blind_difference)
    if blind.value is None:
        return ""
    text = f"Between their blind translations the lead is {with_interval(blind)}"
    if pair.sighted_difference:
        return (
            f"{text}, on the {pair.blind_images:,} images that the translator was not trained "
            f"on, where the systems' own is {lead.size(pair.sighted_difference)}."
        )
    if not is_clear(blind):
        return f"{text}, so none of it clearly survives blind."
    return (
        f"{text}, so it turns around."
        if blind.value < 0
        else f"{text}, so that much survives blind."
    )
