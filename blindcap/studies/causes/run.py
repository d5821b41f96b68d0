"""Why one system leads another: what each kind of difference between their captions is worth.

Its worth is the mean of what the one behind gains by taking it over, and what the one ahead loses
by giving it up. A hybrid caption is a little clumsy, and in that mean the cost of this cancels.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from blindcap.scoring.contract import Metric
from blindcap.scoring.corpus import Ints, Vocabulary
from blindcap.scoring.equal_length import Cutter
from blindcap.scoring.estimate import Estimate
from blindcap.scoring.inputs import Composed, Predictions
from blindcap.scoring.meter import Meter, Scored
from blindcap.scoring.output import Output
from blindcap.scoring.statistics import Statistics
from blindcap.studies.causes.hybrids import (
    NONE,
    Side,
    aligned,
    facing_empty,
    in_others_order,
    surplus,
    with_words_of,
)
from blindcap.studies.causes.result import (
    EMPTY,
    EXTRA_WORDS,
    LENGTH,
    SIZEABLE,
    SURELY,
    WORD_ORDER,
    Cause,
    CauseFindings,
    Explanation,
    is_sizeable,
)
from blindcap.studies.core.inputs import Rows
from blindcap.studies.core.overview import Comparison, Overview
from blindcap.studies.core.results import Findings
from blindcap.support import progress
from blindcap.support.machine import in_threads
from blindcap.text.tagging.categories import Category

_NEGLIGIBLE = 0.005  # A cause with a smaller share of the differing words is not measured.
# A lead whose interval reaches below this share of it is too near zero to be divided by.
_FIRM_LEAD = 0.3
_LONGER = 1.05  # Below this ratio of mean lengths, length is no cause.
_MOSTLY_ONE = 0.7  # Where one category has this share of the surplus words, it is their cause.
# So are several, if they have this share, and each lacks far more of its words than the others do.
_MOSTLY_SEVERAL = 0.85
_FAR_MORE = 4
_MOSTLY_AT_THE_END = 0.9


def _explained_score(meter: Meter) -> tuple[Metric, Output] | None:
    """The first main score that is quick enough to be taken of two dozen hybrids a pair."""
    quick = (metric for metric in meter.metrics if metric.is_quick)
    return next(((m, o) for m in quick for o in m.outputs if o.role == "headline"), None)


def _is_of_few_categories(of_surplus: Ints, of_all: Ints) -> bool:
    """From the categories of the surplus words and of all the longer captions' words: whether the
    shorter captions lack certain kinds of word, and are not just shorter."""
    totals = np.bincount(of_all + 1)  # The first counts the words of no category.
    lacking = np.bincount(of_surplus + 1, minlength=len(totals))[: len(totals)]
    if lacking[1:].max(initial=0) >= _MOSTLY_ONE * lacking.sum():
        return True
    is_hit = lacking * totals.sum() > totals * lacking.sum()
    is_hit[0] = False
    if lacking[is_hit].sum() < _MOSTLY_SEVERAL * lacking.sum():
        return False
    usual_rate = lacking[~is_hit].sum() / max(1, totals[~is_hit].sum())
    return bool((lacking[is_hit] / totals[is_hit]).min() > _FAR_MORE * usual_rate)


def _blame_length_and_emptiness(
    sides: Sequence[Side], categories: Sequence[Ints], names: Sequence[str]
) -> None:
    """Take the words out of their categories that are only there because a caption is longer."""
    are_unanswered = [facing_empty(*both) for both in (sides, sides[::-1])]
    sizes = [int((~flags).sum()) for flags in are_unanswered]
    if max(sizes) > _LONGER * min(sizes):
        longer = int(np.argmax(sizes))
        extra = surplus(sides[longer], sides[1 - longer])
        corpus = sides[longer].corpus
        place = extra - corpus.starts[corpus.caption[extra]]
        is_at_end = place >= sides[1 - longer].corpus.lengths[corpus.caption[extra]]
        # Words that run on past the other caption's end are length, whatever their kind.
        runs_on = is_at_end.sum() >= _MOSTLY_AT_THE_END * len(extra)
        if runs_on or not _is_of_few_categories(sides[longer].cause[extra], categories[longer]):
            sides[longer].cause[extra] = names.index(LENGTH)
    for side, flags in zip(sides, are_unanswered, strict=True):
        side.cause[flags] = names.index(EMPTY)


def _hybrids(
    meter: Meter, categories: Sequence[Category], metric: Metric, ahead: Scored, behind: Scored
) -> dict[str, list[Statistics]]:
    """By cause: the system behind with the other's words of it, and the one ahead without them."""
    prepared = meter.on(ahead.rows)
    vocabulary = Vocabulary(prepared.references.texts.vocabulary)
    names = [*(category.name for category in categories), LENGTH, EMPTY, WORD_ORDER]
    of_ahead, of_behind = (s.texts.category_numbers(categories) for s in (ahead, behind))
    better, worse = aligned(
        vocabulary.encode(ahead.texts.tokens),
        vocabulary.encode(behind.texts.tokens),
        (of_ahead, of_behind),
    )
    _blame_length_and_emptiness([better, worse], [of_ahead, of_behind], names)
    causes = np.concatenate([better.cause, worse.cause])
    sizes = np.bincount(causes[causes != NONE], minlength=len(names))
    measured = [*np.flatnonzero(sizes > _NEGLIGIBLE * sizes.sum()).tolist(), len(names) - 1]

    def measure(system: Scored, base: Side, donor: Side, cause: int) -> Statistics:
        if names[cause] == WORD_ORDER:
            words = in_others_order(base)
            changed = base.corpus.captions_with(words.words != base.corpus.words)
        else:
            words = with_words_of(base, donor, cause)
            changed = base.corpus.captions_with(base.cause == cause)
            changed |= donor.corpus.captions_with(donor.cause == cause)
        hybrid = Predictions(Composed(words, vocabulary), prepared.references)
        rows = np.flatnonzero(changed)
        return prepared.measure_changed(hybrid, rows, system.statistics, [metric])

    def both_ways(cause: int) -> list[Statistics]:
        return [measure(behind, worse, better, cause), measure(ahead, better, worse, cause)]

    prepared.counter(metric)  # What the threads share is made before they start.
    return dict(zip((names[c] for c in measured), in_threads(both_ways, measured), strict=True))


