"""The control for length: for each image, cut both captions to the shorter one's words."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from blindcap.scoring.contract import Metric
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


def _cut(
    audit: Audit, system: Scored, words: list[list[str]], lengths: Ints, metrics: Sequence[Metric]
) -> Statistics:
    """Only the captions that lose words are scored again, unless a score is no sum over images."""
    texts = [" ".join(caption[:size]) for caption, size in zip(words, lengths, strict=True)]
    prepared = audit.on(system.rows)
    if system.statistics.corpus_scores:
        return prepared.measure(prepared.references.predicted(texts), metrics)
    tables = {metric: system.statistics.rows[metric].copy() for metric in metrics}
    changed = np.flatnonzero(lengths < list(map(len, words)))
    if len(changed):
        shortened = prepared.references.take(changed).predicted([texts[row] for row in changed])
        for metric, rows in prepared.measure(shortened, metrics).rows.items():
            tables[metric][changed] = rows
    return Statistics(tables)


def at_shortest_length(
    audit: Audit,
    systems: Sequence[Scored],
    counts_empty: bool = True,
    metrics: Sequence[Metric] = (),
) -> list[Statistics]:
    """The systems have the same images. For each, all captions are cut to the shortest one's
    words, as they were typed. Unless it `counts_empty`, an empty caption shortens no other."""
    words = [_words(system.texts) for system in systems]
    sizes = np.array([list(map(len, captions)) for captions in words])
    lengths = (sizes if counts_empty else np.where(sizes, sizes, sizes.max())).min(axis=0)
    return [
        _cut(audit, *system, lengths, metrics or audit.metrics)
        for system in zip(systems, words, strict=True)
    ]


def at_equal_length(audit: Audit, first: Scored, second: Scored) -> EqualLength:
    both = at_shortest_length(audit, [first, second])
    of_first, of_second = audit.estimator.estimates(both)
    return EqualLength((of_first - of_second).scores, Scores(audit.tester.p_values(*both)))


def _words(texts: Texts) -> list[list[str]]:
    """Punctuation that stands alone, as in "a dog .", is no word."""
    captions = texts.text if texts.language.segmenter == "spaces" else texts.tokens
    return [[w for w in text.split() if any(map(str.isalnum, w))] for text in captions]
