"""One system against another, in sentences that rest on the tests of the tables."""

from __future__ import annotations

from dataclasses import replace

from blindcap.rendering.cells import Number, difference, p_value
from blindcap.studies.core import ranking as layout
from blindcap.studies.core.ranking import Lead, cause_name, sentences, when
from blindcap.studies.core.results import SIGNIFICANT, Output, Results, Scores
from blindcap.studies.room.show import is_clear, with_interval
from blindcap.support.errors import listed


def _size(scores: Scores | None, lead: Lead) -> Number:
    return replace(difference(scores, lead.output, lead.sign), signed=False)


def _p(results: Results, value: float | None, unadjusted: float | None = None) -> str:
    cell = p_value(value, layout.is_at_floor(results, unadjusted or value))
    return f"p < {str(cell)[1:]}" if cell.is_bound else f"p = {cell}"


def title(lead: Lead) -> str:
    if not lead.comparison.is_clear(lead.output):
        return f"{lead.ahead} and {lead.behind} cannot be told apart"
    return f"Why {lead.ahead} leads" if lead.comparison.causes else f"{lead.ahead} leads"


def verdict(results: Results, lead: Lead) -> str:
    """The lead and its test, what speaks against it, and what it comes from."""
    pair, output = lead.comparison, lead.output
    size, p = _size(pair.difference, lead), pair.p_values.of(output)
    images = f"on the {pair.images:,} images that both have"
    amount = with_interval(size, f" {output.label}")
    if not size.value:
        text = f"{lead.ahead} and {lead.behind} have the same {output.label} {images}."
    elif p is None:
        text = f"{lead.ahead} is ahead of {lead.behind} by {amount} {images}, which has no test."
    elif not pair.is_clear(output):
        text = (
            f"{lead.ahead} and {lead.behind} differ by {amount} {images}. These images cannot tell "
            f"the two apart ({_p(results, p)})."
        )
    else:
        adjusted = pair.adjusted_p_values.values[output.name]
        return sentences(
            f"{lead.ahead} leads {lead.behind} by {amount} {images} ({_p(results, p)}).",
            when(
                adjusted >= SIGNIFICANT,
                f"Allowing for all {len(results.comparisons)} pairs, that could be chance "
                f"(Holm's {_p(results, adjusted, p)}).",
            ),
            _other_metrics(results, lead),
            _equal_length(results, lead),
            _equal_recall(lead),
            _causes(results, lead),
            _blind(lead),
        )
    return sentences(text, _other_metrics(results, lead), _equal_recall(lead))


def _other_metrics(results: Results, lead: Lead) -> str:
    """Those that clearly disagree, or that are clear where the main one is not."""
    pair = lead.comparison
    preferring: dict[str, list[str]] = {}
    for output in results.outputs_with("headline"):
        if output != lead.output and pair.is_clear(output):
            preferring.setdefault(pair.better_by(output), []).append(output.label)
    if pair.is_clear(lead.output):
        preferring.pop(lead.ahead, None)
    return sentences(
        *(f"By {listed(by)}, {name} is clearly better." for name, by in preferring.items())
    )


def _equal_length(results: Results, lead: Lead) -> str:
    cut, output = lead.comparison.at_equal_length, lead.output
    if not cut or (size := _size(cut.difference, lead)).value is None:
        return ""
    p = cut.p_values.of(output)
    outcome = when(size.value < 0, ", so it turns around")
    if p is None or p >= SIGNIFICANT:
        outcome = ", so no clear lead is left at equal length"
    return (
        "With both cut to the shorter one's length for each image, the lead is "
        f"{with_interval(size)}{when(p, f', at {_p(results, p)}')}{outcome}."
    )


def _equal_recall(lead: Lead) -> str:
    pair, chair_i = lead.comparison, Output("chair_i", "CHAIRi", higher_is_better=False)
    if lead.output.key != "chair_s":
        return ""
    gap = difference(pair.at_equal_recall, chair_i, 1 if lead.ahead == pair.first else -1)
    if gap.value is None:
        return (
            "Their curves of CHAIRi against object recall do not overlap, so they are not compared."
        )
    found = f"At equal object recall, the CHAIRi of {lead.ahead} differs by {with_interval(gap)}"
    if not is_clear(gap):
        return f"{found}: it does not clearly leave the curve of {lead.behind} cut short."
    side = "fewer" if gap.value < 0 else "more"
    return f"{found}: it leaves the curve of {lead.behind}, with {side} hallucinations."


def _causes(results: Results, lead: Lead) -> str:
    pair = lead.comparison
    if pair.causes is None or not pair.causes_of:
        return ""
    (output,) = (output for output in results.outputs if output.name == pair.causes_of)
    whose = "the lead"
    if output != lead.output:
        whose = f"the lead of {pair.better_by(output)} in {output.label}"
    if not pair.causes:
        return (
            f"No one kind of word, nor length or word order, clearly explains a fifth of {whose}."
        )
    parts = [
        f"{cause_name(one.cause)} {with_interval(Number(one.share, one.interval, digits=0), '%')}"
        for one in pair.causes
    ]
    rest = 100 - sum(round(100 * one.share) for one in pair.causes)
    return sentences(
        f"What explains {whose}: {listed(parts)}.",
        when(rest > 0, f"The other {rest}% stays unexplained."),
        when(rest == 0, "Nothing stays unexplained."),
        when(rest < 0, "That is more than all of it, since other differences work against it."),
    )


def _blind(lead: Lead) -> str:
    pair, blind = lead.comparison, _size(lead.comparison.blind_difference, lead)
    if blind.value is None:
        return ""
    text = f"Between their blind translations the lead is {with_interval(blind)}"
    if pair.sighted_difference:
        return (
            f"{text}, on the {pair.blind_images:,} images that the translator was not trained "
            f"on, where the systems' own is {_size(pair.sighted_difference, lead)}."
        )
    if not is_clear(blind):
        return f"{text}, so none of it clearly survives blind."
    return (
        f"{text}, so it turns around."
        if blind.value < 0
        else f"{text}, so that much survives blind."
    )
