"""Stand-ins for pycocoevalcap's classes, which need no Java. Change only the imports."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from blindcap.api import score
from blindcap.reading.ids import image_id
from blindcap.scoring.corpus import Vocabulary
from blindcap.scoring.inputs import Predictions, References, Texts
from blindcap.scoring.lists import as_list, checked_lists
from blindcap.scoring.meteor.language import find_data
from blindcap.scoring.output import Output
from blindcap.scoring.registry import load_metrics
from blindcap.scoring.statistics import Prepared, Statistics
from blindcap.support.errors import BlindcapError, excerpt
from blindcap.support.notices import warn
from blindcap.text.scripts import sample_of, unsegmented_language
from blindcap.text.tokenizer import tokenized
from blindcap.text.whole_words import is_cut_by_coco

# Any number of references for each image, or one result: by image id, or in a list.
Captions = Mapping[Any, Any] | Sequence[Any]
ByImage = Mapping[Any, list[str]]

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


def _texts(entry: Any, name: str) -> list[str]:
    """One image's captions: a string, a record with a "caption", or a list of either."""
    if isinstance(entry, str):
        return [entry]
    if isinstance(entry, Mapping) and "caption" in entry:
        return _texts(entry["caption"], name)
    if isinstance(entry, list | tuple | np.ndarray):
        return [text for part in entry for text in _texts(part, name)]
    raise BlindcapError(f"{name} holds {excerpt(entry)}, but a caption must be a string.")


def _by_image(captions: Captions, name: str) -> dict[Any, list[str]]:
    """In a list, a record's "image_id" names the image, and otherwise the position does."""
    if isinstance(captions, Mapping):
        return {image: _texts(entry, f"{name}[{image!r}]") for image, entry in captions.items()}
    by_image: dict[Any, list[str]] = {}
    for index, entry in enumerate(as_list(captions, name)):
        image = entry.get("image_id", index) if isinstance(entry, Mapping) else index
        by_image.setdefault(image, []).extend(_texts(entry, f"{name}[{index}]"))
    return by_image


def _sample(by_image: ByImage) -> list[str]:
    return sample_of(list(chain.from_iterable(by_image.values())))


def _unsegmented(by_image: ByImage) -> str | None:
    """What to tell the user about captions without spaces between their words."""
    code = unsegmented_language(_sample(by_image))
    return code and (
        "The captions are in a script without spaces between words, so each counts as a word or "
        "two and the scores mean nothing. Segment them first, or use "
        f'blindcap.score(references, predictions, language="{code}").'
    )


class PTBTokenizer:
    def __init__(self, *_: Any, **__: Any) -> None:
        """The arguments of some forks, such as `verbose`, change nothing here."""

    @staticmethod
    def tokenize(captions_for_image: Captions) -> dict[Any, list[str]]:
        by_image = _by_image(captions_for_image, "captions")
        if any(map(is_cut_by_coco, _sample(by_image))):
            _warn_once(
                "PTBTokenizer cuts words of this script apart, as pycocoevalcap's does, which "
                "makes scores too high. For whole words, use blindcap.score with language=."
            )
        return {image: list(map(tokenized, texts)) for image, texts in by_image.items()}


def _paired(gts: Captions, res: Captions) -> tuple[ByImage, ByImage]:
    """Both sides by image and in one order, with a single result for each."""
    references = _by_image(gts, "gts")
    results = _by_image(res, "res")
    if odd := set(references) ^ set(results):
        raise BlindcapError(
            f"Image {excerpt(odd.pop())} is in only one of gts and res. Give both the same."
        )
    for image, texts in results.items():
        if len(texts) != 1:
            raise BlindcapError(
                f"res[{image!r}] is {excerpt(texts)}, but must be a list of one caption."
            )
    if finding := _unsegmented(references) or _unsegmented(results):
        _warn_once(finding)
    order = references if isinstance(res, Mapping) else results
    return {i: references[i] for i in order}, {i: results[i] for i in order}


def _references(groups: Sequence[Sequence[str]], vocabulary: Vocabulary) -> References:
    tokens = list(chain.from_iterable(groups))
    ids = list(map(str, range(len(groups))))
    return References(ids, Texts(tokens, vocabulary, tokens=tokens), np.array([*map(len, groups)]))


