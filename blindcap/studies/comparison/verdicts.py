"""One system against another, in sentences that rest on the tests of the tables."""

from __future__ import annotations

from blindcap.rendering.cells import (
    Number,
    p_value,
)
from blindcap.rendering.prose import (
    sentences,
    when,
    with_interval,
)
from blindcap.studies.comparison.result import (
    AT_EQUAL_LENGTH,
    EXPLANATION,
    cause_name,
)
from blindcap.studies.core import ranking
from blindcap.studies.core.ranking import Lead
from blindcap.studies.core.results import (
    SIGNIFICANT,
    Results,
)
from blindcap.support.errors import listed


def _p(results: Results, value: float | None, unadjusted: float | None = None) -> str:
    cell = p_value(value, ranking.is_at_floor(results, unadjusted or value))
    return f"p < {str(cell)[1:]}" if cell.is_bound else f"p = {cell}"


def title(lead: Lead) -> str:
    if not lead.comparison.is_clear(lead.output):
        return f"{lead.ahead} and {lead.behind} cannot be told apart"
    explanation = EXPLANATION.of(lead.comparison)
    return (
        f"Why {lead.ahead} leads" if explanation and explanation.causes else f"{lead.ahead} leads"
    )


def verdict(results: Results, lead: Lead) -> str:
    """The lead and its test, what speaks against it, and what it comes from."""
    pair = lead.comparison
    output = lead.output
    size = lead.size(pair.difference)
    p = pair.p_values.of(output)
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
            _causes(results, lead),
        )
    return sentences(text, _other_metrics(results, lead))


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
    cut = AT_EQUAL_LENGTH.of(lead.comparison)
    output = lead.output
    if not cut or (size := lead.size(cut.difference)).value is None:
        return ""
    p = cut.p_values.of(output)
    outcome = when(size.value < 0, ", so it turns around")
    if p is None or p >= SIGNIFICANT:
        outcome = ", so no clear lead is left at equal length"
    return (
        "With both cut to the shorter one's length for each image, the lead is "
        f"{with_interval(size)}{when(p, f', at {_p(results, p)}')}{outcome}."
    )


def _causes(results: Results, lead: Lead) -> str:
    pair = lead.comparison
    explanation = EXPLANATION.of(pair)
    if not explanation or not explanation.causes_of:
        return ""
    output = results.output_named(explanation.causes_of)
    whose = "the lead"
    if output != lead.output:
        whose = f"the lead of {pair.better_by(output)} in {output.label}"
    if not explanation.causes:
        return (
            f"No one kind of word, nor length or word order, clearly explains a fifth of {whose}."
        )
    parts = [
        f"{cause_name(one.cause)} {with_interval(Number(one.share, one.interval, digits=0), '%')}"
        for one in explanation.causes
    ]
    rest = 100 - sum(round(100 * one.share) for one in explanation.causes)
    return sentences(
        f"What explains {whose}: {listed(parts)}.",
        when(rest > 0, f"The other {rest}% stays unexplained."),
        when(rest == 0, "Nothing stays unexplained."),
        when(rest < 0, "That is more than all of it, since other differences work against it."),
    )
