"""The control for length: for each image, cut all captions to the shortest one's words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np

from blindcap.scoring.contract import Metric
from blindcap.scoring.corpus import Ints
from blindcap.scoring.inputs import Texts
from blindcap.scoring.meter import Meter, Scored
from blindcap.scoring.paired import Runs
from blindcap.scoring.seen import Seen
from blindcap.scoring.statistics import Statistics, on_common_answers
from blindcap.text.typed_words import typed_words

_CLEARLY_LONGER = 1.1


def differ_in_length(lengths: Sequence[float]) -> bool:
    return max(lengths) > _CLEARLY_LONGER * min(lengths)


class _Cuts:
    """One system's captions, shortened. Its pairs often need the same caption at the same length,
    so each such cut is scored once."""

    def __init__(self, texts: Texts) -> None:
        self._captions = texts.text if texts.language.segmenter == "spaces" else texts.tokens
        self._language = texts.language
        self.sizes = np.array([len(typed_words(text, texts.language)) for text in self._captions])
        self.seen = Seen()

    def shortened(self, places: Ints, lengths: Ints) -> list[str]:
        return [
            "".join(typed_words(self._captions[place], self._language)[: lengths[place]]).strip()
            for place in places
        ]


class Cutter:
    """It remembers what it has cut, so one should serve all pairs of some systems."""

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._cuts: dict[Texts, _Cuts] = {}

    def _cut(self, system: Scored, lengths: Ints, metrics: Sequence[Metric]) -> Statistics:
        cuts, prepared = self._cuts[system.texts], self._meter.on(system.rows)

        def measure(places: Ints) -> Statistics:
            shortened = cuts.shortened(places, lengths)
            return prepared.measure(prepared.references.take(places).predicted(shortened), metrics)

        if not all(metric.scores_any_part for metric in metrics):
            return measure(np.arange(len(lengths)))
        tables = {metric: system.statistics.rows[metric].copy() for metric in metrics}
        if len(changed := np.flatnonzero(lengths < cuts.sizes)):
            keys = lengths[changed] * len(lengths) + changed
            for metric, rows in cuts.seen.rows(
                metrics, keys, lambda i: measure(changed[i])
            ).items():
                tables[metric][changed] = rows
        return Statistics(tables)

    def at_shortest(
        self, systems: Sequence[Scored], counts_empty: bool = True, metrics: Sequence[Metric] = ()
    ) -> Sequence[Statistics]:
        """The systems have the same images. Words are counted as they were typed. Unless it
        `counts_empty`, an empty caption shortens no other."""
        for system in (system for system in systems if system.texts not in self._cuts):
            self._cuts[system.texts] = _Cuts(system.texts)
        sizes = np.array([self._cuts[system.texts].sizes for system in systems])
        lengths = (sizes if counts_empty else np.where(sizes, sizes, sizes.max())).min(axis=0)
        metrics = metrics or self._meter.metrics
        return on_common_answers([self._cut(system, lengths, metrics) for system in systems])

    def runs_at_shortest(
        self, systems: Mapping[str, Scored], counts_empty: bool = True
    ) -> dict[str, Runs]:
        """The same for all runs of the systems."""
        runs = [run for system in systems.values() for run in system.runs]
        cut = iter(self.at_shortest(runs, counts_empty))
        return {name: list(islice(cut, len(system.runs))) for name, system in systems.items()}
