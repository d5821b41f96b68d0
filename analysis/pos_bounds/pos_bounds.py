"""The paper's category bounds as an `evaluate` module. `evaluate` wants one import a line."""

from typing import Any

from blindcap import evaluate_modules


class PosBounds(evaluate_modules.CaptionMetric):
    """BLEU with each word category masked: never matching (lower) or always matching (upper).

    Args: predictions (strings), references (a list of strings each), categories=None (the paper's
    nine), tagger=None, brevity_penalty=True, resamples=0 (for 95% intervals), seed=0,
    language="en", segmenter=None.
    Returns: bounds, bleu, bleu_1..4, precisions, images, empty_predictions, signature.
    """

    def _compute(self, predictions: Any, references: Any, **options: Any) -> dict[str, Any]:
        keys = ["bounds", "bleu", "precisions"]
        return evaluate_modules.pick(keys, "bleu", predictions, references, **options)
