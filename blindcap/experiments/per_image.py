"""Each image's scores, and the words that explain them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from blindcap.experiments.audit import Audit, Scored
from blindcap.results import Scores
from blindcap.scoring.statistics import nested


def explaining_words(audit: Audit, scored: Scored) -> Mapping[str, Sequence[list[str] | None]]:
    prepared, predictions = audit.on(scored.rows), audit.predictions(scored)
    lists = (prepared.counter(metric).words(predictions) for metric in audit.metrics)
    return {key: words for of_metric in lists for key, words in of_metric.items()}


def per_image_scores(audit: Audit, scored: Scored, spellings: Sequence[str]) -> dict[str, Scores]:
    columns = {name: values.tolist() for name, values in scored.statistics.per_image().items()}
    words, outputs = explaining_words(audit, scored), audit.outputs
    return {
        image: nested(outputs, {name: column[row] for name, column in columns.items()})
        | {key: column[row] for key, column in words.items()}
        for row, image in enumerate(spellings)
    }
