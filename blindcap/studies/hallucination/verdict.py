"""Whether one system hallucinates less than another, in a way that saying less cannot imitate.

Each caption counts as its distinct objects. A system must invent clearly fewer of them in all,
which repeating, reordering and padding leave exactly as it is. It must also invent clearly fewer
than the other system does once that is shortened blindly, until it names as many real objects.
Four ways of shortening are tried, and the one that does best for the other system counts.

One of them guards against the list of words. A system that says "mug" where CHAIR knows only "cup"
seems to invent no cups, but it names no real ones either. So each object is also dropped at a
rate of its own.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from difflib import Match, SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from blindcap.scoring.corpus import Floats
from blindcap.scoring.estimate import Estimator
from blindcap.studies.hallucination.result import InventedObjects, PairedMean

_HALVINGS = 30
_MOST_REPLACED, _FEWEST_AROUND = 4, 4  # Words, where one phrase stands in for another.
_MOST_MEANINGS = 3
_EMPTY = re.compile(r"(?:some)?things?|objects?|items?|stuff|it|them")


class Named(NamedTuple):
    """One mention of an object."""

    object: str
    is_invented: bool
    sentence: int
    start: int = 0  # Among the caption's tokens.


Caption = Sequence[Named]


def _distinct(mentions: Caption) -> list[bool]:
    """For each object in the order of its first mention, whether it is invented."""
    return list({mention.object: mention.is_invented for mention in mentions}.values())


def _counts(captions: Sequence[Caption]) -> tuple[Floats, Floats]:
    """Each caption's distinct real objects, and its invented ones."""
    objects = list(map(_distinct, captions))
    real = np.array([flags.count(False) for flags in objects], dtype=float)
    return real, np.array([flags.count(True) for flags in objects], dtype=float)


def _invented_before(objects: Sequence[bool], real: int) -> int:
    """The invented objects that come before so many real ones have been named."""
    invented = 0
    for is_invented in objects:
        if not real:
            break
        invented += is_invented
        real -= not is_invented
    return invented


def _when_stopped(fewer: Sequence[Caption], more: Sequence[Caption]) -> Floats:
    """For each image, how many more the second invents until both have named as many real ones."""
    differences = []
    for both in zip(map(_distinct, fewer), map(_distinct, more), strict=True):
        real = min(objects.count(False) for objects in both)
        differences.append(_invented_before(both[1], real) - _invented_before(both[0], real))
    return np.array(differences, dtype=float)


def _backwards(caption: Caption) -> Caption:
    return sorted(caption, key=lambda mention: -mention.sentence)


def _when_thinned(fewer: Sequence[Caption], more: Sequence[Caption]) -> Floats:
    """For each image, how many more the second invents, on average, if each of its mentions is
    dropped by chance, at the rate that leaves it as many real objects as the first has in all."""
    real, invented = _counts(fewer)
    objects = [
        (row, is_invented, times)
        for row, caption in enumerate(more)
        for (_, is_invented), times in Counter(mention[:2] for mention in caption).items()
    ]
    row, is_invented, times = np.array(objects).T

    def left(rate: float) -> tuple[Floats, Floats]:
        stays = 1 - rate**times
        table = np.zeros((2, len(more)))
        np.add.at(table, (is_invented, row), stays)
        return table[0], table[1]

    low, high = 0.0, 1.0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if left(middle)[0].sum() > real.sum() else (low, middle)
    real_left, invented_left = left(low)
    if not low:
        return invented_left - invented
    # The rate was itself fitted to these images. This term sums to zero, and adds that doubt.
    slopes = times * low ** (times - 1)
    trade = (slopes * is_invented).sum() / max((slopes * (1 - is_invented)).sum(), 1e-12)
    differences: Floats = invented_left - invented - trade * (real_left - real)
    return differences


