"""Which scores say little about long descriptions, and what to use in their place."""

from __future__ import annotations

from blindcap.studies.core.audit import Audit
from blindcap.studies.core.checks import FAR_LONGER
from blindcap.support.errors import listed

LONG = 40  # From so many words on average, captions are descriptions.


def _lengths(audit: Audit) -> list[tuple[float, float]]:
    """Of each system, and of its references."""
    totals = (scored.statistics.totals() for scored in audit.scored.values())
    return [(scores["length"], scores["reference_length"]) for scores in totals]


def has_descriptions(audit: Audit) -> bool:
    lengths = (length for length, _ in _lengths(audit))
    return audit.language.segmenter != "characters" and max(lengths) >= LONG


def unfit_outputs(audit: Audit) -> list[str]:
    """By name. The default metrics keep their order, since the user asked for no other."""
    if audit.options.metrics is None:
        return []
    is_long = has_descriptions(audit)
    is_far_longer = any(own > FAR_LONGER * theirs for own, theirs in _lengths(audit))
    return [
        output.name
        for metric in audit.metrics
        if (is_long and metric.is_for_short_text) or (is_far_longer and metric.counts_overlap)
        for output in metric.outputs
    ]


def advice_for_descriptions(audit: Audit) -> str:
    """Where the captions are long and no metric was named."""
    if audit.options.metrics is not None or not has_descriptions(audit):
        return ""
    labels = [metric.label for metric in audit.chosen_metrics]
    longest = max(length for length, _ in _lengths(audit))
    instead = (
        "--metrics claims, which checks them statement by statement"
        if audit.language.is_english
        else "--metrics judge, which asks a language model"
    )
    return (
        f"These captions are long: one system writes {longest:.0f} words on average. "
        f"{listed(labels)} were made for short captions, and say little about long ones. Run "
        f"`blindcap {audit.options.command}` again with {instead}."
    )
