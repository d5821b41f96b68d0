"""Stand-ins for pycocoevalcap's classes, which need no Java. Change only the imports."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from blindcap.api import score
from blindcap.reading.ids import image_id
from blindcap.results import Output
from blindcap.scoring.corpus import Floats, Vocabulary
from blindcap.scoring.inputs import Predictions, References, Texts
from blindcap.scoring.lists import checked_lists
from blindcap.scoring.meteor.language import find_data
from blindcap.scoring.registry import load_metrics
from blindcap.scoring.statistics import Prepared
from blindcap.support.errors import BlindcapError, excerpt
from blindcap.support.notices import warn
from blindcap.text.tokenizer import tokenized

# By image id, captions that are tokenized already: any number as references, one as a result.
Tokenized = Mapping[Any, Sequence[str]]

_OUTPUTS = (
    *(Output("bleu", f"Bleu_{order + 1}", position=order) for order in range(4)),
    Output("meteor", "METEOR"),
    Output("rouge_l", "ROUGE_L"),
    Output("cider_d", "CIDEr"),
)
_SPICE_NAMES = {"all": "All", "colour": "Color", "count": "Cardinality"}


@cache
def _warn_once(message: str) -> None:
    warn(message)


class PTBTokenizer:
    def __init__(self, *_: Any, **__: Any) -> None:
        """The arguments of some forks, such as `verbose`, change nothing here."""

    def tokenize(self, captions_for_image: Mapping[Any, Sequence[Any]]) -> dict[Any, list[str]]:
        return {
            image: [tokenized(one if isinstance(one, str) else one["caption"]) for one in entries]
            for image, entries in captions_for_image.items()
        }


def _predictions(gts: Tokenized, res: Tokenized, images: Sequence[Any]) -> Predictions:
    if odd := set(gts) ^ set(res):
        raise BlindcapError(
            f"Image {excerpt(odd.pop())} is in only one of gts and res. Give both the same."
        )
    for image in images:
        if isinstance(res[image], str) or len(res[image]) != 1:
            raise BlindcapError(
                f"res[{image!r}] is {excerpt(res[image])}, but must be a list of one caption."
            )
    texts, groups = checked_lists([res[i][0] for i in images], [gts[i] for i in images])
    tokens = [" ".join(filter(None, text.split(" "))) for group in groups for text in group]
    sizes = np.array(list(map(len, groups)))
    references = References(
        list(map(str, images)), Texts(tokens, Vocabulary(), tokens=tokens), sizes
    )
    return references.predicted(texts, are_tokens=True)


class _Scorer:
    metric: str
    name: str

    def method(self) -> str:
        return self.name

    def _measure(
        self, gts: Tokenized, res: Tokenized
    ) -> tuple[dict[str, float], dict[str, Floats]]:
        predictions = _predictions(gts, res, list(gts))
        statistics = Prepared(load_metrics(self.metric), predictions.references).measure(
            predictions
        )
        return statistics.totals(), statistics.per_image()

    def compute_score(self, gts: Tokenized, res: Tokenized) -> tuple[Any, Any]:
        """The corpus score, and each image's in the order of `gts`.

        A CIDEr without document frequencies, of which blindcap warns, is 0 as in pycocoevalcap.
        """
        totals, per_image = self._measure(gts, res)
        return float(np.nan_to_num(totals[self.metric])), np.nan_to_num(per_image[self.metric])


class Bleu(_Scorer):
    metric, name = "bleu", "Bleu"

    def __init__(self, n: int = 4) -> None:
        if n not in (1, 2, 3, 4):
            raise BlindcapError(f"Bleu({n!r}) is not offered. Give an order from 1 to 4.")
        self._names = [f"bleu_{order}" for order in range(1, n + 1)]

    def compute_score(self, gts: Tokenized, res: Tokenized, verbose: int = 1) -> tuple[Any, Any]:
        totals, per_image = self._measure(gts, res)
        return [totals[n] for n in self._names], [per_image[n].tolist() for n in self._names]


class Meteor(_Scorer):
    metric, name = "meteor", "METEOR"

    def compute_score(self, gts: Tokenized, res: Tokenized) -> tuple[Any, Any]:
        corpus, per_image = super().compute_score(gts, res)
        return corpus, per_image.tolist()


class Rouge(_Scorer):
    metric, name = "rouge_l", "Rouge"


class Cider(_Scorer):
    metric, name = "cider_d", "CIDEr"

    def __init__(
        self, test: Any = None, refs: Any = None, n: int = 4, sigma: float = 6.0, df: str = "corpus"
    ) -> None:
        if (n, sigma, df) != (4, 6.0, "corpus"):
            raise BlindcapError(
                'This Cider has n=4, sigma=6.0 and df="corpus" only. For the document frequencies '
                "of other references, use blindcap.Scorer."
            )


class Spice(_Scorer):
    """blindcap's estimate, and not the original."""

    metric, name = "spice_estimate", "SPICE"

    def compute_score(self, gts: Tokenized, res: Tokenized) -> tuple[Any, Any]:
        """As in the original, the images come sorted, each with a dict for every category."""
        from blindcap.scoring.spice.metric import SpiceEstimate

        _warn_once("This SPICE is blindcap's estimate, not the original. Label it so in a table.")
        predictions = _predictions(gts, res, sorted(gts))
        images = [
            {
                _SPICE_NAMES.get(name, name.title()): _spice_entry(name, one)
                for name, one in found.items()
            }
            for found in SpiceEstimate().prepare(predictions.references).counts(predictions)
        ]
        return float(np.mean([image["All"]["f"] for image in images])), images


