"""On the page, each word of a captioner's own caption is shaded by its bits."""

from __future__ import annotations

from bisect import bisect
from dataclasses import replace

from blindcap.rendering.examples import Examples, MarkKind, SystemExamples
from blindcap.studies.sight.result import SightFindings

_STEPS = (1, 3, 6)
_KINDS = [
    MarkKind(
        "Sight",
        f"{span} bits",
        "prediction",
        f"a word that its picture gives {span} bits",
        f"bits-{step}",
    )
    for step, span in zip(_STEPS, ("1 to 3", "3 to 6", "6 or more"), strict=True)
]


def shaded(examples: Examples, found: SightFindings) -> Examples:
    def with_shades(system: SystemExamples) -> SystemExamples:
        if system.name not in found.systems:
            return system
        shades = found.systems[system.name].shades
        marks = [
            own if own is None else [*own, *_marks(shades.get(image, []), len(examples.mark_kinds))]
            for image, own in zip(examples.images, system.marks, strict=True)
        ]
        return replace(system, marks=marks)

    if not found.systems:
        return examples
    kinds, systems = [*examples.mark_kinds, *_KINDS], list(map(with_shades, examples.systems))
    return replace(examples, mark_kinds=kinds, systems=systems)


def _marks(bits: list[float], first_kind: int) -> list[int]:
    numbers: list[int] = []
    for word, amount in enumerate(bits):
        if step := bisect(_STEPS, amount):
            numbers += first_kind + step - 1, 0, word, word + 1
    return numbers
