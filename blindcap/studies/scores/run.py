"""Each image's scores, and the words that explain them. The audit itself has the systems'."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from blindcap.scoring.output import Scores
from blindcap.studies.core.audit import Audit, Scored
from blindcap.studies.core.results import (
    SystemResult,
)
from blindcap.studies.core.study import Study
from blindcap.studies.scores.result import PER_IMAGE, ImageResult
from blindcap.studies.scores.show import ScoresView


def _explaining_words(audit: Audit, scored: Scored) -> dict[str, Sequence[list[str] | None]]:
    """A key that a score has, or that two metrics give, gets its metric's name before it."""
    prepared = audit.on(scored.rows)
    predictions = audit.predictions(scored)
    given = {metric: prepared.counter(metric).words(predictions) for metric in audit.metrics}
    claims = Counter(key for lists in given.values() for key in lists)
    claims.update({output.key for output in audit.outputs})
    return {
        key if claims[key] == 1 else f"{metric.key}_{key}": words
        for metric, lists in given.items()
        for key, words in lists.items()
    }


def per_image_scores(
    audit: Audit, scored: Scored, spellings: Sequence[str]
) -> dict[str, ImageResult]:
    """Of several runs, the mean score. Words would be one run's, and are left out."""
    runs = [statistics.per_image() for statistics in scored.of_runs]
    columns = {name: np.mean([run[name] for run in runs], axis=0).tolist() for name in runs[0]}
    words = {} if scored.more_runs else _explaining_words(audit, scored)
    return {
        image: ImageResult(
            Scores({name: column[row] for name, column in columns.items()}),
            {key: column[row] for key, column in words.items()},
        )
        for row, image in enumerate(spellings)
    }


class ScoresStudy(Study):
    view = ScoresView
    reserved_keys = ("per_image",)

    def add_to_systems(self, entries: Mapping[str, SystemResult]) -> None:
        if not self.audit.options.per_image:
            return
        for system in self.audit.systems:
            spellings = [str(system.file.spelling(image)) for image in system.images]
            scored = self.audit.scored[system.name]
            PER_IMAGE.add(entries[system.name], per_image_scores(self.audit, scored, spellings))
