"""Every scored image with its references and all systems' captions, for the report's page."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from blindcap.reading.formats.tagged import TaggedCaption
from blindcap.rendering.examples import Examples, MarkKind, SystemExamples
from blindcap.scoring.inputs import Texts
from blindcap.scoring.output import Output
from blindcap.studies.core.audit import Audit, Scored
from blindcap.studies.core.fitness import has_descriptions
from blindcap.studies.core.study import Study
from blindcap.text.tagging.categories import Category


def _letters(texts: Texts, categories: Sequence[Category]) -> list[str]:
    """For each caption a letter for each word: "a" for the first category, and "-" for none."""
    numbers = texts.category_numbers(categories)
    codes = np.where(numbers < 0, ord("-"), ord("a") + numbers).astype("<u4")
    letters = codes.tobytes().decode("utf-32-le")
    words = texts.words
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
    return max(defined or headlines[:1], key=lambda output: output.use_for_one_image)


def _typed(texts: Texts) -> list[str | None]:
    """A caption that came with tags was typed as `dog_NN`, and is shown by its tokens."""
    return [
        None if text == tokens or isinstance(text, TaggedCaption) else text
        for text, tokens in zip(texts.text, texts.tokens, strict=True)
    ]


def _marks(
    audit: Audit, scored: Scored, kinds: list[MarkKind]
) -> tuple[list[list[int]], list[dict[int, str]]]:
    """For each of the system's images its marks, and their notes. New kinds go into `kinds`."""
    prepared = audit.on(scored.rows)
    predictions = audit.predictions(scored)
    image = predictions.references.image.tolist()
    first = predictions.references.first.tolist()
    numbers: list[list[int]] = [[] for _ in scored.rows]
    notes: list[dict[int, str]] = [{} for _ in scored.rows]
    # In a description, marks on whole statements take the place of those on single words.
    has_statements = has_descriptions(audit) and any(m.is_for_long_text for m in audit.metrics)
    for metric in (m for m in audit.metrics if not (has_statements and m.is_for_short_text)):
        for marks in prepared.counter(metric).marks(predictions):
            kind = MarkKind(metric.label, *marks.kind)
            if kind not in kinds:
                kinds.append(kind)
            number = kinds.index(kind)
            is_predicted = kind.side == "prediction"
            for index, (caption, start, end) in enumerate(marks.spans()):
                row = caption if is_predicted else image[caption]
                if marks.notes is not None:
                    notes[row][len(numbers[row]) // 4] = marks.notes[index]
                numbers[row] += number, 0 if is_predicted else caption - first[row], start, end
    return numbers, notes


def picture_files(audit: Audit) -> dict[str, Path]:
    references = audit.references
    if not references.pictures:
        return {}
    paths = zip(references.image_ids, references.picture_paths, strict=True)
    return {image: path for image, path in paths if path}


def examples(audit: Audit, studies: Sequence[Study]) -> Examples:
    references = audit.references
    categories = audit.categories
    output = _ranking_output(audit)
    kinds: list[MarkKind] = []
    systems = []
    for name, scored in audit.scored.items():
        marks, notes = _marks(audit, scored, kinds)
        system = SystemExamples(
            name=name,
            captions=audit.spread(scored.rows, scored.texts.tokens),
            letters=audit.spread(scored.rows, _letters(scored.texts, categories)),
            scores=audit.shown_scores(scored, output),
            typed=audit.spread(scored.rows, _typed(scored.texts)),
            marks=audit.spread(scored.rows, marks),
            mark_notes=audit.spread(scored.rows, notes),
        )
        for study in studies:
            study.add_to_examples(system, output)
        systems.append(system)
    return Examples(
        metric=output.label,
        language=audit.language.code,
        higher_is_better=output.higher_is_better,
        categories=[category.name for category in categories],
        are_disjoint=_are_disjoint(audit, categories),
        mark_kinds=kinds,
        images=list(references.image_ids),
        references=references.grouped(references.texts.tokens),
        typed_references=references.grouped(_typed(references.texts)),
        reference_letters=references.grouped(_letters(references.texts, categories)),
        systems=systems,
    )
