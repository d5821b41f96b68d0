"""The findings in plain sentences, made from the numbers."""

from __future__ import annotations

from blindcap.rendering.cells import Number, number, percentage
from blindcap.studies.core import ranking as layout
from blindcap.studies.core.ranking import plural, sentences, when
from blindcap.studies.core.results import Results
from blindcap.support.errors import listed

_NAMED_OBJECTS = 3
_FEWEST_MENTIONS = 100  # A sentence with fewer has too unsure a CHAIRi to be quoted.


def with_interval(value: Number, unit: str = "") -> str:
    ends = " to ".join(map(value.format, value.interval or ()))
    return f"{value}{unit}" + (f" (95% interval {ends})" if ends else "")


def is_clear(value: Number) -> bool:
    return value.interval is not None and (value.interval[0] > 0 or value.interval[1] < 0)


def _shows(value: Number) -> bool:
    """Whether it is above 0 even as it is printed."""
    return round((value.value or 0) * value.scale, value.digits) > 0


def recovery(results: Results, name: str) -> str:
    """How much of one system's score survives blind."""
    entry, output = results.systems[name], layout.lead_output(results)
    if not entry.blind:
        return f"{name} has a {output.label} of {with_interval(number(entry.scores, output))}."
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
    if not output.higher_is_better or not _shows(score):
        return text
    share, gap = percentage(blind.recovered, output), number(blind.gap, output)
    verdict = "The system is reliably ahead of its blind translation."
    if not is_clear(gap):
        verdict = "These images cannot tell the system from its blind translation."
    return sentences(text, f"That is {with_interval(share, '%')}.", when(gap.interval, verdict))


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
    clear = [
        c
        for c in clear
        if all(_shows(number(s, output)) for s in (rooms[c].excess, rooms[c].system))
    ]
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
        f"{with_interval(excess[first])}.",
        when(rest, f"The excess is also clear for {listed(others)}."),
    )


def hallucination(results: Results, name: str) -> str:
    """Which objects one system hallucinates most, and how that changes along its captions."""
    if not (found := results.systems[name].hallucination):
        return ""
    worst = [
        f"{word} ({one.hallucinated:,})"
        for word, one in found.by_object.items()
        if one.hallucinated
    ]
    if not worst:
        return f"{name} names no object that is not in its image."
    sure = [
        (n, one) for n, one in enumerate(found.by_sentence, 1) if one.mentions >= _FEWEST_MENTIONS
    ]
    along = [f"{Number(one.chair_i)} in sentence {n}" for n, one in sure[:1] + sure[1:][-1:]]
    return sentences(
        f"The objects that {name} hallucinates most, with the mentions: "
        f"{listed(worst[:_NAMED_OBJECTS])}.",
        when(len(along) > 1, f"Its CHAIRi is {listed(along)}."),
    )