def _cutting_agrees(
    rows: Rows, cutter: Cutter, metric: Metric, both: Sequence[Scored], lead: Estimate, share: float
) -> bool:
    """Whether cutting both to equal length clearly takes away at least half of length's share."""
    name = next(output.name for output in metric.outputs if output.role == "headline")
    cut = cutter.at_shortest(both, counts_empty=False, metrics=[metric])
    of_ahead, of_behind = rows.estimator.estimates(cut)
    gone = ((lead - (of_ahead - of_behind)) / lead).scores
    is_enough = gone.values[name] >= max(SIZEABLE, min(share, 1) / 2)
    return is_enough and gone.intervals[name][0] >= SURELY


def _explain(
    rows: Rows,
    cutter: Cutter,
    categories: Sequence[Category],
    pair: Comparison,
    on_common_images: Mapping[str, Scored],
) -> Explanation:
    """A lead that is not clear gets no causes."""
    explained = _explained_score(rows.meter)
    if not explained or not pair.test.is_clear(explained[1]):
        return Explanation([])
    metric, output = explained
    low, high = pair.test.difference.intervals[output.name]
    size = abs(pair.test.difference.values[output.name])
    if low * high <= 0 or min(abs(low), abs(high)) < _FIRM_LEAD * size:
        return Explanation([], causes_of=output.name)

    names = pair.names if pair.test.favours_first(output) else pair.names[::-1]
    systems = [on_common_images[name] for name in names]
    hybrids = _hybrids(rows.meter, categories, metric, *systems)
    wholes = [Statistics({metric: system.statistics.rows[metric]}) for system in systems]
    mixed = [statistics for both in hybrids.values() for statistics in both]
    top, bottom, *estimates = rows.estimator.estimates([*wholes, *mixed])
    lead = top - bottom
    shares = []
    for name, raised, lowered in zip(hybrids, estimates[::2], estimates[1::2], strict=True):
        worth = (raised - bottom).combined(top - lowered, lambda gain, loss: (gain + loss) / 2)
        share = (worth / lead).scores
        points = worth.scores
        cause = Cause(
            cause=name,
            share=share.values[output.name],
            interval=share.intervals[output.name],
            points=output.direction * points.values[output.name],
            points_interval=sorted(output.direction * end for end in points.intervals[output.name]),
        )
        is_long = name == LENGTH and cause.share >= SIZEABLE
        if is_long and not _cutting_agrees(rows, cutter, metric, systems, lead, cause.share):
            cause = replace(cause, cause=EXTRA_WORDS)
        shares.append(cause)
    shares.sort(key=lambda cause: -cause.share)
    named = [cause for cause in shares if cause.cause != EXTRA_WORDS and is_sizeable(cause)]
    return Explanation(named, shares, output.name)


def causes(rows: Rows, overview: Overview, categories: Sequence[Category]) -> CauseFindings:
    """For the pairs of single runs."""
    single = {name for name, scored in rows.systems.items() if not scored.more_runs}
    found = {}
    for pairs, systems in rows.on_common_images(filter(single.issuperset, overview.comparisons)):
        cutter = Cutter(rows.meter)
        for pair in pairs:
            progress.step(f"Explaining {' and '.join(pair)}", 1 / len(rows.systems))
            found[pair] = _explain(rows, cutter, categories, overview.comparisons[pair], systems)
    return Findings(pairs=found)