def _stand_ins(
    own: Caption, words: Sequence[str], other: Caption, others: Sequence[str]
) -> dict[str, str]:
    """The invented objects of one caption in whose place the other has a word that CHAIR does not
    know, each with that word."""
    lacking = [m for m in own if m.is_invented and all(m.object != o.object for o in other)]
    if not lacking:
        return {}
    found: dict[str, str] = {}
    same = SequenceMatcher(None, words, others, autojunk=False).get_matching_blocks()
    for before, after in pairwise([Match(0, 0, 0), *same]):
        replaced = range(before.a + before.size, after.a)
        replacing = range(before.b + before.size, after.b)
        is_in_place = before.size + after.size >= _FEWEST_AROUND
        is_phrase = len(replaced) <= _MOST_REPLACED and 0 < len(replacing) <= _MOST_REPLACED
        if is_in_place and is_phrase and not any(m.start in replacing for m in other):
            found |= {m.object: others[replacing[-1]] for m in lacking if m.start in replaced}
    return found


def _renamed(stand_ins: Sequence[Mapping[str, str]]) -> list[set[str]]:
    """For each caption, the objects that only got another name. A word such as "thing", or one
    that stands in for many different objects, names none of them."""
    uses = Counter(word for _, word in {both for found in stand_ins for both in found.items()})
    names = {word for word in uses if uses[word] <= _MOST_MEANINGS and not _EMPTY.fullmatch(word)}
    return [{name for name, word in found.items() if word in names} for found in stand_ins]


def _when_each_is_thinned(
    fewer: Sequence[Caption], more: Sequence[Caption], unlisted: Sequence[Collection[str]]
) -> Floats:
    """For each image, how many more the second invents if it drops each object by chance, at the
    rate that leaves it as many real ones of that kind as the first has. Those that the first
    merely gives an `unlisted` name are dropped for certain."""
    objects = sorted({mention.object for caption in (*fewer, *more) for mention in caption})
    column = {name: place for place, name in enumerate(objects)}
    named = np.zeros((2, 2, len(more), len(objects)))
    for side, captions in enumerate((fewer, more)):
        for row, caption in enumerate(captions):
            for mention in (m for m in caption if not (side and m.object in unlisted[row])):
                named[side, int(mention.is_invented), row, column[mention.object]] = 1
    (real, invented), (others_real, others_invented) = named
    totals = np.maximum(others_real.sum(axis=0), 1)
    is_thinned = real.sum(axis=0) < others_real.sum(axis=0)
    stays = np.where(is_thinned, real.sum(axis=0) / totals, 1)
    # As in `_when_thinned`, the last term sums to zero and adds the doubt about the rates.
    trade = is_thinned * others_invented.sum(axis=0) / totals
    differences = stays * others_invented - invented - trade * (stays * others_real - real)
    return np.asarray(differences.sum(axis=1))


def _tested(estimator: Estimator, differences: Floats, sign: int) -> PairedMean:
    differences = sign * differences + 0.0
    return PairedMean(float(differences.mean()), *estimator.mean_difference(differences))


def invented_objects(
    estimator: Estimator,
    first: Sequence[Caption],
    second: Sequence[Caption],
    tokens: tuple[Sequence[str], Sequence[str]] | None = None,
) -> InventedObjects:
    """The two tests, for captions of the same images. Differences are first minus second.

    `tokens` are given where the objects come from a list of words."""
    in_all = _counts(first)[1] - _counts(second)[1]
    sign = 1 if in_all.sum() > 0 else -1
    fewer, more = (second, first) if sign > 0 else (first, second)
    shortened = {"stopping early": _when_stopped(fewer, more)}
    if in_all.sum():
        shortened["reading backwards"] = _when_stopped(fewer, list(map(_backwards, more)))
        shortened["dropping at random"] = _when_thinned(fewer, more)
    if in_all.sum() and tokens:
        of_more, of_fewer = (map(str.split, side) for side in tokens[::sign])
        unlisted = _renamed(list(map(_stand_ins, more, of_more, fewer, of_fewer)))
        shortened["dropping each object"] = _when_each_is_thinned(fewer, more, unlisted)
    tests = {way: _tested(estimator, gaps, sign) for way, gaps in shortened.items()}

    def doubt(way: str) -> tuple[bool, float]:
        """A test that points the other way speaks most against a verdict, and then a high p."""
        advantage = sign * tests[way].difference
        return advantage <= 0, tests[way].p_value if advantage > 0 else -advantage

    way = max(tests, key=doubt)
    return InventedObjects(_tested(estimator, in_all, 1), tests[way], way)
