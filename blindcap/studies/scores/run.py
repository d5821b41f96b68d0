"""Each image's scores, and the words that explain them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from blindcap.studies.core.audit import Audit, Scored
from blindcap.studies.core.results import ImageResult, Scores


def _explaining_words(audit: Audit, scored: Scored) -> dict[str, Sequence[list[str] | None]]:
    """A key that a score has, or that two metrics give, gets its metric's name before it."""
    prepared, predictions = audit.on(scored.rows), audit.predictions(scored)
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
    columns = {name: values.tolist() for name, values in scored.statistics.per_image().items()}
    words = _explaining_words(audit, scored)
    return {
        image: ImageResult(
            Scores({name: column[row] for name, column in columns.items()}),
            {key: column[row] for key, column in words.items()},
        )
        for row, image in enumerate(spellings)
    }
