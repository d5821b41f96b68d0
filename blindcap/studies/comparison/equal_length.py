"""The control for length: for each image, cut both captions to the shorter one's words."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from blindcap.scoring.corpus import Ints
from blindcap.scoring.inputs import Texts
from blindcap.scoring.output import Scores
from blindcap.scoring.statistics import Statistics
from blindcap.studies.comparison.result import (
    EqualLength,
)
from blindcap.studies.core.audit import Audit, Scored

_CLEARLY_LONGER = 1.1


def differ_in_length(first: Scored, second: Scored) -> bool:
    shorter, longer = sorted(len(system.texts.words.words) for system in (first, second))
    return longer > _CLEARLY_LONGER * shorter


def _cut(audit: Audit, system: Scored, words: list[list[str]], lengths: Ints) -> Statistics:
    """Only the captions that lose words are scored again, unless a score is no sum over images."""
    texts = [" ".join(caption[:size]) for caption, size in zip(words, lengths, strict=True)]
    if system.statistics.corpus_scores:
        return audit.measure(system.rows, texts).statistics
    prepared = audit.on(system.rows)
    changed = np.flatnonzero(lengths < list(map(len, words)))
    if not len(changed):
        return system.statistics
    anew = prepared.measure(
        prepared.references.take(changed).predicted([texts[i] for i in changed])
    )
    tables = {metric: rows.copy() for metric, rows in system.statistics.rows.items()}
    for metric, rows in tables.items():
        rows[changed] = anew.rows[metric]
    return Statistics(tables)


def at_shortest_length(audit: Audit, systems: Sequence[Scored]) -> list[Statistics]:
    """The systems have the same images. The captions are cut as they were typed."""
    words = [_words(system.texts) for system in systems]
    lengths = np.array([list(map(len, captions)) for captions in words]).min(axis=0)
    return [_cut(audit, *side, lengths) for side in zip(systems, words, strict=True)]


def at_equal_length(audit: Audit, first: Scored, second: Scored) -> EqualLength:
    one, other = at_shortest_length(audit, [first, second])
    estimates = audit.estimator.estimates([one, other])
    return EqualLength(
        (estimates[0] - estimates[1]).scores, Scores(audit.estimator.p_values(one, other))
    )


def _words(texts: Texts) -> list[list[str]]:
    """Punctuation that stands alone, as in "a dog .", is no word."""
    captions = texts.text if texts.language.segmenter == "spaces" else texts.tokens
    return [[w for w in text.split() if any(map(str.isalnum, w))] for text in captions]
