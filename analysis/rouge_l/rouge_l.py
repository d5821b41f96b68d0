"""coco-caption's ROUGE-L as an `evaluate` module. `evaluate` wants one import a line."""

from typing import Any

from blindcap import evaluate_modules


class RougeL(evaluate_modules.CaptionMetric):
    """ROUGE-L of captions, as coco-caption computes it.

    Args: predictions (strings), references (a list of strings each), per_image=False,
    resamples=0 (for a 95% interval), seed=0,
    language="en", segmenter=None.
    Returns: rouge_l, images, empty_predictions, signature.
    """

    def _compute(self, predictions: Any, references: Any, **options: Any) -> dict[str, Any]:
        return evaluate_modules.pick(["rouge_l"], "rouge_l", predictions, references, **options)
