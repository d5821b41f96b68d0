"""Where a system's hallucinated objects are: by object, by sentence, and as it is cut shorter."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from blindcap.rendering.examples import Filter, SystemExamples
from blindcap.scoring.contract import Metric
from blindcap.scoring.corpus import Floats, Ints
from blindcap.scoring.estimate import Estimate
from blindcap.scoring.output import Output, Scores
from blindcap.scoring.statistics import Statistics
from blindcap.studies.core.audit import Audit, Scored
from blindcap.studies.core.results import (
    Comparison,
    SystemResult,
)
from blindcap.studies.core.study import Study
from blindcap.studies.hallucination.result import (
    AT_EQUAL_RECALL,
    HALLUCINATION,
    Cut,
    Hallucination,
    InSentence,
    ObjectCounts,
)
from blindcap.studies.hallucination.show import HallucinationView
from blindcap.text.sentences import split_sentences
from blindcap.text.tagged import tokens_of

if TYPE_CHECKING:
    from blindcap.scoring.chair.metric import Chair

_MOST_SENTENCES = 12  # Later ones count together with the last of these.


@dataclass(frozen=True)
class Audited:
    result: Hallucination
    rows: Ints
    cuts: list[Statistics]  # After one sentence, after two, and so on to the whole.
    objects: list[list[str]]  # For each image, the hallucinated ones.


def audit_hallucination(audit: Audit, chair: Chair, scored: Scored) -> Audited:
    findings = list(chair.findings(audit.predictions(scored)))
    ends = [
        list(accumulate(len(tokens_of(sentence).split()) for sentence in split_sentences(text)))
        for text in scored.texts.text
    ]
    sentences = min(max(map(len, ends)), _MOST_SENTENCES)
    by_object: dict[str, ObjectCounts] = defaultdict(lambda: ObjectCounts(0, 0))
    mentions, invented, captions = np.zeros((3, sentences), dtype=int)
    for finding, own_ends in zip(findings, ends, strict=True):
        captions[: len(own_ends)] += finding is not None
        for mention, is_invented in finding.judged if finding else ():
            place = min(bisect_right(own_ends[:-1], mention.start), sentences - 1)
            mentions[place] += 1
            invented[place] += is_invented
            by_object[mention.object].mentions += 1
            by_object[mention.object].hallucinated += is_invented

    cuts, points = [], []
    for count in range(1, sentences + 1):
        limits = [e[count - 1] if count < min(len(e), sentences) else 10**9 for e in ends]
        kept = (one and one.before(limit) for one, limit in zip(findings, limits, strict=True))
        cuts.append(Statistics({chair: chair.rows(list(kept))}))
        length = float(np.minimum(limits, scored.texts.words.lengths).mean())
        points.append(Cut(count, length, Scores(cuts[-1].totals())))
    result = Hallucination(
        by_object=dict(
            sorted(by_object.items(), key=lambda item: (-item[1].hallucinated, item[0]))
        ),
        by_sentence=[
            InSentence(wrong / named if named else None, named, wrong, having)
            for named, wrong, having in zip(
                *(a.tolist() for a in (mentions, invented, captions)), strict=True
            )
        ],
        when_cut=points,
    )
    objects = [
        [m.object for m, is_wrong in one.judged if is_wrong] if one else [] for one in findings
    ]
    return Audited(result, scored.rows, cuts, objects)


def at_equal_recall(audit: Audit, first: Audited, second: Audited, rows: Ints) -> Scores | None:
    """First minus second in CHAIRi, where both curves have the lower of the two whole recalls.

    None if the other system's first sentences alone recall more than that.
    """
    curves = []
    for system in (first, second):
        places = np.searchsorted(system.rows, rows)
        cuts = [Statistics({m: table[places] for m, table in c.rows.items()}) for c in system.cuts]
        estimates = audit.estimator.estimates(cuts)
        if not all(one.samples.keys() >= {"object_recall", "chair_i"} for one in estimates):
            return None
        curves.append([_with_samples(estimates, name) for name in ("object_recall", "chair_i")])
    recall = np.minimum(curves[0][0][:, -1], curves[1][0][:, -1])
    if any(recalls[0, 0] > recall[0] for recalls, _ in curves):
        return None
    one, other = (np.array(list(map(np.interp, recall, *curve))) for curve in curves)
    return Estimate(
        [], {"chair_i": float(one[0] - other[0])}, {"chair_i": (one - other)[1:]}
    ).scores


def _with_samples(along_the_curve: list[Estimate], name: str) -> Floats:
    """A row for the images themselves and one for each resample; a column for each cut."""
    return np.column_stack([np.append(e.values[name], e.samples[name]) for e in along_the_curve])


def _chair_among(metrics: Sequence[Metric]) -> Chair | None:
    from blindcap.scoring.chair.metric import Chair

    return next((metric for metric in metrics if isinstance(metric, Chair)), None)


class HallucinationStudy(Study):
    view = HallucinationView
    reserved_keys = ("hallucination",)

    def __init__(self, audit: Audit, earlier: Sequence[Study] = ()) -> None:
        super().__init__(audit, earlier)
        self._audited: dict[str, Audited] = {}

    @classmethod
    def is_wanted(cls, audit: Audit) -> bool:
        # Only a metric with labels can be CHAIR, and the others need not wait for its import.
        with_labels = [metric for metric in audit.metrics if metric.labelled_images]
        return bool(with_labels and _chair_among(with_labels))

    def add_to_system(self, name: str, entry: SystemResult) -> None:
        chair = _chair_among(self.audit.metrics)
        assert chair
        self._audited[name] = audit_hallucination(self.audit, chair, self.audit.scored[name])
        HALLUCINATION.add(entry, self._audited[name].result)

    def add_to_pair(self, pair: Comparison, first: Scored, second: Scored) -> None:
        both = self._audited[pair.first], self._audited[pair.second]
        if gap := at_equal_recall(self.audit, *both, first.rows):
            AT_EQUAL_RECALL.add(pair, gap)

    def add_to_examples(self, examples: SystemExamples, output: Output) -> None:
        audited = self._audited[examples.name]
        sentence = "Only where {system} hallucinates “{word}”, by that name or another."
        objects = self.audit.spread(audited.rows, audited.objects)
        examples.filters.append(Filter("object", sentence, objects))
