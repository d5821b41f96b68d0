"""The line that says how a result was computed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from blindcap.scoring.contract import Metric
from blindcap.scoring.registry import DEFAULT
from blindcap.text.tagging.categories import STANDARD, Category
from blindcap.text.tokenizer import TOKENIZER
from blindcap.version import __version__


def _category(category: Category) -> str:
    if len(category.definition) <= 40:
        return category.definition.replace(",", "/")
    from hashlib import sha256

    return f"{category.name}#{sha256(category.definition.encode()).hexdigest()[:8]}"


def metric_fields(metrics: Sequence[Metric]) -> dict[str, str]:
    """The metrics' names, unless they are the default, and their own settings."""
    keys = [metric.key for metric in metrics]
    fields = {} if set(keys) == set(DEFAULT) else {"metrics": ",".join(keys)}
    return fields | {key: value for metric in metrics for key, value in metric.signature.items()}


def has_brevity_penalty(metrics: Sequence[Metric]) -> bool:
    return all(getattr(metric, "brevity_penalty", True) for metric in metrics)


def signature(
    *,
    tokenizer: str = TOKENIZER,
    tagger: str = "none",
    categories: Sequence[Category] = (),
    brevity_penalty: bool = True,
    others: Mapping[str, str] | None = None,
    resamples: int = 0,
    seed: int = 0,
) -> str:
    """`others` are the fields of the metrics and experiments that have settings of their own."""
    standard = list(categories) == list(STANDARD.values())
    fields = {
        "blindcap": __version__,
        "tokenizer": tokenizer,
        "tagger": tagger,
        "categories": "standard" if standard else ",".join(map(_category, categories)) or "none",
        "brevity_penalty": "closest" if brevity_penalty else "off",
        **(others or {}),
        "resamples": resamples,
        "seed": seed,
    }
    return "|".join(f"{name}:{value}" for name, value in fields.items())
