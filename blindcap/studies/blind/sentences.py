"""What survives blind, in sentences."""

from __future__ import annotations

from collections.abc import Iterable

from blindcap.rendering.cells import difference, number, percentage
from blindcap.rendering.prose import is_clear, sentences, shows_above_zero, when, with_interval
from blindcap.scoring.output import Output
from blindcap.studies.blind.result import BLIND, BLIND_LEAD, Blind, blind_parts, sighted
from blindcap.studies.core import ranking
from blindcap.studies.core.ranking import Lead, plural
from blindcap.studies.core.results import Results, SystemResult
from blindcap.support.errors import counted, listed

_WEAKNESSES = {
    "still_learning": "it was still learning the system's style when the sentences ran out",
    "unfamiliar_words": "many of the system's words are new to it",
    "drops_words": "it leaves out many of the words that it is given",
    "too_long": "its captions lose many of their nouns when they are cut to the system's length",
}


def introduction(results: Results) -> str:
    item = results.item
    words = plural(next(iter(blind_parts(results).values())).keep)
    return (
        f"How much of a score can be had from the {words} alone? To find out, we take the {words} "
        "out of each of a system's captions and shuffle them. A small model, the blind "
        f"translator, writes a new caption from them without ever getting the {item}. We score "
        "this blind translation against the same references as the system. Whatever it scores "
        f"needed nothing from the {item} but those {words}."
    )


def recovery(results: Results, name: str) -> str:
    """How much of one system's score survives blind."""
    entry = results.systems[name]
    output = ranking.lead_output(results)
    blind = BLIND.of(entry)
    if not blind:
        return f"{name} has a {output.label} of {with_interval(number(entry.scores, output))}."
    items = counted(blind.images, results.item)
    return sentences(
        f"Given only the {plural(blind.keep)} of {name}'s captions, the blind translator writes "
        f"captions with a {output.label} of {number(blind.scores, output)}, where {name}'s own "
        f"have {number(sighted(entry, blind), output)}.",
        when(blind.system, f"Both are for the {items} that the translator was not trained on."),
        when(
            blind.own_style,
            f"This translator had learned {name}'s style from its captions of other "
            f"{results.item}s.",
        ),
        _cutting(entry, blind, output),
        _share(name, entry, blind, output, results.item),
    )


def _lengths(entry: SystemResult, blind: Blind) -> str:
    return (
        f"captions have {blind.scores.values['length']:.1f} words on average and the system's "
        f"have {sighted(entry, blind).values['length']:.1f}"
    )


def _cutting(entry: SystemResult, blind: Blind, output: Output) -> str:
    cut = blind.at_equal_length
    if not cut:
        return ""
    return (
        f"But the blind {_lengths(entry, blind)}, and length alone moves a score. So we compare "
        "them at equal length, cutting the longer caption of each pair to the shorter. The blind "
        f"{output.label} is then {number(cut.scores, output)}, and the system's "
        f"{number(cut.system.scores, output)}."
    )


def _share(name: str, entry: SystemResult, blind: Blind, output: Output, item: str) -> str:
    compared = blind.compared
    reason = compared.no_share.get(output.name)
    if reason == "zero":
        return f"We do not give this as a share, because {name}'s own score is too near zero."
    if reason == "length":
        return (
            f"We do not give this as a share, because length explains it: {name} writes "
            f"{entry.length:.0f} words where the references have {entry.reference_length:.0f}, "
            "and the translator has learned to write like the references."
        )
    if reason:
        return (
            "We do not give this as a share, because style explains it: the translator words "
            f"things as the references do, and {name} does not."
        )
    system_score = number((compared.system or entry).scores, output)
    if not output.higher_is_better or not shows_above_zero(system_score):
        return ""
    share = with_interval(percentage(compared.recovered, output), "%")
    return sentences(
        f"So {share} of {name}'s {output.label} survives blind.",
        _verdict(name, blind, output, item),
    )


def _verdict(name: str, blind: Blind, output: Output, item: str) -> str:
    if blind.weak_translator:
        signs = ", and ".join(_WEAKNESSES[sign] for sign in blind.weak_translator)
        return (
            f"Read that as “at least”, because the translator is weak here: {signs}. What is "
            f"missing may be the translator's fault, and does not show that {name} gets more out "
            f"of the {item}."
        )
    gap = difference(blind.compared.gap, output)
    if not gap.interval:
        return ""
    if not is_clear(gap):
        return f"On these {item}s, {output.label} cannot tell {name} from its blind translation."
    if gap.interval[1] < 0:
        return f"By {output.label}, the blind translation is reliably ahead of {name} itself."
    return (
        f"By {output.label}, {name} is reliably ahead of its blind translation, though a better "
        "translator might narrow the gap."
    )


