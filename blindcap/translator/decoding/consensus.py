"""Minimum Bayes risk: of several candidate captions, the one that the others support best."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable

_ORDERS = 4
# Without these, one order with no match would rule out a short caption.
_ADDED_MATCHES, _ADDED_TOTAL = 0.1, 0.5

Ngram = tuple[tuple[str, ...], int]


def _ngrams(caption: str) -> list[Ngram]:
    """Each n-gram with the number of its occurrence, so that overlap is clipped overlap."""
    words = caption.split()
    spans = ((i, i + n) for n in range(1, _ORDERS + 1) for i in range(len(words) - n + 1))
    counts = Counter(tuple(words[start:end]) for start, end in spans)
    return [(ngram, copy) for ngram, count in counts.items() for copy in range(count)]


def consensus(candidates: Iterable[tuple[str, float]]) -> str:
    """From captions with log probabilities, the one with the best BLEU against their mixture."""
    candidates = list(candidates)
    top = max(log_probability for _, log_probability in candidates)
    weights: dict[str, float] = defaultdict(float)
    for caption, log_probability in candidates:
        weights[caption] += math.exp(log_probability - top)
    total = sum(weights.values())
    ngrams = {caption: _ngrams(caption) for caption in weights}
    expected: dict[Ngram, float] = defaultdict(float)
    for caption, weight in weights.items():
        for ngram in ngrams[caption]:
            expected[ngram] += weight / total
    expected_length = sum(len(c.split()) * weight for c, weight in weights.items()) / total

    def log_bleu(caption: str) -> float:
        matches, length = [_ADDED_MATCHES] * _ORDERS, max(len(caption.split()), 1)
        for ngram in ngrams[caption]:
            matches[len(ngram[0]) - 1] += expected[ngram]
        logs = (math.log(m / (max(length - n, 0) + _ADDED_TOTAL)) for n, m in enumerate(matches))
        return sum(logs) / _ORDERS + min(0.0, 1 - expected_length / length)

    return max(weights, key=log_bleu)
