"""Where a system's hallucinated objects are: by object, by sentence, and as it is cut shorter."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Any

import numpy as np

from blindcap.rendering.examples import Filter, Line, Order, SystemExamples
from blindcap.scoring.contract import Metric
from blindcap.scoring.corpus import Floats, Ints
from blindcap.scoring.estimate import Estimate
from blindcap.scoring.output import Output, Scores
from blindcap.scoring.resampling import holm
from blindcap.scoring.statistics import Statistics
from blindcap.studies.core.audit import Audit, Scored
from blindcap.studies.core.results import (
    SIGNIFICANT,
    Comparison,
    Results,
    SystemResult,
)
from blindcap.studies.core.study import Study
from blindcap.studies.hallucination.result import (
    AT_EQUAL_RECALL,
    HALLUCINATES_LESS,
    HALLUCINATION,
    INVENTED_OBJECTS,
    MOST_SENTENCES,
    Cut,
    Hallucination,
    InSentence,
    ObjectCounts,
)
from blindcap.studies.hallucination.show import HallucinationView
from blindcap.studies.hallucination.verdict import Named, invented_objects
from blindcap.text.sentences import split_sentences
from blindcap.text.tagged import tokens_of

if TYPE_CHECKING:
    from blindcap.scoring.chair.metric import Chair
    from blindcap.scoring.chair.metric import Finding as Judged


@dataclass(frozen=True)
class Audited:
    result: Hallucination
    rows: Ints
    cuts: list[Statistics]  # After one sentence, after two, and so on to the whole.
    findings: list[Judged | None]  # For each image; None for one without labels.
    named: list[list[Named] | None]

    def named_in(self, rows: Ints) -> list[list[Named]]:
        """For those of these images that have labels."""
        captions = (self.named[place] for place in np.searchsorted(self.rows, rows))
        return [caption for caption in captions if caption is not None]


def _sentence_ends(caption: str) -> list[int]:
    """Among the caption's tokens."""
    return list(accumulate(len(tokens_of(part).split()) for part in split_sentences(caption)))


def _named(finding: Judged, ends: Sequence[int]) -> list[Named]:
    return [
        Named(mention.object, is_invented, bisect_right(ends[:-1], mention.start))
        for mention, is_invented in finding.judged
    ]


def _by_object(captions: Sequence[Sequence[Named]]) -> dict[str, ObjectCounts]:
    counts: dict[str, ObjectCounts] = defaultdict(lambda: ObjectCounts(0, 0))
    for mention in chain.from_iterable(captions):
        counts[mention.object].mentions += 1
        counts[mention.object].hallucinated += mention.is_invented
    return dict(sorted(counts.items(), key=lambda item: (-item[1].hallucinated, item[0])))


def _by_sentence(
    captions: Sequence[Sequence[Named]], lengths: Sequence[int], sentences: int
) -> list[InSentence]:
    """`lengths` are the captions' numbers of sentences."""
    in_each: list[list[bool]] = [[] for _ in range(sentences)]
    for mention in chain.from_iterable(captions):
        in_each[min(mention.sentence, sentences - 1)].append(mention.is_invented)
    return [
        InSentence(
            chair_i=sum(flags) / len(flags) if flags else None,
            mentions=len(flags),
            hallucinated=sum(flags),
            images=sum(length > number for length in lengths),
        )
        for number, flags in enumerate(in_each)
    ]


def audit_hallucination(audit: Audit, chair: Chair, scored: Scored) -> Audited:
    findings = list(chair.findings(audit.predictions(scored)))
    ends = list(map(_sentence_ends, scored.texts.text))
    sentences = min(max(map(len, ends)), MOST_SENTENCES)
    cuts = []
    points = []
    for number in range(1, sentences + 1):
        limits = [own[number - 1] if number < min(len(own), sentences) else 10**9 for own in ends]
        kept = [f and f.before(limit) for f, limit in zip(findings, limits, strict=True)]
        cuts.append(Statistics({chair: chair.rows(kept)}))
        length = float(np.minimum(limits, scored.texts.words.lengths).mean())
        points.append(Cut(number, length, Scores(cuts[-1].totals())))
    named = [_named(f, own) if f else None for f, own in zip(findings, ends, strict=True)]
    labelled = [caption for caption in named if caption is not None]
    lengths = [len(own) for own, finding in zip(ends, findings, strict=True) if finding]
    result = Hallucination(_by_object(labelled), _by_sentence(labelled, lengths, sentences), points)
    for finding in filter(None, findings):
        for mention in (
            m for m, is_invented in finding.judged if is_invented and m in finding.colours
        ):
            counts = result.by_object[mention.object]
            counts.of_them_colours = (counts.of_them_colours or 0) + 1
    telling = [
        caption and [mention for mention in caption if not chair.is_always_safe(mention.object)]
        for caption in named
    ]
    return Audited(result, scored.rows, cuts, findings, telling)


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
        captions = [audited.named_in(first.rows) for audited in both]
        if len(captions[0]) > 1:
            INVENTED_OBJECTS.add(pair, invented_objects(self.audit.tester, *captions))

    def conclude(self, results: Results) -> None:
        tested = [(p, tests) for p in results.comparisons if (tests := INVENTED_OBJECTS.of(p))]
        for pair in results.comparisons:
            HALLUCINATES_LESS.add(pair, None)
        p_values = holm([tests.p_value for _, tests in tested])
        for (pair, tests), adjusted in zip(tested, p_values, strict=True):
            tests.adjusted_p_value = adjusted
            if adjusted < SIGNIFICANT:
                HALLUCINATES_LESS.add(
                    pair, pair.second if tests.in_all.difference > 0 else pair.first
                )

    def add_to_examples(self, examples: SystemExamples, output: Output) -> None:
        audited = self._audited[examples.name]

        def for_each_image(value: Callable[[Judged], Any]) -> list[Any]:
            values = [value(finding) if finding else None for finding in audited.findings]
            return self.audit.spread(audited.rows, values)

        def invented(finding: Judged) -> list[tuple[str, int, int]]:
            mentions = (mention for mention, is_invented in finding.judged if is_invented)
            return [(m.object, m.start, m.end) for m in mentions if m not in finding.colours]

        sentence = "Only where {system} names “{word}”, by this or another word, and none is there."
        examples.filters.append(Filter("object", sentence, for_each_image(invented)))
        present = for_each_image(lambda finding: ", ".join(sorted(set(finding.present))) or "none")
        examples.lines.append(Line("objects that are there", present))
        counts = for_each_image(lambda finding: len({name for name, _, _ in invented(finding)}))
        fewest = [None if number is None else -number for number in counts]
        # CHAIRs is 0 or 1 for one caption, so these take the place of its two orders.
        chair = _chair_among(self.audit.metrics)
        is_shown = chair and output in chair.outputs
        examples.orders += [
            Order("best" if is_shown else "fewest", "Fewest invented objects", fewest),
            Order("worst" if is_shown else "most", "Most invented objects", counts),
        ]
