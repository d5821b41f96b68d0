"""A stand-in for pycocoevalcap's `COCOEvalCap`, which needs no Java. Change only the import."""

from __future__ import annotations

from functools import cache
from typing import Any

from blindcap.api import score
from blindcap.reading.ids import image_id
from blindcap.results import Output
from blindcap.scoring.meteor.language import find_data
from blindcap.support.errors import BlindcapError
from blindcap.support.notices import warn

_OUTPUTS = (
    *(Output("bleu", f"Bleu_{order + 1}", position=order) for order in range(4)),
    Output("meteor", "METEOR"),
    Output("rouge_l", "ROUGE_L"),
    Output("cider_d", "CIDEr"),
)


@cache
def _warn_once(message: str) -> None:
    warn(message)


def _metrics() -> list[str]:
    try:
        find_data(None)
    except BlindcapError as error:
        _warn_once(f"COCOEvalCap leaves out SPICE, which needs Java, and METEOR. {error}")
        return ["bleu", "rouge_l", "cider_d"]
    _warn_once("COCOEvalCap leaves out SPICE, which needs Java.")
    return ["coco"]


def _named_as_in_coco(scores: dict[str, Any]) -> dict[str, float]:
    """A CIDEr without document frequencies, of which blindcap warns, is 0 in pycocoevalcap."""
    return {o.label: o.pick(scores) or 0.0 for o in _OUTPUTS if o.key in scores}


class COCOEvalCap:
    def __init__(self, coco: Any, cocoRes: Any) -> None:
        self.coco, self.cocoRes = coco, cocoRes
        self.params: dict[str, Any] = {"image_id": coco.getImgIds()}
        self.eval: dict[str, float] = {}
        self.imgToEval: dict[Any, dict[str, Any]] = {}
        self.evalImgs: list[dict[str, Any]] = []

    def evaluate(self) -> None:
        """Score the images in `params["image_id"]`, and print the scores as pycocoevalcap does."""
        images = list(dict.fromkeys(self.params["image_id"]))
        references = _captions(self.coco, images, "reference")
        predictions = _captions(self.cocoRes, images, "result")
        results = score(references, predictions, metrics=_metrics(), resamples=0, per_image=True)
        (system,) = results["systems"].values()
        rows = {image_id(image): row for image, row in system["per_image"].items()}
        self.eval = _named_as_in_coco(system)
        self.imgToEval = {
            image: {"image_id": image, **_named_as_in_coco(rows[image_id(image)])}
            for image in images
        }
        self.evalImgs = list(self.imgToEval.values())
        for name, value in self.eval.items():
            print(f"{name}: {value:.3f}")


def _captions(coco: Any, images: list[Any], kind: str) -> dict[Any, list[str]]:
    if missing := [image for image in images if not coco.imgToAnns.get(image)]:
        raise BlindcapError(
            f"{len(missing):,} of the {len(images):,} images to score have no {kind}, such as "
            f"{missing[0]}. To score those with results, set params['image_id'] = "
            "cocoRes.getImgIds()."
        )
    return {image: [entry["caption"] for entry in coco.imgToAnns[image]] for image in images}