def needs_translator_column(blinds: Iterable[Blind]) -> bool:
    return any(b.own_style or b.weak_translator or b.at_equal_length for b in blinds)


def translator_terms(blinds: Iterable[Blind], output: Output, item: str) -> str:
    """What the words in the columns of shares and of translators mean, for those that occur."""
    blinds = list(blinds)
    reasons = {blind.compared.no_share.get(output.name) for blind in blinds}
    return sentences(
        when(
            needs_translator_column(blinds) and any(blind.is_shipped for blind in blinds),
            "“Shipped” is blindcap's own translator, which writes like COCO's captions.",
        ),
        when(
            any(blind.own_style for blind in blinds),
            "“Own style” means that the translator first learned to write like that system, from "
            f"its captions of other {item}s.",
        ),
        when(
            any(blind.at_equal_length for blind in blinds),
            "“At equal length” means that the blind captions were over a tenth longer or shorter "
            f"than the system's, so for each {item} the longer caption was cut to the shorter.",
        ),
        when(
            any(blind.weak_translator for blind in blinds),
            "“Weak” means that the translator handles this system's words badly, so the true "
            "share may be much higher.",
        ),
        when(
            "zero" in reasons,
            f"“n/a (zero)” stands where the system's own {output.label} is too near zero to be "
            "divided by.",
        ),
        when(
            reasons - {None, "zero"},
            "“n/a” stands where a share would reflect length or style: a translator that writes "
            "like the references can beat a system that writes otherwise, whatever that system "
            f"gets out of the {item}.",
        ),
    )


def share_terms(results: Results) -> str:
    lead = ranking.lead_output(results)
    parts = blind_parts(results)
    blinds = list(parts.values())
    if not blinds or not lead.higher_is_better:
        return ""
    item = results.item
    compared = [blind.compared for blind in blinds if lead.name not in blind.compared.no_share]
    without = [name for name in results.systems if name not in parts]
    return sentences(
        f"“Survives blind” says how much of the {lead.label} the {plural(blinds[0].keep)} alone "
        f"can earn. A small model that never gets the {item}, the blind translator, writes a new "
        f"caption from only the {plural(blinds[0].keep)} of the system's. The column gives the "
        f"{lead.label} of those captions as a percentage of the system's.",
        when(
            any((each.recovered.of(lead) or 0) > 1 for each in compared),
            "Over 100%, the translator's wording fits the references better than the system's.",
        ),
        translator_terms(blinds, lead, item),
        when(
            any(blind.training_images_skipped for blind in blinds),
            f"The percentage leaves out the {item}s that the translator was trained on.",
        ),
        f"There is no blind translation of {listed(without)}, and a warning says why."
        if without
        else "",
    )


def blind_lead(results: Results, lead: Lead) -> str:
    pair = BLIND_LEAD.of(lead.comparison)
    if not pair or not lead.comparison.is_clear(lead.output):
        return ""
    size = lead.size(pair.blind_difference)
    if size.value is None:
        return ""
    parts = blind_parts(results)
    both = [parts[lead.ahead], parts[lead.behind]]
    text = (
        f"When a blind translator rewrites both systems' captions from their "
        f"{plural(both[0].keep)} alone, {lead.ahead}'s lead in {lead.output.label} is "
        f"{with_interval(size)}"
    )
    if pair.sighted_difference:
        items = counted(pair.blind_images, results.item)
        return (
            f"{text}. That is on the {items} that the translator was not trained on, where the "
            f"lead between the systems themselves is {lead.size(pair.sighted_difference)}."
        )
    if any(blind.weak_translator or blind.at_equal_length for blind in both):
        return (
            f"{text}. This says little about the systems, since the translator is weak on at "
            "least one of them, or does not keep its length."
        )
    if any(lead.output.name in blind.no_share for blind in both):
        return f"{text}. This says little about the systems, since at least one has no fair share."
    if not is_clear(size):
        return f"{text}, so none of the lead clearly survives blind."
    if size.value < 0:
        return f"{text}, so {lead.behind} is then ahead."
    if any(blind.own_style for blind in both):
        return (
            f"{text}. That much comes from the {plural(both[0].keep)} and from style, since each "
            "system had a different translator."
        )
    if size.value >= (lead.size(lead.comparison.difference).value or 0):
        return f"{text}, so all of the lead survives blind."
    return f"{text}, so that much of the lead survives blind."
