"""Why one system leads another: what each kind of difference between their captions is worth.

Its worth is the mean of what the one behind gains by taking it over, and what the one ahead loses
by giving it up. A hybrid caption is a little clumsy, and in that mean the cost of this cancels.
"""

from __future__ import annotations

import numpy as np

from blindcap.scoring.contract import Metric
from blindcap.scoring.corpus import Corpus, Vocabulary
from blindcap.scoring.inputs import Composed, Predictions
from blindcap.scoring.output import Output
from blindcap.scoring.statistics import Statistics
from blindcap.studies.comparison.hybrids import NONE, aligned, in_others_order, with_words_of
from blindcap.studies.comparison.result import (
    Cause,
    Explanation,
)
from blindcap.studies.core.audit import Audit, Scored
from blindcap.studies.core.results import Comparison
from blindcap.support.machine import in_threads

LENGTH, WORD_ORDER = "length", "word_order"
_SIZEABLE, _SURELY = 0.2, 0.1  # The least share of a named cause, and of its interval's low end.
_NEGLIGIBLE = 0.005  # A cause with a smaller share of the differing words is not measured.


def explained_score(audit: Audit) -> tuple[Metric, Output] | None:
    """The first main score that is quick enough to be taken of two dozen hybrids a pair."""
    quick = (metric for metric in audit.metrics if metric.is_quick)
    return next(((m, o) for m in quick for o in m.outputs if o.role == "headline"), None)


def explain(audit: Audit, pair: Comparison, first: Scored, second: Scored) -> Explanation:
    """The systems have the same images. A lead that is not clear gets no causes."""
    explained = explained_score(audit)
    if not explained or not pair.is_clear(explained[1]):
        return Explanation([])
    categories = audit.categories
    metric, output = explained
    is_first_ahead = (pair.difference.values[output.name] > 0) == output.higher_is_better
    ahead, behind = (first, second) if is_first_ahead else (second, first)
    prepared = audit.on(ahead.rows)
    references = prepared.references
    vocabulary = Vocabulary(references.texts.vocabulary)
    names = [*(category.name for category in categories), LENGTH, WORD_ORDER]
    one, other = aligned(
        vocabulary.encode(ahead.texts.tokens),
        vocabulary.encode(behind.texts.tokens),
        (ahead.texts.category_numbers(categories), behind.texts.category_numbers(categories)),
        names.index(LENGTH),
    )
    causes = np.concatenate([one.cause, other.cause])
    sizes = np.bincount(causes[causes != NONE], minlength=len(names))
    measured = [*np.flatnonzero(sizes > _NEGLIGIBLE * sizes.sum()).tolist(), len(names) - 1]

    def measure(words: Corpus) -> Statistics:
        return prepared.measure(Predictions(Composed(words, vocabulary), references), [metric])

    def hybrids(cause: int) -> list[Statistics]:
        if names[cause] == WORD_ORDER:
            return [measure(in_others_order(side)) for side in (other, one)]
        return [measure(with_words_of(*sides, cause)) for sides in ((other, one), (one, other))]

    prepared.counter(metric)  # What the threads share is made before they start.
    wholes = [Statistics({metric: system.statistics.rows[metric]}) for system in (ahead, behind)]
    mixed = [statistics for both in in_threads(hybrids, measured) for statistics in both]
    top, bottom, *estimates = audit.estimator.estimates([*wholes, *mixed])
    lead = top - bottom
    shares = []
    for cause, raised, lowered in zip(measured, estimates[::2], estimates[1::2], strict=True):
        worth = (raised - bottom).combined(top - lowered, lambda gain, loss: (gain + loss) / 2)
        share = (worth / lead).scores
        shares.append(Cause(names[cause], share.values[output.name], share.intervals[output.name]))
    shares.sort(key=lambda found: -found.share)
    named = [c for c in shares if c.share >= _SIZEABLE and c.interval[0] >= _SURELY]
    return Explanation(named, shares, output.name)
