"""Every scored image with its references and all systems' captions, for the report's page."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from blindcap.reading.formats.tagged import TaggedCaption
from blindcap.rendering.examples import (
    Examples,
    Filter,
    Line,
    MarkKind,
    Order,
    SystemExamples,
    Version,
)
from blindcap.scoring.inputs import Texts
from blindcap.scoring.meter import Scored
from blindcap.scoring.output import Output
from blindcap.studies.blind.result import Translated
from blindcap.studies.core.inputs import Rows
from blindcap.studies.hallucination.result import HallucinationFindings, ImageObjects
from blindcap.support import progress
from blindcap.text.tagging.categories import Category

Item = TypeVar("Item")


def _spread(rows: Rows, scored: Scored, values: Sequence[Item]) -> list[Item | None]:
    """Values for the images of some captions, as a list for all images of the run."""
    by_row = dict(zip(scored.rows.tolist(), values, strict=True))
    return list(map(by_row.get, range(len(rows.meter.references.counts))))


def _shown_scores(rows: Rows, scored: Scored, output: Output) -> list[float | None]:
    values = (scored.statistics.per_image()[output.name] * output.scale).tolist()
    return _spread(rows, scored, [None if math.isnan(v) else round(v, 1) for v in values])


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


def _are_disjoint(rows: Rows, categories: Sequence[Category]) -> bool:
    every = [rows.meter.references.texts, *(scored.texts for scored in rows.systems.values())]
    memberships = (np.sum([texts.members(c) for c in categories], axis=0) for texts in every)
    return all(counts.max(initial=0) <= 1 for counts in memberships)


def _ranking_output(rows: Rows) -> Output:
    totals = [scored.statistics.totals() for scored in rows.systems.values()]
    headlines = [output for output in rows.outputs if output.role == "headline"]
    defined = [o for o in headlines if not any(math.isnan(one[o.name]) for one in totals)]
    length = [output for output in rows.outputs if output.key == "length"]
    return max(defined or headlines[:1] or length, key=lambda output: output.use_for_one_image)


def _typed(texts: Texts) -> list[str | None]:
    """A caption that came with tags was typed as `dog_NN`, and is shown by its tokens."""
    return [
        None if text == tokens or isinstance(text, TaggedCaption) else text
        for text, tokens in zip(texts.text, texts.tokens, strict=True)
    ]


def _marks(
    rows: Rows, scored: Scored, kinds: list[MarkKind]
) -> tuple[list[list[int]], list[dict[int, str]]]:
    """For each of the system's images its marks, and their notes. New kinds go into `kinds`."""
    prepared = rows.meter.on(scored.rows)
    predictions = rows.meter.predictions(scored)
    image = predictions.references.image.tolist()
    first = predictions.references.first.tolist()
    numbers: list[list[int]] = [[] for _ in scored.rows]
    notes: list[dict[int, str]] = [{} for _ in scored.rows]
    # In a description, marks on whole statements take the place of those on single words.
    has_statements = rows.describers and any(m.is_for_long_text for m in prepared.metrics)
    for metric in (m for m in prepared.metrics if not (has_statements and m.is_for_short_text)):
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


def _orders_by_facts(
    rows: Rows, scored: Scored, kinds: Sequence[MarkKind], marks: Sequence[Sequence[int]]
) -> list[Order]:
    """By the number of facts that a metric marks as wrong."""
    checkers = {metric.label for metric in rows.meter.metrics if metric.is_for_long_text}
    return [
        Order(
            f"{kind.metric}-{kind.kind}",
            f"Most facts that {kind.metric} marks {kind.kind}",
            f"Facts marked {kind.kind}",
            _spread(rows, scored, [of_image[::4].count(number) for of_image in marks]),
        )
        for number, kind in enumerate(kinds)
        if kind.metric in checkers and (kind.side, kind.tone) == ("prediction", "bad")
    ]


def _blind_version(rows: Rows, translated: Translated, output: Output) -> Version:
    blind = translated.blind
    notes = [f"written from: {' '.join(nouns) or 'no words'}" for nouns in translated.nouns]
    return Version(
        label="its blind translation",
        gain="Sight",
        captions=_spread(rows, blind, blind.texts.text),
        scores=_shown_scores(rows, blind, output),
        notes=_spread(rows, blind, notes),
    )


def _with_objects(
    system: SystemExamples, images: Sequence[ImageObjects | None], output: Output
) -> SystemExamples:
    sentence = "Only where {system} names “{word}”, by this or another word, and none is there."
    counts = [len({name for name, _, _ in one.invented}) if one else None for one in images]
    fewest = [None if number is None else -number for number in counts]
    # CHAIRs is 0 or 1 for one caption, so these take the place of its two orders.
    is_shown = output.key == "chair_s"
    return replace(
        system,
        filters=[Filter("object", sentence, [one.invented if one else None for one in images])],
        lines=[
            Line(
                "objects that are there",
                [", ".join(one.present) or "none" if one else None for one in images],
            )
        ],
        orders=[
            *system.orders,
            Order(
                "best" if is_shown else "fewest",
                "Fewest invented objects",
                "Invented objects",
                fewest,
            ),
            Order(
                "worst" if is_shown else "most", "Most invented objects", "Invented objects", counts
            ),
        ],
    )


def examples(
    rows: Rows,
    categories: Sequence[Category],
    translations: Mapping[str, Translated],
    hallucination: HallucinationFindings,
) -> Examples:
    references, output = rows.meter.references, _ranking_output(rows)
    kinds: list[MarkKind] = []
    systems = []
    for name, scored in rows.systems.items():
        progress.step(f"Examples of {name}", 0.5)
        marks, notes = _marks(rows, scored, kinds)
        translated = translations.get(name)
        system = SystemExamples(
            name=name,
            captions=_spread(rows, scored, scored.texts.tokens),
            letters=_spread(rows, scored, _letters(scored.texts, categories)),
            scores=_shown_scores(rows, scored, output),
            typed=_spread(rows, scored, _typed(scored.texts)),
            marks=_spread(rows, scored, marks),
            mark_notes=_spread(rows, scored, notes),
            versions=[_blind_version(rows, translated, output)] if translated else [],
            orders=_orders_by_facts(rows, scored, kinds, marks),
        )
        if invented := hallucination.systems.get(name):
            system = _with_objects(system, _spread(rows, scored, invented.images), output)
        systems.append(system)
    return Examples(
        metric=output.label,
        language=references.texts.language.code,
        higher_is_better=output.higher_is_better,
        categories=[category.name for category in categories],
        are_disjoint=_are_disjoint(rows, categories),
        mark_kinds=kinds,
        images=list(references.image_ids),
        references=references.grouped(references.texts.tokens),
        typed_references=references.grouped(_typed(references.texts)),
        reference_letters=references.grouped(_letters(references.texts, categories)),
        systems=systems,
    )
