"""What survives blind, in sentences and in single cells."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from blindcap.rendering.cells import Cell, Number, difference, number, percentage
from blindcap.rendering.prose import is_clear, sentences, shows_above_zero, when, with_interval
from blindcap.scoring.output import Output, Scores
from blindcap.studies.blind.result import Blind, BlindFindings, sighted
from blindcap.studies.core.overview import Lead, Overview, kinds_of_word
from blindcap.support.errors import listed

_WEAKNESSES = {
    "few_sentences": "it learned from very few sentences",
    "still_learning": "it was still learning the system's style when the sentences ran out",
    "unfamiliar_words": "many of the system's words are new to it",
    "drops_words": "it leaves out many of the words that it is given",
    "too_long": "its captions lose many of their nouns when they are cut to the system's length",
}


def kept_words(found: BlindFindings) -> str:
    return kinds_of_word(next(iter(found.systems.values())).blind.keep)


def step_name(ladder: Sequence[Blind], step: Blind) -> str:
    """The kept categories, and the model's name too if another one keeps the same."""
    is_shared = sum(other.keep == step.keep for other in ladder) > 1
    return kinds_of_word(step.keep) + when(is_shared, f" ({step.model})")


def compared_scores(overview: Overview, name: str, blind: Blind) -> tuple[Scores, Scores]:
    """The system's and the blind ones from which the share follows."""
    if cut := blind.at_equal_length:
        return cut.system.scores, cut.scores
    return sighted(overview.systems[name], blind), blind.scores


def share_cell(blind: Blind, output: Output) -> Cell:
    """It may be at equal length, which `translator_cell` says."""
    if reason := blind.compared.no_share.get(output.name):
        return f"n/a ({reason})"
    if not output.higher_is_better:
        return Number(None)
    share = percentage(blind.compared.recovered, output)
    return replace(share, is_at_least=bool(blind.weak_translator))


def translator_cell(blind: Blind) -> str:
    """Which translator a system had, and what a reader of its share must know."""
    kind = "shipped" if blind.is_shipped else blind.model
    remarks = [
        "own style" if blind.own_style else kind,
        when(blind.weak_translator, "weak"),
        when(blind.at_equal_length, "at equal length"),
    ]
    return ", ".join(filter(None, remarks))


def introduction(overview: Overview, found: BlindFindings) -> str:
    item, words = overview.item, kept_words(found)
    return (
        f"We take the {words} out of each of a system's captions and shuffle them. A small model, "
        f"the blind translator, writes a new caption from them without ever getting the {item}. "
        f"Whatever that scores needed nothing from the {item} but those {words}."
    )


def recovery(overview: Overview, found: BlindFindings, name: str) -> str:
    """How much of one system's score survives blind: the answer, and then what it rests on."""
    if name not in found.systems:
        return ""
    blind, output = found.systems[name].blind, overview.lead
    own, theirs = (number(scores, output) for scores in compared_scores(overview, name, blind))
    evidence = (
        f"From its {kinds_of_word(blind.keep)} alone, a model that never gets the {overview.item} "
        f"scores {theirs} where {name} scores {own}"
        + when(overview.systems[name].runs, " in its first run")
        + when(blind.at_equal_length, ", once both are cut to equal length")
        + when(blind.system, f", on the {overview.counted(blind.images)} that are new to it")
    )
    if reason := blind.compared.no_share.get(output.name):
        return f"{_why_no_share(overview, name, reason)} {evidence}."
    if not output.higher_is_better or not shows_above_zero(own):
        return f"{evidence}."
    share = with_interval(percentage(blind.compared.recovered, output), "%")
    answer = f"{when(blind.weak_translator, 'At least ')}{share} of {name}'s {output.label}"
    return sentences(f"{answer} survives blind. {evidence}.", _doubt(overview, name, blind))


def _why_no_share(overview: Overview, name: str, reason: str) -> str:
    entry = overview.systems[name]
    if reason == "zero":
        return f"There is no share for {name}, because its {overview.lead.label} is too near zero."
    if not overview.has_references:
        return f"There is no fair share for {name}, because the translator differs in {reason}."
    if reason == "length":
        return (
            f"There is no fair share for {name}, because length explains it: it writes "
            f"{entry.length:.0f} words on average where the references have "
            f"{entry.reference_length:.0f}, and the translator has learned to write like the "
            "references."
        )
    return (
        f"There is no fair share for {name}, because style explains it: the translator words "
        f"things as the references do, and {name} does not."
    )


