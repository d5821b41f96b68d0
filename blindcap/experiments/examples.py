"""Every scored image with its references and all systems' captions, for the report's page."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from blindcap.experiments.audit import Audit, Scored
from blindcap.experiments.blind_translation import BlindRun, Rung
from blindcap.experiments.per_image import explaining_words
from blindcap.results import Examples, Output, SystemExamples
from blindcap.scoring.corpus import Ints
from blindcap.scoring.inputs import Texts
from blindcap.tagging.categories import Category

# The outputs that mean most for a single image come first. BLEU means least.
_RANKING_OUTPUTS = ("accord", "cider_d", "meteor", "rouge_l")


def _letters(texts: Texts, categories: Sequence[Category]) -> list[str]:
    """For each caption a letter for each word: "a" for the first category, and "-" for none."""
    codes = np.full(len(texts.words.words), ord("-"), dtype="<u4")
    # Written last, a list of words wins over the wider tags, and an earlier category over a later.
    for index, category in sorted(
        enumerate(categories), key=lambda item: (not item[1].tags, -item[0])
    ):
        codes[texts.members(category)] = ord("a") + index
    letters, words = codes.tobytes().decode("utf-32-le"), texts.words
    return [
        letters[start : start + size]
        for start, size in zip(words.starts, words.lengths, strict=True)
    ]


def _are_disjoint(audit: Audit, categories: Sequence[Category]) -> bool:
    every = [audit.references.texts, *(scored.texts for scored in audit.scored.values())]
    memberships = (np.sum([texts.members(c) for c in categories], axis=0) for texts in every)
    return all(counts.max(initial=0) <= 1 for counts in memberships)


def _ranking_output(audit: Audit) -> Output:
    totals = [scored.statistics.totals() for scored in audit.scored.values()]
    headlines = [output for output in audit.outputs if output.role == "headline"]
    defined = [o for o in headlines if not any(math.isnan(one[o.name]) for one in totals)]
    preferred = [output for name in _RANKING_OUTPUTS for output in defined if output.name == name]
    return [*preferred, *defined, *headlines][0]


def _system_examples(
    audit: Audit, name: str, run: BlindRun | None, output: Output, categories: Sequence[Category]
) -> SystemExamples:
    def spread(rows: Ints, values: Sequence[Any]) -> list[Any]:
        by_row = dict(zip(rows.tolist(), values, strict=False))
        return [by_row.get(row) for row in range(len(audit.references.counts))]

    def scores(scored: Scored) -> list[float | None]:
        values = (scored.statistics.per_image()[output.name] * output.scale).tolist()
        return spread(scored.rows, [None if math.isnan(v) else round(v, 1) for v in values])

    def joined(rows: Ints, lists: Sequence[list[str] | None]) -> list[str | None]:
        return spread(rows, [" ".join(words or ()) for words in lists])

    scored = audit.scored[name]
    words, nothing = explaining_words(audit, scored), spread(scored.rows, [])
    return SystemExamples(
        name=name,
        captions=spread(scored.rows, scored.texts.tokens),
        letters=spread(scored.rows, _letters(scored.texts, categories)),
        scores=scores(scored),
        nouns=joined(run.blind.rows, run.nouns) if run else nothing,
        blind=spread(run.blind.rows, run.blind.texts.tokens) if run else nothing,
        blind_scores=scores(run.blind) if run else nothing,
        unsupported=joined(scored.rows, words.get("unsupported", [])),
        missed=joined(scored.rows, words.get("missed", [])),
    )


def examples(audit: Audit, rung: Rung | None, categories: Sequence[Category]) -> Examples:
    references, output = audit.references, _ranking_output(audit)
    runs = rung.runs if rung else {}
    return Examples(
        metric=output.label,
        higher_is_better=output.higher_is_better,
        categories=[category.name for category in categories],
        are_disjoint=_are_disjoint(audit, categories),
        images=list(references.image_ids),
        references=references.grouped(references.texts.tokens),
        reference_letters=references.grouped(_letters(references.texts, categories)),
        systems=[_system_examples(audit, n, runs.get(n), output, categories) for n in audit.scored],
    )
