"""The findings in plain sentences, made from the numbers."""

from __future__ import annotations

from dataclasses import replace

from blindcap.reporting import layout
from blindcap.reporting.cells import Number, difference, number, percentage
from blindcap.reporting.layout import Lead, plural, sentences, when
from blindcap.results import Results
from blindcap.support.errors import listed

_NAMED_CATEGORIES = 3


def _with_interval(value: Number, unit: str = "") -> str:
    ends = " to ".join(map(value.format, value.interval or ()))
    return f"{value}{unit}" + (f" (95% interval {ends})" if ends else "")


def _is_clear(value: Number) -> bool:
    return value.interval is not None and (value.interval[0] > 0 or value.interval[1] < 0)


def _unsigned(value: Number) -> Number:
    return replace(value, signed=False)


def recovery(results: Results, name: str) -> str:
    """How much of one system's score survives blind."""
    entry, output = results.systems[name], layout.lead_output(results)
    if not entry.blind:
        return f"{name} has a {output.label} of {_with_interval(number(entry.scores, output))}."
    blind, words = entry.blind, plural(entry.blind.keep)
    score = number(entry.sighted(blind), output)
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
    if not output.higher_is_better or not round((score.value or 0) * score.scale, score.digits):
        return text
    share, gap = percentage(blind.recovered, output), number(blind.gap, output)
    verdict = "The system is reliably ahead of its blind translation."
    if not _is_clear(gap):
        verdict = "These images cannot tell the system from its blind translation."
    return sentences(text, f"That is {_with_interval(share, '%')}.", when(gap.interval, verdict))


def room(results: Results, name: str) -> str:
    """Where one system has more room than a person has."""
    entry = results.systems[name]
    if not (output := layout.masked_lead(results, entry)):
        return ""
    if not entry.room:
        return (
            f"The room of {name} is not set against people's: that takes two references an image."
        )
    rooms = entry.room
    excess = {c: number(r.excess, output, signed=True) for c, r in rooms.items()}
    if not any(cell.interval for cell in excess.values()):
        return (
            f"Without intervals, no category of {name} can be said to have more room than people's."
        )
    clear = [category for category in rooms if output.name in rooms[category].clear]
    if not clear:
        return (
            f"In no word category does {name} have clearly more {output.label} room than a person."
        )
    first, *rest = sorted(clear, key=lambda category: -(excess[category].value or 0))
    gains = [
        number(side, output, signed=True) for side in (rooms[first].system, rooms[first].people)
    ]
    others = [f"{plural([category])} ({excess[category]})" for category in rest]
    return sentences(
        f"{name} has more room than a person in {plural([first])}: if all of them were right, its "
        f"{output.label} would gain {gains[0]} and a person's {gains[1]}, an excess of "
        f"{_with_interval(excess[first])}.",
        when(rest, f"The excess is also clear for {listed(others)}."),
    )


def why_ahead(lead: Lead) -> str:
    """The lead, how much of it survives blind, and which categories carry it."""
    pair, output = lead.comparison, lead.output
    size = _unsigned(difference(pair.difference, output, lead.sign))
    images = f"on the {pair.images:,} images that both have"
    if not size.value:
        return f"{lead.ahead} and {lead.behind} have the same {output.label} {images}."
    text = (
        f"{lead.ahead} leads {lead.behind} by {_with_interval(size, f' {output.label}')} {images}."
    )
    if not size.interval:
        return sentences(text, _blind_part(lead))
    doubt = when(not _is_clear(size), "These images cannot tell the two apart.")
    return sentences(text, doubt, _blind_part(lead), _masked_part(lead))


def _blind_part(lead: Lead) -> str:
    pair, output = lead.comparison, lead.output
    blind = _unsigned(difference(pair.blind_difference, output, lead.sign))
    if blind.value is None:
        return ""
    text = f"Between their blind translations the lead is {_with_interval(blind)}"
    if pair.sighted_difference:
        sighted = _unsigned(difference(pair.sighted_difference, output, lead.sign))
        return (
            f"{text}, on the {pair.blind_images:,} images that the translator was not trained "
            f"on, where the systems' own is {sighted}."
        )
    if not _is_clear(blind):
        return f"{text}, so none of it clearly survives blind."
    if blind.value < 0:
        return f"{text}, so it turns around."
    return f"{text}, so it survives blind to that extent."


def _masked_part(lead: Lead) -> str:
    masked = lead.comparison.masked or {}
    changes = {c: difference(one.change, lead.output, lead.sign) for c, one in masked.items()}
    if all(change.value is None for change in changes.values()):
        return ""
    carrying = [c for c, change in changes.items() if _is_clear(change) and (change.value or 0) < 0]
    if not carrying:
        return "It does not clearly shrink when any one category's words all count as right."
    first, *rest = sorted(carrying, key=lambda category: changes[category].value or 0)
    others = [f"{plural([c])} {changes[c]}" for c in rest[: _NAMED_CATEGORIES - 1]]
    return (
        f"It rests most on {plural([first])}: masking them, so that they all count as right for "
        f"both, changes it by {_with_interval(changes[first])}"
        + (f"; then {listed(others)}." if others else ".")
    )
