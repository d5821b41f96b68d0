"""A metric that does not apply to the captions. Its scores keep their keys, and have no value."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from blindcap.scoring.contract import DirectMetric, Metric
from blindcap.scoring.corpus import Floats
from blindcap.scoring.inputs import Predictions
from blindcap.support.errors import BlindcapError, listed
from blindcap.support.notices import GRAVE, warn


class Withheld(DirectMetric):
    needs_references = False

    def __init__(self, metric: Metric) -> None:
        self.outputs = metric.outputs

    def statistics(self, predictions: Predictions) -> Floats:
        return np.zeros((len(predictions.image_ids), 1))

    def scores(self, sums: Floats) -> Mapping[str, Floats]:
        return {output.name: np.full(sums.shape[:-1], np.nan) for output in self.outputs}


def only_for_any_language(metrics: Sequence[Metric], source: str) -> list[Metric]:
    """For a `source` that is visibly not English: the metrics for English alone are withheld."""
    unfit = [metric for metric in metrics if metric.is_english_only]
    labels = listed([metric.label for metric in unfit])
    if unfit and len(unfit) == len(metrics):
        raise BlindcapError(
            f"{source} does not look like English, and {labels} can score nothing else. Name its "
            "language with --language, and choose other --metrics."
        )
    if unfit:
        warn(
            "it does not look like English, so there is no score under {metrics}. Name its "
            "language with --language.",
            GRAVE,
            about=source,
            metrics=labels,
        )
    return [Withheld(metric) if metric in unfit else metric for metric in metrics]
