"""The tables of the audit of hallucination."""

from __future__ import annotations

from collections.abc import Sequence

from blindcap.rendering.cells import (
    Cell,
    Number,
    Words,
    count,
)
from blindcap.rendering.prose import (
    sentences,
    when,
)
from blindcap.rendering.table import Table
from blindcap.studies.core import ranking
from blindcap.studies.core.ranking import labels
from blindcap.studies.core.results import (
    SIGNIFICANT,
    Comparison,
    Results,
)
from blindcap.studies.hallucination.result import (
    HALLUCINATES_LESS,
    HALLUCINATION,
    INVENTED_OBJECTS,
    MOST_SENTENCES,
    Hallucination,
    InventedObjects,
    PairedMean,
)

_LISTED_OBJECTS = 15


def by_sentence_table(results: Results) -> Table:
    table = Table(
        "How often objects are invented, by the sentence in which they are named",
        ["System", "Sentence", "Captions", "Mentions", "Invented", "CHAIRi ↓"],
        note="Captions counts those that are long enough to have such a sentence. CHAIRi is the "
        "share of the sentence's mentions of objects that are invented. It is unsure where there "
        "are few mentions.",
        stem="by-sentence",
    )
    for name, found in HALLUCINATION.by_system(results).items():
        for place, sentence in enumerate(found.by_sentence, 1):
            is_pooled = place == MOST_SENTENCES
            counts = sentence.images, sentence.mentions, sentence.hallucinated
            names: list[Cell] = [labels(results)[name], f"{place}{when(is_pooled, ' and later')}"]
            table.rows.append([*names, *map(count, counts), Number(sentence.chair_i)])
    return table


def by_object_table(name: str, found: Hallucination, stem: str) -> Table:
    table = Table(
        f"The objects that {name} invents most often",
        ["Object", "Invented", "All mentions", "Invented %"],
        note=sentences(
            "The figures count mentions, of which one caption can have several. Synonyms count "
            "together.",
            when(
                any(counts.of_them_colours for counts in found.by_object.values()),
                "“Orange” as a colour is left out here, although the CHAIR scores count it as "
                "the fruit, as published figures do.",
            ),
        ),
        stem=stem,
    )
    for word, counts in found.most_invented[:_LISTED_OBJECTS]:
        row: list[Cell] = [Words(name, "", "object", [(word, None)])]
        row += count(counts.hallucinated), count(counts.mentions)
        table.rows.append([*row, Number(counts.hallucinated / counts.mentions)])
    return table


def fewer_first(pair: Comparison, tests: InventedObjects) -> tuple[str, str]:
    """The system that invents fewer objects in all, and the other."""
    return (pair.second, pair.first) if tests.in_all.difference > 0 else (pair.first, pair.second)


def fewer_by(tests: InventedObjects, test: PairedMean) -> Number:
    """How many fewer that system invents in 100 captions."""
    sign = 1 if tests.in_all.difference > 0 else -1
    return Number(sign * test.difference, sorted(sign * end for end in test.interval))


def tests_table(results: Results, pairs: Sequence[Comparison]) -> Table:
    is_adjusted = len(results.comparisons) > 1
    header = ["First", "Second", "Fewer in all", "p (in all)"]
    header += ["Fewer at equal recall", "p (at equal recall)"]
    header += ["Adjusted p", "Answer"] if is_adjusted else ["Answer"]
    table = Table("Does the first system hallucinate less than the second?", header)
    table.note = sentences(
        "Both tests count how many fewer objects the first system invents in 100 captions, with "
        "each object counted once in a caption. The first test takes the captions whole. Saying "
        "less would be enough to pass it, so for the second test we shorten captions blindly until "
        "both systems name equally many real objects. We try stopping early, reading the second "
        "system's sentences backwards, and dropping its words at random, and show the way that "
        "does best for the second system. The answer is yes only if both tests favour the first "
        f"system with p below {SIGNIFICANT}.",
        when(
            is_adjusted,
            "The adjusted p is the larger of the two, raised to allow for the number of pairs, and "
            "it must be below that too.",
        ),
    )
    for pair in pairs:
        if tests := INVENTED_OBJECTS.of(pair):
            row: list[Cell] = [*fewer_first(pair, tests)]
            for test in (tests.in_all, tests.at_equal_recall):
                row += fewer_by(tests, test), ranking.p_cell(results, test.p_value)
            if is_adjusted:
                row.append(ranking.p_cell(results, tests.adjusted_p_value, tests.p_value))
            table.rows.append([*row, "yes" if HALLUCINATES_LESS.of(pair) else "not shown"])
    return table
