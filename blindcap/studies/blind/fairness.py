"""When a blind score, as a share of the system's, says something about sight, and when not."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from blindcap.scoring.equal_length import Cutter
from blindcap.scoring.estimate import Estimate
from blindcap.scoring.meter import Scored
from blindcap.studies.blind.result import EqualLengthShare, OwnStyle
from blindcap.studies.core.inputs import Rows
from blindcap.studies.core.results import Measured, versus

_MUCH_LONGER = 1.5
_WORDS_IN_COCO = 10.5
LENGTH_TOLERANCE = 0.1  # Of the system's length.
LOW_COVERAGE = 0.8
LEAST_FAMILIAR = 0.8
FEWEST_SENTENCES = 250  # A translator that learned from fewer writes nonsense.
# In nats for each word, between learning from a quarter of the images and from all.
STEEP_FALL = 0.5
_NEXT_TO_NOTHING = 0.0005  # A table shows it as 0.0.
_ABSURD_SHARE = 10
_CLEARLY_ABOVE = 1.05  # Without intervals, a share that chance is unlikely to explain.


def is_unlike_references_in_length(totals: dict[str, float]) -> bool:
    """Without references, those that the shipped translator learned from stand in."""
    lengths = totals["length"], totals["reference_length"] or _WORDS_IN_COCO
    return max(lengths) > _MUCH_LONGER * min(lengths)


def _explained_by_writing(system: Estimate, blind: Estimate, is_far: bool) -> dict[str, str]:
    """For a translator that writes like the references: the outputs whose share says nothing about
    sight, each with the reason. A system that `is_far` from their length, or that the translator
    clearly beats, loses for how it writes and not for what it sees."""
    share = blind / system
    reasons = {}
    for output in (output for output in share.outputs if output.higher_is_better):
        samples = share.samples.get(output.name)
        lowest = share.values[output.name] / _CLEARLY_ABOVE
        if is_far:
            reasons[output.name] = "length"
        elif (lowest if samples is None else np.nanpercentile(samples, 2.5)) > 1:
            reasons[output.name] = "style"
    return reasons


def _too_near_zero(system: Estimate, blind: Estimate) -> dict[str, str]:
    """The outputs whose share would be a division by next to nothing."""
    scores, share = system.scores, blind / system
    reasons = {}
    for output in (output for output in share.outputs if output.higher_is_better):
        lowest = value = system.values[output.name]
        highest_share = max(share.scores.intervals.get(output.name) or [0])
        if blind.values[output.name] > value or highest_share > _ABSURD_SHARE:
            lowest = scores.intervals.get(output.name, [value])[0]
        if abs(lowest) < _NEXT_TO_NOTHING:
            reasons[output.name] = "zero"
    return reasons


def _no_share(system: Estimate, blind: Estimate, is_own: bool, is_far: bool) -> dict[str, str]:
    """A translator in the system's own style leaves nothing for the way of writing to explain."""
    of_writing = {} if is_own else _explained_by_writing(system, blind, is_far)
    return _too_near_zero(system, blind) | of_writing


def fairness(
    rows: Rows, sides: tuple[Scored, Scored], estimates: Sequence[Estimate], is_own: bool
) -> tuple[dict[str, str], EqualLengthShare | None]:
    """The outputs that get no share, and the share at equal length if the lengths differ. The
    system comes first, then its translation."""
    system, blind = estimates
    has_references = system.values["reference_length"] > 0
    is_far = has_references and is_unlike_references_in_length(dict(system.values))
    no_share = _no_share(system, blind, is_own, is_far)
    length = system.values["length"]
    if abs(blind.values["length"] - length) <= LENGTH_TOLERANCE * length:
        return no_share, None
    for output in (blind / system).outputs:
        if output.higher_is_better and no_share.get(output.name) != "style":
            no_share[output.name] = "length"
    if is_far and not is_own:
        return no_share, None  # Cutting would not make the translator write like the system.
    images = len(sides[0].rows)
    cut_system, cut_blind = rows.estimator.estimates(Cutter(rows.meter).at_shortest(sides))
    return no_share, EqualLengthShare(
        **vars(versus(cut_blind, cut_system, images)),
        system=Measured(images, cut_system.scores),
        no_share=_no_share(cut_system, cut_blind, is_own, is_far=False),
    )


def weaknesses(
    coverage: float | None,
    familiar_share: float,
    own: OwnStyle | None,
    coverage_when_cut: float | None = None,
    training_pairs: int | None = None,
) -> list[str]:
    """The signs that the translator is the weak side. None of them looks at the references."""
    signs = []
    sentences = own.training_sentences if own else training_pairs
    if sentences is not None and sentences < FEWEST_SENTENCES:
        signs.append("few_sentences")
    if own and own.loss_with_a_quarter - own.loss > STEEP_FALL:
        signs.append("still_learning")
    if not own and familiar_share < LEAST_FAMILIAR:
        signs.append("unfamiliar_words")
    if coverage is not None and coverage < LOW_COVERAGE:
        signs.append("drops_words")
    elif coverage_when_cut is not None and coverage_when_cut < LOW_COVERAGE:
        signs.append("too_long")
    return signs
