"""What the `evaluate` modules under analysis/ share, and loading them from anywhere."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import datasets
import evaluate

from blindcap import api
from blindcap.scoring.lists import checked_lists
from blindcap.scoring.output import Output
from blindcap.support.bundled import bundled_path
from blindcap.support.errors import BlindcapError

MODULES = ("coco_bleu", "pos_bounds", "cider_d", "rouge_l", "meteor", "accord")


def load_metric(name: str, **kwargs: Any) -> Any:
    """`evaluate.load` of one of the `MODULES`, with or without a clone."""
    if name not in MODULES:
        raise BlindcapError(f"There is no module {name!r}. Choose from {', '.join(MODULES)}.")
    return evaluate.load(str(bundled_path(f"analysis/{name}")), **kwargs)


class CaptionMetric(evaluate.Metric):
    """Takes one predicted string and any number of reference strings for each image."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # On disk, unrelated jobs would fight over the same cache files.
        if kwargs.get("num_process", 1) == 1:
            kwargs["keep_in_memory"] = True
        super().__init__(*args, **kwargs)

    def _info(self) -> evaluate.MetricInfo:
        text = datasets.Value("string")
        description, _, inputs = (self.__doc__ or "").partition("\n\n")
        return evaluate.MetricInfo(
            description=description,
            inputs_description=inputs,
            citation="Heuer et al. 2016, arXiv:1610.03708; Chen et al. 2015 (coco-caption).",
            features=datasets.Features(
                {"predictions": text, "references": datasets.Sequence(text)}
            ),
        )

    def add_batch(self, *, predictions: Any = None, references: Any = None, **kwargs: Any) -> None:
        """Add the predictions and references of several images."""
        # `evaluate` checks only the first row, and turns the rest into strings.
        predictions, references = checked_lists(predictions, references)
        super().add_batch(predictions=predictions, references=references, **kwargs)

    def add(self, *, prediction: Any = None, reference: Any = None, **kwargs: Any) -> None:
        """Add one image's prediction and its list of references."""
        prediction = kwargs.pop("predictions", prediction)
        reference = kwargs.pop("references", reference)
        self.add_batch(predictions=[prediction], references=[reference], **kwargs)


def pick(
    keys: Sequence[str],
    metric: str,
    predictions: Sequence[str],
    references: Sequence[Sequence[str]],
    **options: Any,
) -> dict[str, Any]:
    """Score one system, and keep the named results. A list's entries also get flat keys, such as
    `bleu_4`, since a Trainer's `metric_for_best_model` must name a number."""
    run = api.bounds if "bounds" in keys else api.score
    options = {"metrics": metric, "resamples": 0, **options}
    results = run(list(references), list(predictions), **options)
    (system,) = results["systems"].values()
    picked = {key: system[key] for key in [*keys, "images", "empty_predictions"]}
    outputs = (Output(**fields) for fields in results["outputs"])
    picked |= {output.name: output.pick(system) for output in outputs if output.key in keys}
    if "intervals" in system:
        picked["intervals"] = {k: v for k, v in system["intervals"].items() if k in keys}
    if "per_image" in system:
        rows, wanted = system["per_image"].values(), {*keys, "unsupported", "missed"}
        picked["per_image"] = [{k: v for k, v in row.items() if k in wanted} for row in rows]
    return picked | {"signature": results["signature"]}
