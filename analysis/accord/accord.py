"""accord as an `evaluate` module. `evaluate` wants one import a line."""

from typing import Any

from blindcap import evaluate_modules


class Accord(evaluate_modules.CaptionMetric):
    """A learned caption metric from text alone, between 0 and 1, with its precision and recall.

    Args: predictions (strings), references (a list of strings each), accord_weights=None,
    per_image=False, resamples=0 (for 95% intervals), seed=0.
    Returns: accord, accord_precision, accord_recall, images, empty_predictions, signature.
    """

    def _compute(self, predictions: Any, references: Any, **options: Any) -> dict[str, Any]:
        keys = ["accord", "accord_precision", "accord_recall"]
        return evaluate_modules.pick(keys, "accord", predictions, references, **options)
