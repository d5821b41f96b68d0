"""The rows of captions that were scored before, so that none is scored twice."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from blindcap.scoring.contract import Metric
from blindcap.scoring.corpus import Floats, Ints
from blindcap.scoring.ngrams import search
from blindcap.scoring.statistics import Statistics


class Seen:
    """For one set of references. A key is a number that stands for one caption of one image."""

    def __init__(self) -> None:
        self._known: dict[Metric, tuple[Ints, Floats]] = {}  # Sorted keys, and their rows.

    def add(self, metric: Metric, keys: Ints, rows: Floats) -> None:
        known_keys, known_rows = self._known.get(metric, (keys[:0], rows[:0]))
        all_keys, first = np.unique(np.concatenate([known_keys, keys]), return_index=True)
        self._known[metric] = all_keys, np.concatenate([known_rows, rows])[first]

    def rows(
        self, metrics: Sequence[Metric], keys: Ints, measure: Callable[[Ints], Statistics]
    ) -> dict[Metric, Floats]:
        """`measure` is asked for the places of those keys that are new."""
        is_new = np.zeros(len(keys), dtype=bool)
        for metric in metrics:
            is_new |= ~search(self._known[metric][0], keys)[1] if metric in self._known else True
        if is_new.any():
            for metric, rows in measure(np.flatnonzero(is_new)).rows.items():
                self.add(metric, keys[is_new], rows)
        known = {metric: self._known[metric] for metric in metrics}
        return {m: rows[np.searchsorted(every, keys)] for m, (every, rows) in known.items()}
