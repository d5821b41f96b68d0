"""From the findings on single facts to their labels, and to an image's scores."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from blindcap.scoring.claims.checking import SETTLED, CheckedImage, Finding
from blindcap.text.facts.chance import chances_of

SUPPORTED = "supported"
CONTRADICTED = "contradicted"
UNVERIFIABLE = "unverifiable"
COVERED = "covered"
LEFT_OUT = "left_out"

# The groups that weigh alike, each with its kinds of fact.
GROUPS = {
    "objects": ("object",),
    "attributes": ("attribute", "count", "text"),
    "relations": ("relation",),
}

_CONTRADICTION_COST = 0.7
_WEIGHT_OF_RECALL = 0.8
_SAID = 0.6
_SURE = 0.98
# For the support. The model's own probabilities are nearly all 0 or 1, so they are tempered.
_TEMPERATURE, _WORTH_OF_MATCH, _DOUBT_COST = 4, 0.7, 0.3
# Where references do not confirm them, describers' counts are mostly wrong and attributes right.
_LEFT_OF_A_COUNT, _BENEFIT_OF_AN_ATTRIBUTE = 0.2, 0.3


def credit(finding: Finding) -> float:
    """How far the other side says it, from 0 to 1."""
    said = max(finding.match, finding.entailment * finding.things)
    return said * (1 - _CONTRADICTION_COST * finding.contradiction)


def support(finding: Finding) -> float:
    """About one half where the other side does not say, and less where it says otherwise."""
    if finding.match >= SETTLED:
        return 1.0
    leaning = 0.3 + 0.2 * finding.things
    if finding.contradiction:  # The model was asked.
        leaning = 1 / (1 + (finding.contradiction / finding.entailment) ** (1 / _TEMPERATURE))
    matched = _WORTH_OF_MATCH * finding.match
    found = float((matched + (1 - matched) * leaning) * (1 - _DOUBT_COST * finding.contradiction))
    if finding.fact.kind == "count" and credit(finding) <= _SAID:
        return _LEFT_OF_A_COUNT * found
    if finding.fact.kind == "attribute":
        return found + _BENEFIT_OF_AN_ATTRIBUTE * (1 - found)
    return found


def label_in_description(finding: Finding) -> str:
    """Two things can stand in many relations at once, so none of those is called contradicted."""
    is_clash = finding.contradiction > _SURE and finding.things >= SETTLED
    if is_clash and finding.fact.kind != "relation":
        return CONTRADICTED
    return SUPPORTED if credit(finding) > _SAID else UNVERIFIABLE


def label_in_reference(finding: Finding) -> str:
    return COVERED if credit(finding) > _SAID else LEFT_OUT


def _sums(findings: Sequence[Finding], kinds: Sequence[str]) -> tuple[int, float, float]:
    """The number of such facts, their credit, and the credit that chance would give them."""
    own = [finding for finding in findings if finding.fact.kind in kinds]
    return len(own), sum(map(credit, own)), float(chances_of([one.fact for one in own]).sum())


def beyond_chance(image: CheckedImage, kinds: Sequence[str]) -> float | None:
    """What both sides share beyond chance, over the most that they could. None if the references
    have no such fact."""
    said, said_credit, said_chance = _sums(image.description, kinds)
    known, known_credit, known_chance = _sums(image.references, kinds)
    if not known:
        return None
    weights = np.array([1 - _WEIGHT_OF_RECALL, _WEIGHT_OF_RECALL])
    shared = weights @ [said_credit, known_credit] - said_chance
    most = weights @ [said - said_chance, known - known_chance]
    return float(np.clip(shared / most, 0, 1))
