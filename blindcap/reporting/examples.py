"""The page's examples, led by the images where sight helped most and least."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from blindcap.tagging.categories import STANDARD, Category
from blindcap.experiments.audit import Audit
from blindcap.experiments.blind_translation import BlindCaptions, Rung
from blindcap.reading.systems import System
from blindcap.text.tokenizer import tokenized

# All systems' examples together, which keeps the page under 5 MB with ten systems' figures.
BUDGET_BYTES = 3_200_000


def embedded_json(value: object) -> str:
    """JSON that cannot close the script element around it."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


class _Painter:
    """A caption as [its tokens, a letter for each one's category]; "-" is none of them."""

    def __init__(self, categories: Sequence[Category]) -> None:
        self._categories = categories
        self._letters: dict[tuple[str, str], str] = {}

    def __call__(self, tokens: str, tags: str | None) -> list[str]:
        words = tokens.split()
        pairs = zip(words, tags.split(), strict=True) if tags is not None else ()
        return [" ".join(words), "".join(self._letter(*pair) for pair in pairs)]

    def _letter(self, word: str, tag: str) -> str:
        if (word, tag) not in self._letters:
            # A word list is narrower than a tag, so it wins where both hold.
            listed = [i for i, c in enumerate(self._categories) if word in c.words]
            found = listed or [i for i, c in enumerate(self._categories) if tag in c.tags]
            self._letters[word, tag] = chr(ord("a") + found[0]) if found else "-"
        return self._letters[word, tag]


def _from_both_ends(values: Any) -> Iterator[int]:
    ranked = np.argsort(-values, kind="stable").tolist()
    half = math.ceil(len(ranked) / 2)
    yield from list(dict.fromkeys(chain(*zip(ranked[:half], ranked[::-1], strict=False))))


def _system_examples(
    audit: Audit, system: System, blind: BlindCaptions | None, paint: _Painter, budget: int
) -> dict[str, Any]:
    own = audit.image_scores(system)
    metric = "rouge_l" if own.cider_d is None else "cider_d"
    scores = getattr(own, metric)
    gains = scores - getattr(blind.scores, metric) if blind else scores
    tags, reference_tags = audit.tags(system), audit.reference_tags(system.images)
    references = audit.references.tokens(system.images)
    written = list(map(tokenized, blind.captions)) if blind else []
    untagged = audit.tagger.uses_given_tags
    written_tags = [None] * len(written) if untagged else audit.tagger.tag(written, written)
    nouns = blind.nouns if blind else audit.kept_words(system, [STANDARD["noun"]])
    rows: list[dict[str, Any]] = []
    for index in _from_both_ends(gains):
        row = {
            "id": str(system.file.spelling(system.images[index])),
            "caption": paint(system.tokens[index], tags[index]),
            "nouns": " ".join(nouns[index]),
            "refs": list(map(paint, references[index], reference_tags[index])),
            "score": round(100 * scores[index], 1),
        }
        if blind:
            row["blind"] = paint(written[index], written_tags[index])
            row["gain"] = round(100 * gains[index], 1)
        budget -= len(embedded_json(row)) + 1
        if budget < 0:
            break
        rows.append(row)
    name = "ROUGE-L" if own.cider_d is None else "CIDEr-D"
    return {"name": system.name, "images": len(system.images), "metric": name, "rows": rows}


def examples(audit: Audit, rung: Rung | None, categories: Sequence[Category]) -> dict[str, Any]:
    paint, budget = _Painter(categories), BUDGET_BYTES // len(audit.systems)
    return {
        "categories": [category.name for category in categories],
        "systems": [
            _system_examples(audit, s, rung.by_system[s.name] if rung else None, paint, budget)
            for s in audit.systems
        ],
    }
