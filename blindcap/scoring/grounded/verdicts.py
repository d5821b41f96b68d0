"""From a checker's answers to marks and scores."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from blindcap.text.facts.chance import chances_of
from blindcap.text.facts.fact import Fact

TRUE, FALSE, UNSURE = "seen", "not_seen", "unsure"

# In log odds of the default model, which leans to "Yes".
_EVEN, _FALSE_BELOW, _TRUE_ABOVE = 0.5, -3.0, 1.5
_COST_OF_FALSE = 0.5  # Where a true fact that nobody could guess earns 1.
_TRUE_FOR_EACH_MENTION = 3  # A thing is there more often than descriptions say so.
_FACTS_FOR_HALF = 20  # So many earned facts give a score of one half.


class Verdict(NamedTuple):
    fact: Fact
    log_odds: float

    @property
    def belief(self) -> float:
        """From 0 to 1."""
        return float(1 + np.tanh((self.log_odds - _EVEN) / 2)) / 2

    @property
    def label(self) -> str:
        if self.log_odds < _FALSE_BELOW:
            return FALSE
        return TRUE if self.log_odds > _TRUE_ABOVE else UNSURE


def score_of(verdicts: Sequence[Verdict]) -> float:
    beliefs = np.array([verdict.belief for verdict in verdicts])
    unguessed = (1 - chances_of([verdict.fact for verdict in verdicts])) ** _TRUE_FOR_EACH_MENTION
    earned = max(0.0, float(beliefs @ unguessed - _COST_OF_FALSE * (1 - beliefs).sum()))
    return earned / (earned + _FACTS_FOR_HALF)
