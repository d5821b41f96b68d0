"""What is left of a lead at equal length, in sentences."""

from __future__ import annotations

from blindcap.rendering.prose import p_in_words, sentences, when, with_interval
from blindcap.scoring.paired import Pair, Test
from blindcap.studies.core.overview import Lead, Overview
from blindcap.studies.equal_length.result import EqualLengthFindings
from blindcap.support.errors import listed

_FEW_EMPTY = 0.02


def tests(found: EqualLengthFindings) -> dict[Pair, Test]:
    return {pair: one.at_equal_length for pair, one in found.pairs.items()}


def explanation(overview: Overview) -> str:
    return sentences(
        f"At equal length, the longer of each {overview.item}'s two captions is cut to as many "
        "words as the shorter one has. If a lead goes away then, it came from saying more or less.",
        when(
            any(entry.empty_predictions for entry in overview.systems.values()),
            "An empty caption empties the other one too.",
        ),
        when(
            any(not output.higher_is_better for output in overview.tested_outputs),
            "For a score that counts errors a lead here proves little, since cutting favours "
            "captions that open with empty words.",
        ),
    )


def verdict(overview: Overview, found: EqualLengthFindings, lead: Lead) -> str:
    """Nothing for a score that counts errors, where a lead at equal length proves little."""
    cut, output = tests(found).get(lead.comparison.names), lead.output
    if not cut or not output.higher_is_better or not (lead.is_clear or cut.is_clear(output)):
        return ""
    both = (overview.systems[name] for name in lead.comparison.names)
    if any(entry.empty_predictions > _FEW_EMPTY * entry.images for entry in both):
        return ""  # An empty caption empties the other one too, so skipping would earn a tie.
    size = lead.size(cut.difference)
    if size.value is None:
        return ""
    p = overview.adjusted_p_cell(cut, output)
    test = when(p.value, f", {p_in_words(p)}")
    if not cut.is_clear(output):
        return f"No clear lead is left at equal length: it becomes {with_interval(size)}{test}."
    if size.value < 0:
        reversed_size = lead._replace(ahead=lead.behind).size(cut.difference)
        return f"At equal length it is {lead.behind} that leads, by {with_interval(reversed_size)}."
    return f"At equal length {lead.ahead} leads by {with_interval(size)}{test}."


def by_other_scores(overview: Overview, found: EqualLengthFindings, lead: Lead) -> str:
    """Those that clearly disagree at equal length, or are clear where the main one is not."""
    names = lead.comparison.names
    if not (cut := tests(found).get(names)):
        return ""
    preferring: dict[str, list[str]] = {}
    for output in filter(cut.is_clear, overview.tested_outputs[1:]):
        if output.higher_is_better:
            preferring.setdefault(names[not cut.favours_first(output)], []).append(output.label)
    if cut.is_clear(lead.output):
        preferring.pop(names[not cut.favours_first(lead.output)], None)
    return sentences(
        *(
            f"By {listed(by)}, {n} is clearly better at equal length."
            for n, by in preferring.items()
        )
    )
