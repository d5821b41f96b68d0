"""Sight as sentences, tables and a figure."""

from __future__ import annotations

from functools import partial
from typing import Any

from blindcap.rendering.blocks import Answer, Drawing
from blindcap.rendering.cells import Cell, Number, count, p_value
from blindcap.rendering.prose import sentences, when
from blindcap.rendering.table import Table
from blindcap.scoring.paired import SIGNIFICANT
from blindcap.studies.core.overview import kinds_of_word
from blindcap.studies.sight.result import BEYOND_OBJECTS, BITS, Sight, SightFindings

_WHOSE = {
    "references": "The models read the references.",
    "predictions": "The models read the given predictions.",
    "own": "Each model read its own captions. Longer ones earn more bits, so no pair is tested.",
}
_TERMS = (
    "Bits say how much more probable a model finds a caption with its own picture than with "
    "another one of the set: 10 bits are about 1,000 times."
)
_BEYOND_OBJECTS = (
    "Beyond objects is the same against the picture's twin, the one whose captions have most of "
    "its nouns."
)


def _bits(owner: Any, amount: str, digits: int = 1) -> Number:
    return Number(getattr(owner, amount), owner.intervals.get(amount), digits=digits, scale=1)


def _sights(found: SightFindings) -> dict[str, Sight]:
    return {name: one.sight for name, one in found.systems.items()}


def _amounts(found: SightFindings) -> dict[str, str]:
    """With their headings. One that is withheld for all has no column."""
    has_twins = any(one.beyond_objects is not None for one in _sights(found).values())
    return {output.key: output.label for output in [BITS, BEYOND_OBJECTS][: 1 + has_twins]}


def _of_twins(one: Sight) -> str:
    twins = one.twins
    if one.beyond_objects is None:
        return (
            f"What a picture tells beyond its objects is not measured: only {twins.close:,} of the "
            f"{one.images:,} pictures share half of their nouns with another. Try a larger set."
        )
    return (
        f"Beyond objects rests on the {twins.close:,} of {one.images:,} pictures that have a close "
        f"twin, with {twins.closeness_of_close:.0%} of their nouns on average."
    )


def sight_in_words(found: SightFindings, name: str) -> str:
    if name not in found.systems:
        return ""
    one = found.systems[name].sight
    bits = _bits(one, "bits")
    span = " to ".join(map(bits.format, bits.interval or ()))
    amount = f"{bits} bits a caption" + when(bits.interval, f" (95% interval {span})")
    if (bits.interval or [one.bits])[0] <= 0:
        return f"It is not shown to gain from its own picture over another: {amount}."
    category, most = max(one.by_category.items(), key=lambda item: item[1].bits)
    return sentences(
        f"The right picture gives it {amount} more than another picture does. Each bit doubles a "
        "caption's probability.",
        when(
            most.share, f"Of these bits, {most.share or 0:.0%} fall on {kinds_of_word([category])}."
        ),
        when(
            one.beyond_objects is not None,
            f"Against a picture with mostly the same objects, {_bits(one, 'beyond_objects')} bits "
            "are left.",
        ),
    )


def sight_table(found: SightFindings) -> Table:
    sights, amounts = _sights(found), _amounts(found)
    twins = {name: _of_twins(one) for name, one in sights.items()}
    is_alike = len(set(twins.values())) == 1
    notes = list(twins.values())[:1] if is_alike else [f"{n}: {t}" for n, t in twins.items()]
    return Table(
        "What the picture tells the model, in bits a caption",
        ["Captioner", *amounts.values(), "Images"],
        [[n, *(_bits(one, a) for a in amounts), count(one.images)] for n, one in sights.items()],
        note=sentences(_WHOSE[next(iter(sights.values())).read], *notes),
        explanation=sentences(
            _TERMS,
            when(len(amounts) > 1, _BEYOND_OBJECTS),
            when(any(one.intervals for one in sights.values()), "Brackets hold 95% intervals."),
        ),
        stem="sight",
    )


def _categories_table(found: SightFindings) -> Table:
    amounts = [f"{amount}_per_word" for amount in _amounts(found)]
    return Table(
        "Bits by kind of word",
        ["Captioner", "Category", "Share %", *["A word", "Beyond objects"][: len(amounts)]],
        [
            [
                name,
                category,
                Number(part.share, part.intervals.get("share"), digits=0),
                *(_bits(part, amount, 2) for amount in amounts),
            ]
            for name, one in _sights(found).items()
            for category, part in one.by_category.items()
            if part.words
        ],
        explanation="A category's share is of the caption's bits, and the rest falls on other "
        "words and on punctuation. The rest of a row gives the bits of one such word.",
        stem="sight-categories",
        is_by_system=True,
    )


def _positions_table(found: SightFindings) -> Table:
    columns = [
        {(p.first_word, p.last_word): _bits(p, "bits_per_word", 2) for p in one.by_position}
        for one in _sights(found).values()
    ]
    table = Table("Bits a word, by position", ["Words", *found.systems], stem="sight-positions")
    for first, last in max(columns, key=len):
        cells = (column.get((first, last), Number(None)) for column in columns)
        table.rows.append([f"{first} to {last}" if last else f"from {first}", *cells])
    return table


def _subsets_table(found: SightFindings) -> Table | None:
    amounts = _amounts(found)
    rows: list[list[Cell]] = [
        [name, label, *(_bits(group, amount) for amount in amounts), count(group.images)]
        for name, one in _sights(found).items()
        for label, group in (one.groups or {}).items()
    ]
    header = ["Captioner", "Subset", *amounts.values(), "Images"]
    return Table("Bits by subset", header, rows, stem="sight-subsets") if rows else None


def _pairs_table(found: SightFindings) -> Table | None:
    table = Table(
        "Differences in bits",
        ["Pair", "Images", "Against", "Difference", "p", "Clear"],
        explanation="A difference in bits is clear if its p, adjusted for the number of tests, is "
        "below 0.05. More bits mean that a model leans more on its picture, and not that it "
        "writes better captions.",
        stem="sight-comparisons",
    )
    for (first, second), pair in found.pairs.items():
        for label, test in [("all", pair.sight), *(pair.sight.groups or {}).items()]:
            for amount, p in test.adjusted_p_values.items():
                size = Number(test.difference[amount], test.intervals.get(amount), True, scale=1)
                control = "any other" if amount == BITS.key else "the twin"
                verdict = "yes" if p < SIGNIFICANT else "no"
                cells: list[Cell] = [label, control, size, p_value(p, False), verdict]
                table.rows.append([f"{first} − {second}", *cells])
    return table if table.rows else None


def sight_tables(found: SightFindings) -> list[Table | None]:
    makers = (sight_table, _pairs_table, _categories_table, _positions_table, _subsets_table)
    return [make(found) for make in makers] if found.systems else []


def sight_blocks(found: SightFindings) -> list[Answer | Table | None]:
    """What `blindcap sight` prints."""
    answers = [
        Answer(f"What does the picture tell {n}?", sight_in_words(found, n)) for n in found.systems
    ]
    return [*answers, *sight_tables(found)]


def sight_drawing(found: SightFindings) -> Drawing | None:
    from blindcap.studies.sight.figures import sight_figure

    description = "The bits that a caption's own picture adds at each kind of word."
    return Drawing("sight", description, partial(sight_figure, found)) if found.systems else None
