"""From the findings on one statement to its label and its graded support."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from blindcap.scoring.accord.model import sigmoid
from blindcap.scoring.claims.evidence import Evidence
from blindcap.scoring.corpus import Floats

SUPPORTED = "supported"
CONTRADICTED = "contradicted"
UNVERIFIABLE = "unverifiable"
COVERED = "covered"
LEFT_OUT = "left_out"

# The model's own probabilities are nearly all 0 or 1, so its logits are divided by this.
_TEMPERATURE = 4
_CONFLICT_COST = 0.25
_DISORDER_COST = 0.65
_LIKELY = 0.5
_SURE = 0.95
# Models call two sentences about different things a contradiction. So the evidence must match
# this share of a statement's words before it can contradict it.
_SAME_SUBJECT = 0.5
# A description seldom entails all of a reference's sentence. Matching this share covers it too.
_MOSTLY_SAID = 0.7


class Verdict(NamedTuple):
    label: str
    evidence: str = ""  # The other side's sentences that the statement was checked against.
    support: float = 0  # From 0 to 1. It is near one half where the evidence says nothing.
    credit: float = 0  # The support, times the share of its words that the other side has.


def _chances(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max())
    return odds / odds.sum()


def _support(logits: Floats, disorder: float) -> float:
    entailment, _, contradiction = logits
    leaning = sigmoid((entailment - contradiction) / _TEMPERATURE)
    return float(leaning * (1 - _DISORDER_COST * disorder))


def on_description(logits: Floats, evidence: Evidence, conflict: float, disorder: float) -> Verdict:
    """For a statement of the description, checked against the references."""
    entailment, _, contradiction = _chances(logits)
    if contradiction > _SURE and evidence.match_in_premise > _SAME_SUBJECT:
        label = CONTRADICTED
    elif entailment > _LIKELY and disorder < _LIKELY:
        label = SUPPORTED
    else:
        label = UNVERIFIABLE
    support = _support(logits, disorder) * (1 - _CONFLICT_COST * conflict)
    return Verdict(label, evidence.premise, support, support * evidence.match_anywhere)


def on_reference(logits: Floats, evidence: Evidence, disorder: float) -> Verdict:
    """For a statement of the references. `disorder` is that of its evidence in the description."""
    entailment, _, contradiction = _chances(logits)
    is_mostly_said = entailment > contradiction and evidence.match_anywhere > _MOSTLY_SAID
    is_covered = (entailment > _LIKELY or is_mostly_said) and disorder < _LIKELY
    support = _support(logits, disorder)
    label = COVERED if is_covered else LEFT_OUT
    return Verdict(label, evidence.premise, support, support * evidence.match_anywhere)
