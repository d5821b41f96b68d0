"""Every numeric claim of the paper's section 4, with the test that decides whether it holds.

The paper's "%" are points of BLEU. A figure holds if ours is within a fifth of it, or half a point.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from blindcap.rendering.table import Table

# The paper's systems, in the order in which each cell lists them.
PAPER_SYSTEMS = {"neuraltalk": "Karpathy", "show_and_tell": "Vinyals", "show_attend_tell": "Xu"}

# Our outputs of these are not the paper's, so a figure about one of them alone cannot be tested.
_OTHER_OUTPUTS = ("Vinyals", "Xu")


class Claim(NamedTuple):
    text: str
    paper: str
    found: str
    holds: bool
    test: str = "close"

    @property
    def verdict(self) -> str:
        if any(system in self.text for system in _OTHER_OUTPUTS):
            return "untested"
        return "holds" if self.holds else "doesn't"


def _listed(values: Sequence[float], digits: int = 1) -> str:
    return ", ".join(f"{value:z.{digits}f}" for value in values)


def _close(found: float, paper: float) -> bool:
    return abs(found - paper) <= max(0.5, paper / 5)


def _figures(text: str, paper: Sequence[float], found: Sequence[float]) -> Claim:
    return Claim(text, _listed(paper), _listed(found), all(map(_close, found, paper)))


class _Bounds:
    """One figure for each of the three systems, in points."""

    def __init__(self, systems: dict[str, Any]) -> None:
        self._entries = [systems[name] for name in PAPER_SYSTEMS]
        self.categories = list(self._entries[0]["bounds"])

    def score(self, order: int) -> Any:
        return 100 * np.array([entry["bleu"][order - 1] for entry in self._entries])

    def bound(self, category: str, side: str, order: int) -> Any:
        return 100 * np.array(
            [e["bounds"][category][side]["bleu"][order - 1] for e in self._entries]
        )

    def loss(self, category: str, order: int) -> Any:
        return self.score(order) - self.bound(category, "lower", order)

    def room(self, category: str, order: int) -> Any:
        return self.bound(category, "upper", order) - self.score(order)

    def by_room(self, order: int) -> list[list[str]]:
        rooms = np.array([self.room(category, order) for category in self.categories])
        return [[self.categories[index] for index in np.argsort(-column)] for column in rooms.T]


def _table_1(entry: dict[str, Any]) -> Iterator[Claim]:
    system, blind = (100 * np.array(scores["precisions"]) for scores in (entry, entry["blind"]))
    yield _figures("Table 1: Karpathy's P-1..4", [63.1, 35.2, 17.7, 9.3], system.tolist())
    yield _figures("Table 1: blind P-1..4", [61.9, 32.0, 15.7, 8.2], blind.tolist())
    gaps = (system - blind).tolist()
    text = "Blind loses little: 1.1 to 3.2 points of P-1..4"
    yield Claim(text, "1.2, 3.2, 2.0, 1.1", _listed(gaps), max(gaps) <= 3.2, "none above 3.2")


def _ranking(bounds: _Bounds) -> Iterator[Claim]:
    for order in (1, 4):
        ranks = bounds.by_room(order)
        first = [rank[0] for rank in ranks]
        text = f"Nouns have the most room (BLEU-{order})"
        yield Claim(text, "noun", ", ".join(first), set(first) == {"noun"}, "for all three")
        yield Claim(
            f"Then verbs and prepositions, then determiners (BLEU-{order})",
            "verb / preposition / determiner",
            ", ".join(" / ".join(rank[1:4]) for rank in ranks),
            all(set(r[1:3]) == {"verb", "preposition"} and r[3] == "determiner" for r in ranks),
            "for all three",
        )
    for name, measure in (("losses", bounds.loss), ("room", bounds.room)):
        shapes = np.array([measure(category, 1) for category in bounds.categories]).T
        least = min(np.corrcoef(a, b)[0, 1] for a, b in combinations(shapes, 2))
        text = f"The pattern of BLEU-1 {name} is consistent across systems"
        yield Claim(text, "consistent", f"r at least {least:.2f}", least >= 0.9, "r at least 0.9")


def _bleu_1(bounds: _Bounds) -> Iterator[Claim]:
    nouns, determiners = bounds.loss("noun", 1), bounds.loss("determiner", 1)
    text = "Without nouns, BLEU-1 falls by almost 19 or more"
    yield Claim(text, "19", _listed(nouns), nouns.min() >= 18.5, "at least 18.5")
    text = "Without determiners, the fall is as drastic"
    yield Claim(text, "as for nouns", _listed(determiners), all(map(_close, determiners, nouns)))
    yield _figures("Without prepositions, BLEU-1 falls by", [15] * 3, bounds.loss("preposition", 1))
    for index, (gain, level) in enumerate([(14.0, 82.4), (11.9, 86.8), (11.1, 88.6)]):
        found = [bounds.room("noun", 1)[index], bounds.bound("noun", "upper", 1)[index]]
        who = list(PAPER_SYSTEMS.values())[index]
        yield _figures(f"Perfect nouns, {who}: BLEU-1 gain and level", [gain, level], found)
    for category in ("verb", "adjective", "preposition"):
        room = bounds.room(category, 1)
        text = f"Perfect {category}s add up to 3 to BLEU-1"
        yield Claim(text, "3", _listed(room), room.max() <= 3.6, "none above 3.6")
    for who, paper, room in zip(
        PAPER_SYSTEMS.values(), (5, 1.1, 0.6), bounds.room("determiner", 1), strict=True
    ):
        yield _figures(f"Perfect determiners, {who}: BLEU-1 gain", [paper], [room])


def _bleu_4(bounds: _Bounds) -> Iterator[Claim]:
    for category in ("noun", "preposition", "determiner"):
        left = 100 * bounds.bound(category, "lower", 4) / bounds.score(4)
        text = f"Without {category}s, BLEU-4 is eradicated (% left)"
        yield Claim(text, "0", _listed(left, 0), left.max() <= 20, "at most a fifth left")
    for category in ("adjective", "adverb"):
        loss = bounds.loss(category, 4)
        yield _figures(f"Without {category}s, BLEU-4 is not affected (loss)", [0] * 3, loss)
    factor = bounds.bound("noun", "upper", 4) / bounds.score(4)
    text = "Perfect nouns double BLEU-4 (factor)"
    yield Claim(text, "2", _listed(factor, 2), factor.min() >= 1.8, "gain close to 100%")
    room = bounds.room("preposition", 4)
    yield _figures("Perfect prepositions, Xu: BLEU-4 gain", [3.3], [room[2]])
    text = "Xu gains the most from prepositions"
    yield Claim(text, "Xu", _listed(room), room.argmax() == 2, "the largest")
    room = bounds.room("verb", 4)
    inside = all(_close(value, min(max(value, 1.7), 2.6)) for value in room)
    yield Claim("Perfect verbs: BLEU-4 gain", "1.7 to 2.6", _listed(room), inside)


def claims_table(systems: dict[str, Any]) -> Table:
    bounds = _Bounds(systems)
    claims = [
        *_table_1(systems["neuraltalk"]),
        *_ranking(bounds),
        *_bleu_1(bounds),
        *_bleu_4(bounds),
    ]
    verdicts = Counter(claim.verdict for claim in claims)
    failed = verdicts["doesn't"]
    return Table(
        f"Of {len(claims)} claims in the paper's section 4, {verdicts['holds']} hold, {failed} do "
        f"not, and {verdicts['untested']} cannot be tested without the paper's system outputs",
        ["Claim", "Paper", "Ours", "Test", "Verdict"],
        [[claim.text, claim.paper, claim.found, claim.test, claim.verdict] for claim in claims],
        "Three figures in a cell are Karpathy, Vinyals, Xu. "
        "Close: within a fifth of the paper's figure, or half a point.",
    )