class _Scorer:
    metric: str
    name: str

    def method(self) -> str:
        return self.name

    def _tokens(self, text: str) -> str:
        """The words that the original finds in a text, which need not have been tokenized."""
        return " ".join(text.split())

    def _predictions(
        self, references: ByImage, results: ByImage, vocabulary: Vocabulary
    ) -> Predictions:
        texts, groups = checked_lists(
            [results[image][0] for image in references], list(references.values())
        )
        truth = _references([list(map(self._tokens, group)) for group in groups], vocabulary)
        tokens = list(map(self._tokens, texts))
        return Predictions(Texts(tokens, vocabulary, tokens=tokens), truth)

    def _measure(self, gts: Captions, res: Captions) -> Statistics:
        predictions = self._predictions(*_paired(gts, res), Vocabulary())
        _ = predictions.reference_words, predictions.words  # Numbered before any thread starts.
        return Prepared(load_metrics(self.metric), predictions.references).measure(predictions)

    def compute_score(self, gts: Captions, res: Captions) -> tuple[Any, Any]:
        """The corpus score, and each image's in the order of `gts`, or of `res` if that is a list.

        A CIDEr without document frequencies, of which blindcap warns, is 0 as in pycocoevalcap.
        """
        statistics = self._measure(gts, res)
        corpus = np.nan_to_num(statistics.totals()[self.metric])
        return float(corpus), np.nan_to_num(statistics.per_image()[self.metric])


class Bleu(_Scorer):
    metric, name = "bleu", "Bleu"

    def __init__(self, n: int = 4) -> None:
        if n not in (1, 2, 3, 4):
            raise BlindcapError(f"Bleu({n!r}) is not offered. Give an order from 1 to 4.")
        self._names = [f"bleu_{order}" for order in range(1, n + 1)]

    def compute_score(self, gts: Captions, res: Captions, verbose: int = 1) -> tuple[Any, Any]:
        statistics = self._measure(gts, res)
        totals = statistics.totals()
        per_image = statistics.per_image()
        return [totals[n] for n in self._names], [per_image[n].tolist() for n in self._names]


class Meteor(_Scorer):
    metric, name = "meteor", "METEOR"

    def _tokens(self, text: str) -> str:
        """METEOR tokenizes for itself."""
        return " ".join(filter(None, re.split(r"[ \t\n\r\f]", text)))

    def compute_score(self, gts: Captions, res: Captions) -> tuple[Any, Any]:
        corpus, per_image = super().compute_score(gts, res)
        return corpus, per_image.tolist()


class Rouge(_Scorer):
    metric, name = "rouge_l", "Rouge"

    def _tokens(self, text: str) -> str:
        """The original splits at each single space. So two in a row hold an empty word, and a tab
        is part of a word. Each word is spelled here so that it stays one."""
        return " ".join(f"_{word.encode(errors='surrogatepass').hex()}" for word in text.split(" "))


class Cider(_Scorer):
    metric, name = "cider_d", "CIDEr"

    def __init__(
        self,
        test: Any = None,
        refs: Any = None,
        n: int = 4,
        sigma: float = 6.0,
        df: str = "corpus",
        *,
        gts: Captions | None = None,
    ) -> None:
        """References in the first place, or as `gts`, give the document frequencies for all calls,
        as in Meshed-Memory's fork. Otherwise each call's own do, as in pycocoevalcap."""
        if (n, sigma, df) != (4, 6.0, "corpus"):
            raise BlindcapError(
                'This Cider has n=4, sigma=6.0 and df="corpus" only. For the document frequencies '
                "of other references, pass those: Cider(training_references)."
            )
        if refs is not None:
            _warn_once(
                "Cider ignores test and refs, as pycocoevalcap's does. For fixed document "
                "frequencies, pass only the references: Cider(training_references)."
            )
        elif gts is None:
            gts = test
        self._training = None if gts is None else self._prepared(gts)

    def _prepared(self, gts: Captions) -> Prepared:
        groups = list(_by_image(gts, "Cider's first argument").values())
        if not groups or not all(groups):
            raise BlindcapError("Cider's training references must hold captions for every image.")
        prepared = Prepared(load_metrics(self.metric), _references(groups, Vocabulary()))
        prepared.counter(prepared.metrics[0])
        return prepared

    def _measure(self, gts: Captions, res: Captions) -> Statistics:
        if self._training is None:
            return super()._measure(gts, res)
        vocabulary = Vocabulary(self._training.references.texts.vocabulary)
        predictions = self._predictions(*_paired(gts, res), vocabulary)
        return self._training.measure(predictions, self._training.metrics)


class Spice(_Scorer):
    """blindcap's estimate, and not the original."""

    metric, name = "spice_estimate", "SPICE"

    def _tokens(self, text: str) -> str:
        """The original's parser tokenizes for itself."""
        return tokenized(text)

    def compute_score(self, gts: Captions, res: Captions) -> tuple[Any, Any]:
        """As in the original, the images come sorted, each with a dict for every category."""
        from blindcap.scoring.spice.metric import SpiceEstimate

        _warn_once("This SPICE is blindcap's estimate, not the original. Label it so in a table.")
        references, results = _paired(gts, res)
        predictions = self._predictions(dict(sorted(references.items())), results, Vocabulary())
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
        if finding := _unsegmented(references) or _unsegmented(predictions):
            raise BlindcapError(finding)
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
                {n: side[image][:most] for n, image in enumerate(images)}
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
