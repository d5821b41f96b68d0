"""Every scored image with its references and all systems' captions, for the report's page."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from blindcap.scoring.corpus import Ints
from blindcap.scoring.inputs import Texts
from blindcap.studies.core.audit import Audit, Scored
from blindcap.studies.core.results import Examples, MarkKind, Output, SystemExamples
from blindcap.studies.running import Outcome
from blindcap.tagging.categories import Category

# The outputs that mean most for a single image come first. BLEU means least.
_RANKING_OUTPUTS = ("accord", "cider_d", "meteor", "rouge_l")


def _letters(texts: Texts, categories: Sequence[Category]) -> list[str]:
    """For each caption a letter for each word: "a" for the first category, and "-" for none."""
    numbers = texts.category_numbers(categories)
    codes = np.where(numbers < 0, ord("-"), ord("a") + numbers).astype("<u4")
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


def _marks(audit: Audit, scored: Scored, kinds: list[MarkKind]) -> list[list[int]]:
    """For each of the system's images its marks. Kinds that are new are added to `kinds`."""
    prepared, predictions = audit.on(scored.rows), audit.predictions(scored)
    image, first = predictions.references.image.tolist(), predictions.references.first.tolist()
    found: list[list[int]] = [[] for _ in scored.rows]
    for metric in audit.metrics:
        for marks in prepared.counter(metric).marks(predictions):
            kind = MarkKind(metric.key, *marks.kind)
            kinds += [kind] if kind not in kinds else []
            number, is_predicted = kinds.index(kind), kind.side == "prediction"
            for caption, start, end in marks.spans():
                row = caption if is_predicted else image[caption]
                found[row] += number, 0 if is_predicted else caption - first[row], start, end
    return found


def _system_examples(
    name: str,
    outcome: Outcome,
    output: Output,
    categories: Sequence[Category],
    kinds: list[MarkKind],
) -> SystemExamples:
    audit, audited = outcome.audit, outcome.hallucination.get(name)
    run = outcome.rungs[0].runs.get(name) if outcome.rungs else None

    def spread(rows: Ints, values: Sequence[Any]) -> list[Any]:
        by_row = dict(zip(rows.tolist(), values, strict=False))
        return [by_row.get(row) for row in range(len(audit.references.counts))]

    def scores(scored: Scored) -> list[float | None]:
        values = (scored.statistics.per_image()[output.name] * output.scale).tolist()
        return spread(scored.rows, [None if math.isnan(v) else round(v, 1) for v in values])

    scored = audit.scored[name]
    nothing = spread(scored.rows, [])
    return SystemExamples(
        name=name,
        captions=spread(scored.rows, scored.texts.tokens),
        letters=spread(scored.rows, _letters(scored.texts, categories)),
        scores=scores(scored),
        nouns=spread(run.blind.rows, list(map(" ".join, run.nouns))) if run else nothing,
        blind=spread(run.blind.rows, run.blind.texts.tokens) if run else nothing,
        blind_scores=scores(run.blind) if run else nothing,
        marks=spread(scored.rows, _marks(audit, scored, kinds)),
        hallucinated=spread(scored.rows, audited.objects) if audited else nothing,
    )


def examples(outcome: Outcome, categories: Sequence[Category]) -> Examples:
    audit = outcome.audit
    references, output = audit.references, _ranking_output(audit)
    kinds: list[MarkKind] = []
    systems = [_system_examples(n, outcome, output, categories, kinds) for n in audit.scored]
    return Examples(
        metric=output.label,
        language=audit.language.code,
        higher_is_better=output.higher_is_better,
        categories=[category.name for category in categories],
        are_disjoint=_are_disjoint(audit, categories),
        mark_kinds=kinds,
        images=list(references.image_ids),
        references=references.grouped(references.texts.tokens),
        reference_letters=references.grouped(_letters(references.texts, categories)),
        systems=systems,
    )
