"""The line that says how a result was computed."""

from __future__ import annotations

from collections.abc import Sequence

from blindcap.categories import STANDARD, Category
from blindcap.version import __version__

# Raised whenever any caption's tokens change.
TOKENIZER = "ptb-1"


def _category(category: Category) -> str:
    if len(category.definition) <= 40:
        return category.definition.replace(",", "/")
    from hashlib import sha256

    return f"{category.name}#{sha256(category.definition.encode()).hexdigest()[:8]}"


def signature(
    *,
    tokenizer: str = TOKENIZER,
    tagger: str = "none",
    categories: Sequence[Category] = (),
    brevity_penalty: bool = True,
    resamples: int = 0,
    seed: int = 0,
) -> str:
    standard = list(categories) == list(STANDARD.values())
    fields = {
        "blindcap": __version__,
        "tokenizer": tokenizer,
        "tagger": tagger,
        "categories": "standard" if standard else ",".join(map(_category, categories)) or "none",
        "brevity_penalty": "closest" if brevity_penalty else "off",
        "resamples": resamples,
        "seed": seed,
    }
    return "|".join(f"{name}:{value}" for name, value in fields.items())
