"""coco-caption's BLEU as an `evaluate` module. `evaluate` wants one import a line."""

from typing import Any

from blindcap import evaluate_modules


class CocoBleu(evaluate_modules.CaptionMetric):
    """BLEU-1..4 and the precisions P-1..4 of captions, as coco-caption computes them.

    Args: predictions (strings), references (a list of strings each), brevity_penalty=True,
    resamples=0 (for 95% intervals), seed=0,
    language="en", segmenter=None.
    Returns: bleu, bleu_1..4, precisions, precisions_1..4, brevity_penalty, images,
    empty_predictions, signature.
    """

    def _compute(self, predictions: Any, references: Any, **options: Any) -> dict[str, Any]:
        keys = ["bleu", "precisions", "brevity_penalty"]
        return evaluate_modules.pick(keys, "bleu", predictions, references, **options)
