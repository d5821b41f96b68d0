"""The mean number of words, which stands beside every other score."""

from __future__ import annotations

import numpy as np

from blindcap.scoring.contract import DirectMetric, mean_rows
from blindcap.scoring.corpus import Floats
from blindcap.scoring.inputs import Predictions
from blindcap.scoring.output import Output


class Length(DirectMetric):
    needs_references = False
    outputs = (
        Output("length", "Length", role="fact", scale=1),
        Output("reference_length", "References' length", role="fact", scale=1),
    )

    def statistics(self, predictions: Predictions) -> Floats:
        references = predictions.references
        reference_words = np.bincount(references.image, references.texts.words.lengths)
        return mean_rows(
            predictions.words.lengths.astype(float), reference_words / references.counts
        )
