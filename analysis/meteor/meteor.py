"""coco-caption's METEOR as an `evaluate` module. `evaluate` wants one import a line."""

from typing import Any

from blindcap import evaluate_modules


class Meteor(evaluate_modules.CaptionMetric):
    """METEOR 1.5 of captions, as coco-caption computes it, without Java.

    Args: predictions (strings), references (a list of strings each), meteor_data=None,
    per_image=False, resamples=0 (for a 95% interval), seed=0.
    Returns: meteor, images, empty_predictions, signature.
    """

    def _compute(self, predictions: Any, references: Any, **options: Any) -> dict[str, Any]:
        return evaluate_modules.pick(["meteor"], "meteor", predictions, references, **options)
