"""The verdict on hallucination and the objects that a system invents, in sentences."""

from __future__ import annotations

from functools import partial

from blindcap.rendering.blocks import Drawing
from blindcap.rendering.cells import Number
from blindcap.rendering.prose import sentences, when, with_interval
from blindcap.scoring.paired import SIGNIFICANT, Pair
from blindcap.studies.core.overview import Overview
from blindcap.studies.hallucination.result import HallucinationFindings
from blindcap.studies.hallucination.tables import fewer_by, fewer_first
from blindcap.support.errors import counted, listed

CREDIT = "CHAIR is by Rohrbach et al., “Object Hallucination in Image Captioning” (2018)."
_BY_A_MODEL = (
    "A fact counts as invented where grounded's model marks it false, which it may do wrongly."
)
_NAMED_OBJECTS = 3
_FEWEST_MENTIONS = 100  # A sentence with fewer has too unsure a CHAIRi to be quoted.


def most_invented(overview: Overview, found: HallucinationFindings, name: str) -> str:
    if name not in found.systems:
        return ""
    own = found.systems[name].hallucination
    worst = [f"{word} ({counted(n.hallucinated, 'time')})" for word, n in own.most_invented]
    if not worst:
        return (
            f"Of the objects that CHAIR knows, {name} names none that is not in its "
            f"{overview.item}."
        )
    text = f"The objects that {name} invents most often are {listed(worst[:_NAMED_OBJECTS])}."
    if len(worst) == 1:
        text = f"The only object that {name} invents is {worst[0]}."
    numbered = enumerate(own.by_sentence, 1)
    sure = [(place, counts) for place, counts in numbered if counts.mentions >= _FEWEST_MENTIONS]
    if len(sure) < 2:
        return text
    (early, of_early), (late, of_late) = sure[0], sure[-1]
    return (
        f"{text} In sentence {early} of its captions, {Number(of_early.chair_i)}% of the mentions "
        f"of objects are invented, and in sentence {late}, {Number(of_late.chair_i)}%."
    )


def verdict(overview: Overview, found: HallucinationFindings, pair: Pair) -> str:
    if pair not in found.pairs:
        return ""
    tests, things = found.pairs[pair].tests, found.pairs[pair].things
    if not tests:
        return when(
            any(overview.systems[name].runs for name in pair),
            f"Whether {pair[0]} or {pair[1]} hallucinates less is tested only between single runs.",
        )
    fewer, more = fewer_first(pair, tests)
    in_all = with_interval(fewer_by(tests, tests.in_all), f" fewer {things} in 100 captions")
    if found.pairs[pair].hallucinates_less:
        return (
            f"{fewer} hallucinates less than {more}. It invents {in_all}, and still "
            f"{with_interval(fewer_by(tests, tests.at_equal_recall), ' fewer')} when both name "
            f"equally many real {things}."
        )
    if not tests.in_all.difference:
        return (
            f"Neither is shown to hallucinate less: on these {overview.items}, {fewer} and {more} "
            f"invent equally many {things}."
        )
    doubt = f"these {overview.items} cannot tell that from saying less"
    if tests.in_all.p_value >= SIGNIFICANT:
        doubt = "that could be chance"
    elif tests.p_value < SIGNIFICANT:
        doubt = "among so many pairs of systems, that could be chance"
    elif tests.shortened_by == "dropping each object":
        doubt += ", or from using words that CHAIR does not know"
    return (
        f"{fewer} is not shown to hallucinate less than {more}. It invents {in_all}, but {doubt}."
    )


def all_verdicts(overview: Overview, found: HallucinationFindings) -> str:
    """For any number of pairs."""
    by_model = when(any(one.invented_facts for one in found.pairs.values()), _BY_A_MODEL)
    if len(found.pairs) == 1:
        return sentences(verdict(overview, found, next(iter(found.pairs))), by_model)
    shown = [
        f"{name} hallucinates less than {listed(others)}."
        for name in overview.labels
        if (others := beaten_by(found, name))
    ]
    rest = "No other pair shows" if shown else "No pair shows"
    return sentences(
        *shown,
        when(
            not all(one.hallucinates_less for one in found.pairs.values()),
            f"{rest} that one system hallucinates less, beyond what chance or saying less can do.",
        ),
        by_model,
    )


def beaten_by(found: HallucinationFindings, name: str) -> list[str]:
    """The systems than which this one is shown to hallucinate less."""
    won = (pair for pair, one in found.pairs.items() if one.hallucinates_less == name)
    return [pair[pair[0] == name] for pair in won]


def curves_drawing(overview: Overview, found: HallucinationFindings) -> Drawing:
    from blindcap.studies.hallucination.figures import curves_figure

    return Drawing(
        "curves",
        "Each line shows one system's captions cut after one sentence, after two, and so on. "
        "Further right, they name more of the real objects. Higher up, more of their mentions are "
        "invented.",
        partial(curves_figure, overview, found),
    )
