"""The tables of all systems' scores. Their columns follow from the metrics' outputs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from blindcap.reading.broken import broken_in_words
from blindcap.rendering.blocks import Answer, Drawing
from blindcap.rendering.cells import Cell, Number, count, number
from blindcap.rendering.prose import direction_note, heading, sentences, when
from blindcap.rendering.table import Table
from blindcap.scoring.output import Output
from blindcap.studies.core.overview import Overview, images_behind
from blindcap.studies.ranks.result import RankFindings, with_rank
from blindcap.support.errors import listed

_MOST_NAMED = 4  # Systems in one sentence.


class Column(NamedTuple):
    header: str
    cell: Callable[[str], Cell]  # From a system's name.


def _for_each(details: Mapping[str, str]) -> str:
    named = [f"{name} ({text})" for name, text in details.items()]
    rest = len(named) - _MOST_NAMED
    return listed(named if rest < 2 else [*named[:_MOST_NAMED], f"{rest} more systems"])


def _broken(overview: Overview) -> dict[str, str]:
    """Of each system that has any, the most first."""
    every = sorted(overview.systems.items(), key=lambda item: -sum(item[1].broken.values()))
    return {name: broken_in_words(one.broken) for name, one in every if any(one.broken.values())}


def caveats(overview: Overview) -> str:
    """What a reader of any table of scores must know about the captions behind it."""
    systems = overview.systems
    cleaned = [name for name, entry in systems.items() if entry.cleaned]
    failed = {name: f"{entry.failed:,}" for name, entry in systems.items() if entry.failed}
    broken = _broken(overview)
    fewer: dict[tuple[int, int], dict[str, None]] = {}
    for entry in systems.values():
        for output in overview.outputs_with("headline", "score"):
            if (scored := images_behind(entry, output)) < entry.images:
                fewer.setdefault((scored, entry.images), {})[output.label] = None
    return sentences(
        *(
            f"Only {scored:,} of the {overview.counted(images)} have a score under "
            f"{listed(list(labels))}."
            for (scored, images), labels in fewer.items()
        ),
        when(
            cleaned,
            "Text around the captions, such as reasoning, prompts or Markdown, was cleaned away "
            f"for {listed(cleaned)}.",
        ),
        when(broken, f"Broken captions are scored as they are: {_for_each(broken)}."),
        when(failed, f"Failed requests are left out: {_for_each(failed)}."),
        when(
            len(systems) > 1 and any(entry.lacks_too_many for entry in systems.values()),
            "A system that lacks over 2% is not ranked, since it may have failed on the hard "
            f"{overview.items}. Send those requests again.",
        ),
    )


def facts(overview: Overview) -> list[Column]:
    """The columns that stand beside any scores."""
    systems = overview.systems
    length = overview.output_named("length")
    columns = [Column("Length", lambda name: number(systems[name].scores, length))]

    def share_broken(name: str) -> Cell:
        entry = systems[name]
        return Number(sum(entry.broken.values()) / (entry.images * len(entry.runs or [None])))

    if _broken(overview) or not overview.has_references:
        columns.append(Column("Broken %", share_broken))
    if not overview.has_references:
        columns.append(
            Column("Repeats %", lambda n: Number(1 - systems[n].distinct / systems[n].images))
        )
    return columns


def terms(overview: Overview, outputs: Sequence[Output], ranks: RankFindings) -> str:
    entries = overview.systems.values()
    lengths = [entry.reference_length for entry in entries]
    span = " to ".join(dict.fromkeys(f"{end:.1f}" for end in (min(lengths), max(lengths))))
    runs = when(any(entry.runs for entry in entries), " and runs")
    return sentences(
        *dict.fromkeys(output.meaning for output in outputs),
        when(outputs and all(o.scale == 100 for o in outputs), "Scores are times 100."),
        f"Length is the mean number of words{when(any(lengths), f'; the references have {span}')}.",
        when(
            not overview.has_references,
            "Broken captions are empty, refused, looping, cut off or without words. A repeat is a "
            f"caption that the system had already given another {overview.item}.",
        ),
        when(
            any(entry.scores.intervals for entry in entries),
            f"Brackets hold 95% intervals over {overview.items}{runs}.",
        ),
        when(
            any(one.rank and one.rank[0] < one.rank[1] for one in ranks.systems.values()),
            "A rank such as 2–4 means that the tests cannot tell which of those places it has.",
        ),
    )


def _title(overview: Overview, ranks: RankFindings) -> str:
    is_ranked = sum(bool(one.rank) for one in ranks.systems.values()) > 1
    return f"Scores, ranked by {overview.lead.label}" if is_ranked else "Scores"


def scores_table(
    overview: Overview,
    ranks: RankFindings,
    outputs: Sequence[Output],
    more_columns: Sequence[Column] = (),
    more_terms: str = "",
) -> Table:
    """All systems in the order of the rankings. `more_columns` follow the first score."""
    systems = overview.systems
    scores = [Column(heading(o), partial(_score, overview, o)) for o in outputs]
    images = Column(overview.items.capitalize(), lambda name: count(systems[name].images))
    columns = [*scores[:1], *more_columns, *scores[1:], *facts(overview), images]
    table = Table(
        _title(overview, ranks),
        ["System", *(column.header for column in columns)],
        note=sentences(direction_note(outputs), overview.comparability, caveats(overview)),
        explanation=sentences(more_terms, terms(overview, outputs, ranks)),
        stem="scores",
    )
    for name, label in overview.labels.items():
        rank = ranks.systems[name].rank if name in ranks.systems and len(systems) > 1 else None
        table.rows.append([with_rank(label, rank), *(column.cell(name) for column in columns)])
    return table


def _score(overview: Overview, output: Output, name: str) -> Number:
    return number(overview.systems[name].scores, output)


def details_table(overview: Overview) -> Table | None:
    outputs = overview.outputs_with("detail")
    if not outputs:
        return None
    families = {output.family for output in outputs}
    return Table(
        when(len(families) == 1, outputs[0].family) or "Details",
        ["System", *map(heading, outputs)],
        [
            [label, *(_score(overview, output, name) for output in outputs)]
            for name, label in overview.labels.items()
        ],
        note=sentences(direction_note(outputs), overview.comparability),
        explanation=sentences(*dict.fromkeys(output.meaning for output in outputs)),
        stem="precisions",
    )


def runs_table(overview: Overview) -> Table | None:
    outputs = overview.tested_outputs
    table = Table(
        "Each run of the systems that have several",
        ["System", "Run", *map(heading, outputs)],
        explanation="A system's scores are the mean of its runs, and their intervals allow for "
        f"luck in the runs as well as in the {overview.items}.",
        stem="runs",
    )
    for name, entry in overview.systems.items():
        if entry.runs and entry.run_sources and entry.standard_deviation:
            rows = list(zip(entry.run_sources, entry.runs, strict=True))
            rows += [("mean", entry.scores), ("standard deviation", entry.standard_deviation)]
            for label, scores in rows:
                table.rows.append([name, label, *(number(scores, o, bare=True) for o in outputs)])
    return table if table.rows else None


def systems_drawing(overview: Overview) -> Drawing | None:
    from blindcap.studies.scores.figures import systems_figure

    if not overview.outputs_with("headline"):
        return None
    return Drawing("systems", "Each system's scores.", partial(systems_figure, overview))


def answer_without_ranks(overview: Overview) -> Answer | None:
    """Where there is no lead to name."""
    if overview.advice:
        return Answer("Why is there no ranking?", overview.advice)
    if overview.outputs_with("headline"):
        return None
    return Answer(
        "What can be said without references?",
        "Only how long, how broken and how repetitive the captions are. With "
        "--images, --metrics grounded and clip_score check them against the pictures.",
    )
