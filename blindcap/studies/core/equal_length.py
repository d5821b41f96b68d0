"""The control for length: for each image, cut both captions to the shorter one's words."""

from __future__ import annotations

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from blindcap.scoring.contract import Metric
from blindcap.scoring.corpus import Floats, Ints
from blindcap.scoring.inputs import Texts
from blindcap.scoring.ngrams import search
from blindcap.scoring.statistics import Prepared, Statistics, on_common_answers
from blindcap.studies.core.audit import Audit, Scored
from blindcap.text.typed_words import typed_words

_CLEARLY_LONGER = 1.1


def differ_in_length(*systems: Scored) -> bool:
    lengths = [np.mean([run.texts.words.lengths.mean() for run in s.runs]) for s in systems]
    return bool(max(lengths) > _CLEARLY_LONGER * min(lengths))


class _Cuts:
    """One system's captions, shortened. Its pairs often need the same caption at the same length,
    so each such cut is scored once."""

    def __init__(self, texts: Texts) -> None:
        self._captions = texts.text if texts.language.segmenter == "spaces" else texts.tokens
        self._language = texts.language
        self.sizes = np.array([len(self._words(caption)) for caption in self._captions])
        # For each metric, the sorted numbers of the cuts that it has scored, and their rows.
        self._known: dict[Metric, tuple[Ints, Floats]] = {}

    def _words(self, caption: str) -> list[str]:
        return typed_words(caption, self._language)

    def _shortened(self, rows: Ints, lengths: Ints) -> list[str]:
        return ["".join(self._words(self._captions[row])[: lengths[row]]).strip() for row in rows]

    def measure(
        self, prepared: Prepared, uncut: Statistics, lengths: Ints, metrics: Sequence[Metric]
    ) -> Statistics:
        images = len(lengths)
        if uncut.corpus_scores:  # Such a score is no sum over images.
            texts = self._shortened(np.arange(images), lengths)
            return prepared.measure(prepared.references.predicted(texts), metrics)
        changed = np.flatnonzero(lengths < self.sizes)
        cuts = lengths[changed] * images + changed
        for metric in metrics:
            self._known.setdefault(metric, (cuts[:0], uncut.rows[metric][:0]))
        is_known = np.all([search(self._known[metric][0], cuts)[1] for metric in metrics], axis=0)
        if len(rows := changed[~is_known]):
            shortened = prepared.references.take(rows).predicted(self._shortened(rows, lengths))
            for metric, table in prepared.measure(shortened, metrics).rows.items():
                self._remember(metric, cuts[~is_known], table)
        tables = {metric: uncut.rows[metric].copy() for metric in metrics}
        for metric, table in tables.items():
            known_cuts, known_rows = self._known[metric]
            table[changed] = known_rows[np.searchsorted(known_cuts, cuts)]
        return Statistics(tables)

    def _remember(self, metric: Metric, cuts: Ints, table: Floats) -> None:
        known_cuts, known_rows = self._known[metric]
        all_cuts, first = np.unique(np.concatenate([known_cuts, cuts]), return_index=True)
        self._known[metric] = all_cuts, np.concatenate([known_rows, table])[first]


_cuts: WeakKeyDictionary[Texts, _Cuts] = WeakKeyDictionary()


def _cuts_of(texts: Texts) -> _Cuts:
    if texts not in _cuts:
        _cuts[texts] = _Cuts(texts)
    return _cuts[texts]


def at_shortest_length(
    audit: Audit,
    systems: Sequence[Scored],
    counts_empty: bool = True,
    metrics: Sequence[Metric] = (),
) -> list[Statistics]:
    """The systems have the same images. For each, all captions are cut to the shortest one's
    words, as they were typed. Unless it `counts_empty`, an empty caption shortens no other."""
    sizes = np.array([_cuts_of(system.texts).sizes for system in systems])
    lengths = (sizes if counts_empty else np.where(sizes, sizes, sizes.max())).min(axis=0)
    prepared = audit.on(systems[0].rows)
    cut = [
        _cuts_of(system.texts).measure(
            prepared, system.statistics, lengths, metrics or audit.metrics
        )
        for system in systems
    ]
    return list(on_common_answers(cut))


def runs_at_shortest_length(
    audit: Audit, systems: Sequence[Scored], counts_empty: bool = True
) -> list[list[Statistics]]:
    """The same for all runs of the systems: for each system, its runs."""
    cut = iter(at_shortest_length(audit, [r for s in systems for r in s.runs], counts_empty))
    return [[next(cut) for _ in system.runs] for system in systems]