def _doubt(overview: Overview, name: str, blind: Blind) -> str:
    if blind.weak_translator:
        signs = ", and ".join(_WEAKNESSES[sign] for sign in blind.weak_translator)
        return f"What is missing may be the fault of the translator, which is weak here: {signs}."
    gap, label = difference(blind.compared.gap, overview.lead), overview.lead.label
    if gap.interval and not is_clear(gap):
        return f"On these {overview.items}, {label} cannot tell {name} from its blind translation."
    return when(
        gap.interval and gap.interval[1] < 0,
        f"By {label}, the blind translation is reliably ahead of {name} itself.",
    )


def needs_translator_column(blinds: Sequence[Blind]) -> bool:
    return any(b.own_style or b.weak_translator or b.at_equal_length for b in blinds)


def translator_terms(overview: Overview, blinds: Sequence[Blind]) -> str:
    """What the words in the columns of shares and of translators mean, for those that occur."""
    output, item = overview.lead, overview.item
    reasons = {blind.compared.no_share.get(output.name) for blind in blinds}
    return sentences(
        when(
            needs_translator_column(blinds) and any(blind.is_shipped for blind in blinds),
            "“Shipped” is blindcap's own translator, which writes like COCO's captions.",
        ),
        when(
            any(blind.own_style for blind in blinds),
            "“Own style” means that the translator first learned to write like that system, from "
            f"its captions of other {overview.items}.",
        ),
        when(
            any(blind.at_equal_length for blind in blinds),
            "“At equal length” means that the blind captions were over a tenth longer or shorter "
            f"than the system's, so for each {item} the longer caption was cut to the shorter. "
            "The share is of those cut captions' scores.",
        ),
        when(
            any(blind.weak_translator for blind in blinds),
            "“Weak” and ≥ mean that the translator handles this system's words badly, so the true "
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


def share_terms(overview: Overview, found: BlindFindings) -> str:
    lead = overview.lead
    blinds = [one.blind for one in found.systems.values()]
    compared = [blind.compared for blind in blinds if lead.name not in blind.compared.no_share]
    without = [name for name in overview.systems if name not in found.systems]
    return sentences(
        f"“Survives blind” is the {lead.label} of captions that a small model wrote from only the "
        f"system's {kept_words(found)}, as a percentage of the system's own.",
        when(
            any((each.recovered.of(lead) or 0) > 1 for each in compared),
            "Over 100%, the translator's wording fits the references better than the system's.",
        ),
        translator_terms(overview, blinds),
        when(
            any(blind.training_images_skipped for blind in blinds),
            f"The percentage leaves out the {overview.items} that the translator was trained on.",
        ),
        when(without, f"There is no blind translation of {listed(without)}; a warning says why."),
    )


def blind_lead(overview: Overview, found: BlindFindings, lead: Lead) -> str:
    pair = found.pairs.get(lead.comparison.names)
    if not pair or not lead.is_clear:
        return ""
    size = lead.size(pair.blind_difference)
    if size.value is None:
        return ""
    both = [found.systems[name].blind for name in (lead.ahead, lead.behind)]
    text = (
        f"When a blind translator rewrites both systems' captions from their "
        f"{kept_words(found)} alone, {lead.ahead}'s lead in {lead.output.label} is "
        f"{with_interval(size)}"
    )
    if pair.sighted_difference:
        return (
            f"{text}. That is on the {overview.counted(pair.blind_images)} that the translator was "
            "not trained on, where the lead between the systems themselves is "
            f"{lead.size(pair.sighted_difference)}."
        )
    if any(b.weak_translator or b.at_equal_length or lead.output.name in b.no_share for b in both):
        return ""  # It would say more about the translator than about the systems.
    if not is_clear(size):
        return f"{text}, so none of the lead clearly survives blind."
    if size.value < 0:
        return f"{text}, so {lead.behind} is then ahead."
    if any(blind.own_style for blind in both):
        return (
            f"{text}. That much comes from the {kept_words(found)} and from style, since each "
            "system had a different translator."
        )
    if size.value >= (lead.size(lead.comparison.test.difference).value or 0):
        return f"{text}, so all of the lead survives blind."
    return f"{text}, so that much of the lead survives blind."