def _spice_entry(name: str, counts: Any) -> dict[str, float]:
    matched, predicted, referenced = counts
    rates = {
        "pr": matched / max(predicted, 1),
        "re": matched / max(referenced, 1),
        "f": counts.f_score,
    }
    if name != "all" and not referenced:
        rates = dict.fromkeys(rates, math.nan)
    tallies = {"tp": matched, "fp": predicted - matched, "fn": referenced - matched, "numImages": 1}
    return rates | {key: float(value) for key, value in tallies.items()}


class COCOEvalCap:
    def __init__(self, coco: Any, cocoRes: Any, df: str = "corpus") -> None:
        self.coco, self.cocoRes, self._cider = coco, cocoRes, Cider(df=df)
        self.params: dict[str, Any] = {"image_id": coco.getImgIds()}
        self.eval: dict[str, float] = {}
        self.imgToEval: dict[Any, dict[str, Any]] = {}
        self.evalImgs: list[dict[str, Any]] = []

    def evaluate(self) -> None:
        """Score the images in `params["image_id"]`, and print the scores as pycocoevalcap does."""
        images = list(dict.fromkeys(self.params["image_id"]))
        references = _captions(self.coco, images, "reference")
        predictions = _captions(self.cocoRes, images, "result")
        has_wordnet = _has_meteor_data()
        metrics = "coco" if has_wordnet else ["bleu", "rouge_l", "cider_d"]
        results = score(references, predictions, metrics=metrics, resamples=0, per_image=True)
        (system,) = results["systems"].values()
        rows = {image_id(image): row for image, row in system["per_image"].items()}
        self.eval = _named_as_in_coco(system)
        self.imgToEval = {
            image: {"image_id": image, **_named_as_in_coco(rows[image_id(image)])}
            for image in images
        }
        if has_wordnet:
            # Numbered, since a mix of ids may have no order.
            gts, res = (
                {n: list(map(tokenized, side[image]))[:most] for n, image in enumerate(images)}
                for side, most in ((references, None), (predictions, 1))
            )
            self.eval["SPICE"], by_image = Spice().compute_score(gts, res)
            for image, categories in zip(images, by_image, strict=True):
                self.imgToEval[image]["SPICE"] = categories
        self.evalImgs = list(self.imgToEval.values())
        for name, value in self.eval.items():
            print(f"{name}: {value:.3f}" + " (blindcap's estimate)" * (name == "SPICE"))


def _has_meteor_data() -> bool:
    try:
        find_data(None)
    except BlindcapError as error:
        _warn_once(f"COCOEvalCap leaves out METEOR and SPICE. {error}")
        return False
    return True


def _named_as_in_coco(scores: Mapping[str, Any]) -> dict[str, float]:
    return {o.label: o.pick(scores) or 0.0 for o in _OUTPUTS if o.key in scores}


def _captions(coco: Any, images: list[Any], kind: str) -> dict[Any, list[str]]:
    if missing := [image for image in images if not coco.imgToAnns.get(image)]:
        raise BlindcapError(
            f"{len(missing):,} of the {len(images):,} images to score have no {kind}, such as "
            f"{missing[0]}. To score those with results, set params['image_id'] = "
            "cocoRes.getImgIds()."
        )
    return {image: [entry["caption"] for entry in coco.imgToAnns[image]] for image in images}
