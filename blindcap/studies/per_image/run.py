"""Each image's scores, and the words that explain them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from blindcap.reading.broken import kinds_of
from blindcap.reading.systems import System
from blindcap.scoring.meter import Scored
from blindcap.scoring.output import Scores
from blindcap.studies.core.inputs import Corpus, Rows
from blindcap.studies.core.results import Findings
from blindcap.studies.per_image.result import ImageFindings, ImageResult, PerImage


def _explaining_words(rows: Rows, scored: Scored) -> dict[str, Sequence[list[str] | None]]:
    """A key that a score has, or that two metrics give, gets its metric's name before it."""
    prepared, predictions = rows.meter.on(scored.rows), rows.meter.predictions(scored)
    given = {metric: prepared.counter(metric).words(predictions) for metric in prepared.metrics}
    claims = Counter(key for lists in given.values() for key in lists)
    claims.update({output.key for output in rows.outputs})
    return {
        key if claims[key] == 1 else f"{metric.key}_{key}": words
        for metric, lists in given.items()
        for key, words in lists.items()
    }


def _faults(system: System) -> dict[str, Sequence[Any]]:
    """What a dataset without references can be filtered by."""
    captions, seen = system.captions, Counter(system.captions)
    return {
        "broken": kinds_of(captions, system.file.language, system.file.reached_limit),
        "images_with_this_caption": [seen[caption] for caption in captions],
    }


def _of_system(rows: Rows, system: System, has_references: bool) -> PerImage:
    """Of several runs, the mean score. Words would be one run's, and are left out."""
    scored = rows.systems[system.name]
    runs = [statistics.per_image() for statistics in scored.of_runs]
    columns = {name: np.mean([run[name] for run in runs], axis=0).tolist() for name in runs[0]}
    words = {} if scored.more_runs else _explaining_words(rows, scored)
    if not (has_references or scored.more_runs):
        words |= _faults(system)
    return PerImage(
        {
            str(system.file.spelling(image)): ImageResult(
                Scores({name: column[row] for name, column in columns.items()}),
                {key: column[row] for key, column in words.items()},
            )
            for row, image in enumerate(system.images)
        }
    )


def per_image(corpus: Corpus, rows: Rows) -> ImageFindings:
    return Findings(
        {one.name: _of_system(rows, one, corpus.has_references) for one in corpus.systems}
    )
