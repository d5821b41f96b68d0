"""How much of a captioner's score do its nouns alone recover, and which words earn it?

`__all__` is the public interface. Its names load on first use, so that scoring never waits for
torch and `--help` never waits for anything.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from blindcap.support.errors import BlindcapError, require
from blindcap.version import __version__

if TYPE_CHECKING:
    from blindcap.api import (
        adapt,
        agree,
        blind,
        bounds,
        build_dataset,
        caption,
        card,
        probe,
        read_captions,
        report,
        score,
        sight,
        tag,
    )
    from blindcap.evaluate_modules import load_metric
    from blindcap.scorer import Scorer
    from blindcap.scoring.accord.metric import Accord
    from blindcap.scoring.bleu import Bleu
    from blindcap.scoring.chair.metric import Chair
    from blindcap.scoring.cider import CiderD
    from blindcap.scoring.claims.metric import Claims
    from blindcap.scoring.clip.metric import ClipScore
    from blindcap.scoring.grounded.metric import Grounded
    from blindcap.scoring.judge.metric import Judge
    from blindcap.scoring.lists import corpus_bleu
    from blindcap.scoring.meteor.metric import Meteor
    from blindcap.scoring.rouge import RougeL
    from blindcap.scoring.spice.metric import SpiceEstimate
    from blindcap.text.tokenizer import tokenize
    from blindcap.translator.decoding.translator import Translator

__all__ = [
    "Accord",
    "Bleu",
    "BlindcapError",
    "Chair",
    "CiderD",
    "Claims",
    "Grounded",
    "ClipScore",
    "Judge",
    "Meteor",
    "RougeL",
    "Scorer",
    "SpiceEstimate",
    "Translator",
    "__version__",
    "adapt",
    "agree",
    "blind",
    "bounds",
    "build_dataset",
    "caption",
    "card",
    "corpus_bleu",
    "load_metric",
    "probe",
    "read_captions",
    "report",
    "score",
    "sight",
    "tag",
    "tokenize",
]

_HOMES = {
    "Accord": "scoring.accord.metric",
    "Bleu": "scoring.bleu",
    "Chair": "scoring.chair.metric",
    "CiderD": "scoring.cider",
    "Claims": "scoring.claims.metric",
    "Grounded": "scoring.grounded.metric",
    "ClipScore": "scoring.clip.metric",
    "SpiceEstimate": "scoring.spice.metric",
    "Judge": "scoring.judge.metric",
    "Meteor": "scoring.meteor.metric",
    "RougeL": "scoring.rouge",
    "Scorer": "scorer",
    "Translator": "translator.decoding.translator",
    "corpus_bleu": "scoring.lists",
    "load_metric": "evaluate_modules",
    "tokenize": "text.tokenizer",
}
# What an install for scoring alone lacks.
_NEEDS = {"load_metric": ("datasets", "evaluate")}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'blindcap' has no attribute {name!r}")
    require(f"blindcap.{name}", *_NEEDS.get(name, ()))
    return getattr(import_module(f"blindcap.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
