"""From a checker's answers to marks and scores."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from blindcap.scoring.accord.lexicon import Lexicon
from blindcap.scoring.accord.model import sigmoid
from blindcap.scoring.matched_facts import are_restated
from blindcap.text.facts.chance import chances_of, describing_word, is_telling
from blindcap.text.facts.fact import Fact
from blindcap.text.facts.vocabulary import TOO_WIDE

TRUE, FALSE, UNSURE = "seen", "not_seen", "unsure"

# In log odds of the default model. It often denies what is there, so a false fact is as likely as
# a true one at _EVEN. A fact earns only from _CLEAR on, where other pictures seldom bring it.
_FALSE_BELOW, _EVEN, _CLEAR, _TRUE_ABOVE = -4.0, -2.0, 0.5, 1.5
_TRUE_FOR_EACH_MENTION = 3  # A thing is there more often than descriptions say so.
_FACTS_FOR_HALF = 20  # So many earned facts give a score of one half.


class Verdict(NamedTuple):
    fact: Fact
    log_odds: float

    @property
    def belief(self) -> float:
        """From 0 to 1."""
        return float(sigmoid(np.array(self.log_odds - _EVEN)))

    @property
    def label(self) -> str:
        if self.log_odds < _FALSE_BELOW:
            return FALSE
        return TRUE if self.log_odds > _TRUE_ABOVE else UNSURE


def _is_empty(fact: Fact) -> bool:
    word = fact.subject if fact.kind == "object" else describing_word(fact)
    return word in TOO_WIDE or not is_telling(fact)


def verdicts_on(facts: Sequence[Fact], answers: Sequence[float], lexicon: Lexicon) -> list[Verdict]:
    """No fact is truer than the things that it speaks of are there. What is only said again in
    other words, or in an empty one, is left out unless it is doubted."""
    answered = list(zip(facts, answers, strict=True))
    of_thing = {fact.subject: odds for fact, odds in answered if fact.kind == "object"}
    verdicts = [
        Verdict(fact, min(odds, *(of_thing.get(name, odds) for name in (fact.subject, fact.other))))
        for fact, odds in answered
    ]
    both = zip(verdicts, are_restated(facts, lexicon), strict=True)
    return [
        verdict
        for verdict, is_restated in both
        if verdict.belief < 0.5 or not (is_restated or _is_empty(verdict.fact))
    ]


def score_of(verdicts: Sequence[Verdict]) -> float:
    clearly_true = sigmoid(np.array([verdict.log_odds for verdict in verdicts]) - _CLEAR)
    unguessed = (1 - chances_of([verdict.fact for verdict in verdicts])) ** _TRUE_FOR_EACH_MENTION
    false = sum(1 - verdict.belief for verdict in verdicts)
    earned = max(0.0, float(clearly_true @ unguessed - false))
    return earned / (earned + _FACTS_FOR_HALF)
