"""One system against another, in sentences that rest on the tests of the tables."""

from __future__ import annotations

from blindcap.rendering.cells import (
    Number,
)
from blindcap.rendering.prose import (
    p_in_words,
    sentences,
    when,
    with_interval,
)
from blindcap.studies.comparison.result import (
    AT_EQUAL_LENGTH,
    EXPLANATION,
    EXTRA_WORDS,
    EXTRA_WORDS_NOTE,
    cause_name,
    is_sizeable,
)
from blindcap.studies.core import ranking
from blindcap.studies.core.ranking import Lead
from blindcap.studies.core.results import (
    Comparison,
    Results,
    images_behind,
)
from blindcap.support.errors import listed

_FEW_RUNS = 3


def _runs(results: Results, pair: Comparison) -> list[int]:
    return [len(results.systems[name].runs or [None]) for name in (pair.first, pair.second)]


def has_too_few_runs(results: Results, pair: Comparison) -> bool:
    """Whether the test rests on how a system varies among only two or three runs."""
    return any(1 < runs <= _FEW_RUNS for runs in _runs(results, pair))


def _about_runs(results: Results, lead: Lead) -> str:
    pair = lead.comparison
    runs = _runs(results, pair)
    if max(runs) == 1:
        return ""
    single = pair.first if runs[0] == 1 else pair.second
    is_untold = has_too_few_runs(results, pair) and not pair.is_clear(lead.output)
    return sentences(
        "The test allows for luck in the runs as well as in the images.",
        when(min(runs) == 1, f"{single} has one run, and is taken to vary as much as the other."),
        when(is_untold, "So few runs are too few to tell, and more of them might show a lead."),
    )


def title(lead: Lead) -> str:
    if not lead.comparison.is_clear(lead.output):
        return f"{lead.ahead} and {lead.behind} cannot be told apart by {lead.output.label}"
    explanation = EXPLANATION.of(lead.comparison)
    has_causes = explanation and explanation.causes
    return f"Why {lead.ahead} leads" if has_causes else f"{lead.ahead} leads"


def verdict(results: Results, lead: Lead) -> str:
    """The lead and its test, what speaks against it, and what it comes from."""
    return sentences(
        _lead(results, lead),
        _about_runs(results, lead),
        _other_scores(results, lead),
        _equal_length(results, lead),
        _causes(results, lead),
    )


def _lead(results: Results, lead: Lead) -> str:
    pair = lead.comparison
    output = lead.output
    size = lead.size(pair.difference)
    images = f"on the {images_behind(pair, output):,} images that both have"
    images += when(images_behind(pair, output) < pair.images, " a score for")
    amount = with_interval(size, f" {output.label}")
    if not size.value:
        return f"{lead.ahead} and {lead.behind} have the same {output.label} {images}."
    unadjusted = pair.p_values.of(output)
    if unadjusted is None:
        return f"{lead.ahead} is ahead of {lead.behind} by {amount} {images}, which has no test."
    pairs = len(results.comparisons)
    test = p_in_words(ranking.adjusted_p_cell(results, pair, output))
    test += when(pairs > 1, f", allowing for the {pairs} pairs that were tested")
    if pair.is_clear(output):
        return f"{lead.ahead} leads {lead.behind} by {amount} {images} ({test})."
    return (
        f"{lead.ahead} and {lead.behind} differ by {amount} {images}. That could be chance "
        f"({test}), so {output.label} cannot tell the two apart."
    )


def _other_scores(results: Results, lead: Lead) -> str:
    """Those that clearly disagree, or that are clear where the main one is not."""
    pair = lead.comparison
    preferring: dict[str, list[str]] = {}
    for output in ranking.tested_outputs(results):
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
    clear = [other for other in ranking.tested_outputs(results) if cut.is_clear(other)]
    if not clear and not lead.comparison.is_clear(output):
        return ""
    p = ranking.p_cell(results, cut.adjusted_p_values.of(output), cut.p_values.of(output))
    test = when(p.value, f" ({p_in_words(p)})")
    if not cut.is_clear(output):
        outcome = f"So no clear lead in {output.label} is left at equal length{test}."
    elif size.value < 0:
        outcome = f"So at equal length it is {lead.behind} that leads in {output.label}{test}."
    else:
        outcome = f"So {lead.ahead} leads in {output.label} at equal length{test}."
    others: dict[str, list[str]] = {}
    for other in (other for other in clear if other != output):
        is_same_way = (lead.advantage(cut.difference, other).value or 0) > 0
        others.setdefault(lead.ahead if is_same_way else lead.behind, []).append(other.label)
    if cut.is_clear(output):
        others.pop(lead.ahead if size.value > 0 else lead.behind, None)
    return sentences(
        "If for each image we cut the longer caption to the length of the shorter one, the lead "
        f"of {lead.ahead} in {output.label} becomes {with_interval(size)}.",
        when(
            any(results.systems[name].empty_predictions for name in (lead.ahead, lead.behind)),
            "In this test an empty caption empties the other one too.",
        ),
        outcome,
        *(f"By {listed(by)}, {n} is clearly better at equal length." for n, by in others.items()),
        when(
            any(not other.higher_is_better for other in clear),
            "For a score that counts errors this proves little, since cutting favours captions "
            "that open with empty words.",
        ),
    )


def _causes(results: Results, lead: Lead) -> str:
    pair = lead.comparison
    explanation = EXPLANATION.of(pair)
    if not explanation or not explanation.causes_of:
        return ""
    output = results.output_named(explanation.causes_of)
    whose = f"the lead of {pair.better_by(output)} in {output.label}"
    if not explanation.shares:
        return f"We do not divide {whose} among causes, since it is too near zero for that."
    method = (
        f"To see where {whose} comes from, we swap one kind of difference at a time between the "
        "two systems' captions, such as their verbs, and see how far the scores move."
    )
    extra = [part for part in explanation.shares if part.cause == EXTRA_WORDS and is_sizeable(part)]
    found = [*explanation.causes, *extra]
    if not found:
        return f"{method} No one kind of difference clearly explains as much as a fifth of it."
    parts = [
        f"{cause_name(cause.cause)} "
        + with_interval(Number(cause.share, cause.interval, digits=0), "%")
        for cause in found
    ]
    rest = 100 - sum(round(100 * cause.share) for cause in found)
    return sentences(
        method,
        f"What explains the lead: {listed(parts)}.",
        when(extra, EXTRA_WORDS_NOTE),
        when(rest > 0, f"The other {rest}% lies in parts that are too small or unsure to name."),
        when(
            rest < 0, "That is more than the whole lead, since other differences work against it."
        ),
    )
