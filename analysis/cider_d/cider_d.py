"""coco-caption's CIDEr-D as an `evaluate` module. `evaluate` wants one import a line."""

from typing import Any

import blindcap
from blindcap import evaluate_modules


class CiderD(evaluate_modules.CaptionMetric):
    """CIDEr-D of captions, with document frequencies from the images scored.

    Args: predictions (strings), references (a list of strings each), per_image=False,
    resamples=0 (for a 95% interval), seed=0,
    language="en", segmenter=None.
    Returns: cider_d, images, empty_predictions, signature.
    """

    def _compute(self, predictions: Any, references: Any, **options: Any) -> dict[str, Any]:
        result = evaluate_modules.pick(["cider_d"], "cider_d", predictions, references, **options)
        if result["cider_d"] is None:
            raise blindcap.BlindcapError(
                "Too few images for CIDEr-D: its document frequencies need at least two with "
                "different references. Score the whole test set in one call."
            )
        return result
