"""The tables of the audit of hallucination."""

from __future__ import annotations

from blindcap.rendering.cells import Cell, Number, Words, count
from blindcap.rendering.prose import sentences, when
from blindcap.rendering.table import Table
from blindcap.scoring.paired import SIGNIFICANT, Pair
from blindcap.studies.core.overview import Overview
from blindcap.studies.hallucination.result import (
    MOST_SENTENCES,
    HallucinationFindings,
    InventedObjects,
    PairedMean,
)

_LISTED_OBJECTS = 15


def by_sentence_table(overview: Overview, found: HallucinationFindings) -> Table:
    table = Table(
        "How often objects are invented, by the sentence in which they are named",
        ["System", "Sentence", "CHAIRi ↓", "Captions", "Mentions", "Invented"],
        explanation="Captions counts those that are long enough to have such a sentence. CHAIRi "
        "is the share of the sentence's mentions of objects that are invented. It is unsure where "
        "there are few mentions.",
        stem="by-sentence",
        is_by_system=True,
    )
    for name in overview.labels:
        for place, sentence in enumerate(found.systems[name].hallucination.by_sentence, 1):
            label = f"{place}{when(place == MOST_SENTENCES, ' and later')}"
            counts = sentence.images, sentence.mentions, sentence.hallucinated
            table.rows.append([name, label, Number(sentence.chair_i), *map(count, counts)])
    return table


def by_object_table(overview: Overview, found: HallucinationFindings) -> Table | None:
    every = {name: found.systems[name].hallucination for name in overview.labels}
    table = Table(
        "The objects that a system invents most often",
        ["System", "Object", "Invented", "All mentions", "Invented %"],
        note=when(
            any(n.of_them_colours for one in every.values() for n in one.by_object.values()),
            "“Orange” as a colour is left out here and in the verdict, although the CHAIR scores "
            "count it as the fruit, as published figures do.",
        ),
        explanation="The figures count mentions, of which one caption can have several. Synonyms "
        "count together.",
        stem="hallucination",
        is_by_system=True,
    )
    for name, own in every.items():
        for word, counts in own.most_invented[:_LISTED_OBJECTS]:
            row: list[Cell] = [name, Words(name, "", "object", [(word, None)])]
            row += count(counts.hallucinated), count(counts.mentions)
            table.rows.append([*row, Number(counts.hallucinated / counts.mentions)])
    return table if table.rows else None


def fewer_first(pair: Pair, tests: InventedObjects) -> Pair:
    """The system that invents fewer objects in all, and the other."""
    return (pair[1], pair[0]) if tests.in_all.difference > 0 else pair


def fewer_by(tests: InventedObjects, test: PairedMean) -> Number:
    """How many fewer that system invents in 100 captions."""
    sign = 1 if tests.in_all.difference > 0 else -1
    return Number(sign * test.difference, sorted(sign * end for end in test.interval))


def tests_table(overview: Overview, found: HallucinationFindings) -> Table | None:
    is_adjusted = len(found.pairs) > 1
    things = next((one.things for one in found.pairs.values()), "")
    header = ["First", "Second", "Answer", "Fewer in all", "p (in all)"]
    header += ["Fewer at equal recall", "p (at equal recall)"]
    table = Table(
        "Does the first system hallucinate less than the second?",
        [*header, "Adjusted p"] if is_adjusted else header,
        explanation=sentences(
            f"Both tests count how many fewer {things} the first system invents in 100 captions. "
            "The first takes the captions whole. For the second we shorten them blindly until "
            f"both systems name equally many real {things}, in the way that does best for the "
            f"second system. The answer is yes only if both have p below {SIGNIFICANT}.",
            when(
                is_adjusted,
                "So must the adjusted p, which is the larger of the two, raised to allow for the "
                "number of pairs.",
            ),
        ),
        stem="hallucinates-less",
        kept_with_previous=(4, 6),
    )
    for pair, one in found.pairs.items():
        if tests := one.tests:
            answer = "yes" if one.hallucinates_less else "not shown"
            row: list[Cell] = [*fewer_first(pair, tests), answer]
            for test in (tests.in_all, tests.at_equal_recall):
                row += fewer_by(tests, test), overview.p_cell(test.p_value)
            if is_adjusted:
                row.append(overview.p_cell(tests.adjusted_p_value, tests.p_value))
            table.rows.append(row)
    return table if table.rows else None
