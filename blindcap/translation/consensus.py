"""Choosing, among the captions from several noun orders, the one that the others agree with."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence


def _ngrams(caption: str) -> set[tuple[tuple[str, ...], int]]:
    """Each n-gram with the number of its occurrence, so that set overlap is clipped overlap."""
    words = caption.split()
    counts = Counter(
        tuple(words[i : i + n]) for n in range(1, 5) for i in range(len(words) - n + 1)
    )
    return {(ngram, copy) for ngram, count in counts.items() for copy in range(count)}


def consensus(candidates: Sequence[str]) -> str:
    """The candidate with the highest mean n-gram F1 against all, itself and repeats included."""
    votes = Counter(candidates)
    ngrams = {caption: _ngrams(caption) for caption in votes}

    def agreement(caption: str) -> float:
        own = ngrams[caption]
        return sum(
            count * len(own & ngrams[other]) / max(len(own) + len(ngrams[other]), 1)
            for other, count in votes.items()
        )

    return max(votes, key=agreement)
