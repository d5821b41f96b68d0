"""The control for length: for each image, cut both captions to the shorter one's words."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from blindcap.scoring.contract import Metric
from blindcap.scoring.corpus import Ints
from blindcap.scoring.inputs import Texts
from blindcap.scoring.statistics import Statistics, on_common_answers
from blindcap.studies.core.audit import Audit, Scored

_CLEARLY_LONGER = 1.1
_WORD = re.compile(r"\S+\s*")


def differ_in_length(*systems: Scored) -> bool:
    lengths = [np.mean([run.texts.words.lengths.mean() for run in s.runs]) for s in systems]
    return bool(max(lengths) > _CLEARLY_LONGER * min(lengths))


def _cut(
    audit: Audit, system: Scored, words: list[list[str]], lengths: Ints, metrics: Sequence[Metric]
) -> Statistics:
    """Only the captions that lose words are scored again, unless a score is no sum over images."""
    texts = ["".join(caption[:size]).strip() for caption, size in zip(words, lengths, strict=True)]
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
    cut = [
        _cut(audit, *system, lengths, metrics or audit.metrics)
        for system in zip(systems, words, strict=True)
    ]
    return list(on_common_answers(cut))


def runs_at_shortest_length(
    audit: Audit, systems: Sequence[Scored], counts_empty: bool = True
) -> list[list[Statistics]]:
    """The same for all runs of the systems: for each system, its runs."""
    cut = iter(at_shortest_length(audit, [r for s in systems for r in s.runs], counts_empty))
    return [[next(cut) for _ in system.runs] for system in systems]


def _words(texts: Texts) -> list[list[str]]:
    """Each word with the space or line break after it, so that paragraphs and lists stay as they
    are. Punctuation that stands alone, as in "a dog .", is no word."""
    if texts.language.segmenter == "none":
        return [_WORD.findall(text) for text in texts.tokens]
    captions = texts.text if texts.language.segmenter == "spaces" else texts.tokens
    return [[w for w in _WORD.findall(text) if any(map(str.isalnum, w))] for text in captions]
