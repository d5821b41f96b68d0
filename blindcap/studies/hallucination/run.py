"""Where a system's hallucinated objects are: by object, by sentence, and as it is cut shorter."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, compress
from typing import TYPE_CHECKING

import numpy as np

from blindcap.scoring.contract import Metric
from blindcap.scoring.corpus import Floats, Ints
from blindcap.scoring.costly import CachedAnswers
from blindcap.scoring.estimate import Estimate, Estimator
from blindcap.scoring.meter import Meter, Scored, common_rows
from blindcap.scoring.output import Scores
from blindcap.scoring.paired import SIGNIFICANT, Pair
from blindcap.scoring.resampling import holm
from blindcap.scoring.statistics import Statistics
from blindcap.studies.core.inputs import Rows
from blindcap.studies.core.overview import Overview
from blindcap.studies.core.results import Findings
from blindcap.studies.hallucination.result import (
    MOST_SENTENCES,
    Cut,
    Hallucination,
    HallucinationFindings,
    ImageObjects,
    InSentence,
    InventedObjects,
    ObjectCounts,
    PairHallucination,
    SystemHallucination,
)
from blindcap.studies.hallucination.verdict import Named, invented_objects
from blindcap.text.sentences import split_sentences
from blindcap.text.tagged import tokens_of

if TYPE_CHECKING:
    from blindcap.scoring.chair.metric import Chair
    from blindcap.scoring.chair.metric import Finding as Judged


@dataclass(frozen=True)
class _Audited:
    result: SystemHallucination
    scored: Scored
    cuts: list[Statistics]  # After one sentence, after two, and so on to the whole.
    telling: list[list[Named] | None]  # For the verdict. None for an image without labels.

    def labelled_in(self, rows: Ints) -> tuple[list[list[Named]], list[str]]:
        """The mentions and the tokens, for those of these images that have labels."""
        places = np.searchsorted(self.scored.rows, rows)
        labelled = [place for place in places if self.telling[place] is not None]
        tokens = self.scored.texts.tokens
        return [self.telling[p] or [] for p in labelled], [tokens[p] for p in labelled]


def _sentence_ends(caption: str) -> list[int]:
    """Among the caption's tokens."""
    return list(accumulate(len(tokens_of(part).split()) for part in split_sentences(caption)))


def _named(finding: Judged, ends: Sequence[int]) -> list[Named]:
    return [
        Named(mention.object, is_invented, bisect_right(ends[:-1], mention.start), mention.start)
        for mention, is_invented in finding.judged
    ]


def _by_object(findings: Sequence[Judged]) -> dict[str, ObjectCounts]:
    judged = [(m, is_invented, m in f.colours) for f in findings for m, is_invented in f.judged]
    mentions = Counter(mention.object for mention, _, _ in judged)
    invented = Counter(mention.object for mention, is_invented, _ in judged if is_invented)
    colours = Counter(m.object for m, is_invented, is_colour in judged if is_invented and is_colour)
    return {
        name: ObjectCounts(mentions[name], invented[name], colours.get(name))
        for name in sorted(mentions, key=lambda name: (-invented[name], name))
    }


def _without_colours(finding: Judged) -> Judged:
    return finding._replace(
        judged=[both for both in finding.judged if both[0] not in finding.colours]
    )


def _image_objects(finding: Judged) -> ImageObjects:
    invented = [m for m, is_invented in _without_colours(finding).judged if is_invented]
    return ImageObjects(
        sorted(set(finding.present)), [(m.object, m.start, m.end) for m in invented]
    )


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


def _audit(meter: Meter, chair: Chair, scored: Scored) -> _Audited:
    findings = list(chair.findings(meter.predictions(scored)))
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
    labelled = [(f, own) for f, own in zip(findings, ends, strict=True) if f]
    by_sentence = _by_sentence(
        [_named(*both) for both in labelled], [len(own) for _, own in labelled], sentences
    )
    result = Hallucination(_by_object([f for f, _ in labelled]), by_sentence, points)
    images = [_image_objects(finding) if finding else None for finding in findings]
    telling = [
        [m for m in _named(_without_colours(f), own) if not chair.is_always_safe(m.object)]
        if f
        else None
        for f, own in zip(findings, ends, strict=True)
    ]
    return _Audited(SystemHallucination(result, images), scored, cuts, telling)


def _at_equal_recall(estimator: Estimator, both: Sequence[_Audited], rows: Ints) -> Scores | None:
    """First minus second in CHAIRi, where both curves have the lower of the two whole recalls.

    None if the other system's first sentences alone recall more than that.
    """
    curves = []
    for system in both:
        places = np.searchsorted(system.scored.rows, rows)
        estimates = estimator.estimates([cut.take(places) for cut in system.cuts])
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


def _pairs(
    rows: Rows, overview: Overview, audited: Mapping[str, _Audited]
) -> dict[Pair, PairHallucination]:
    """Only single runs are tested."""
    tester = replace(rows.estimator, resamples=overview.swaps)
    gaps, tests = {}, {}
    for pair in overview.comparisons:
        both = [audited[name] for name in pair]
        if not any(system.scored.more_runs for system in both):
            images = common_rows(both[0].scored, both[1].scored)
            gaps[pair] = _at_equal_recall(rows.estimator, both, images)
            (first, first_tokens), (second, tokens) = (one.labelled_in(images) for one in both)
            if len(first) > 1:
                tests[pair] = invented_objects(tester, first, second, (first_tokens, tokens))
    found = {pair: PairHallucination(None, gaps.get(pair)) for pair in overview.comparisons}
    for pair, (fewer, adjusted) in _decided(tests).items():
        found[pair] = PairHallucination(fewer, gaps[pair], adjusted)
    return found


def _decided(
    tests: Mapping[Pair, InventedObjects],
) -> dict[Pair, tuple[str | None, InventedObjects]]:
    """The system that hallucinates less, if any, and the tests allowing for the other pairs."""
    found = {}
    for pair, p in zip(tests, holm([test.p_value for test in tests.values()]), strict=True):
        fewer = pair[1] if tests[pair].in_all.difference > 0 else pair[0]
        found[pair] = fewer if p < SIGNIFICANT else None, replace(tests[pair], adjusted_p_value=p)
    return found


def _marked_facts(meter: Meter, metric: Metric, scored: Scored) -> dict[int, list[Named]]:
    """By the row of each image that was scored, the facts marked true or false, in their order."""
    ends = list(map(_sentence_ends, scored.texts.text))
    captions: list[list[Named]] = [[] for _ in ends]
    for marks in CachedAnswers(metric, metric.prepare(meter.references)).marks(
        meter.predictions(scored)
    ):
        if marks.kind.tone != "neutral":
            for (place, start, _), statement in zip(marks.spans(), marks.notes or [], strict=True):
                sentence = bisect_right(ends[place][:-1], start)
                captions[place].append(Named(statement, marks.kind.tone == "bad", sentence, start))
    is_scored = map(np.any, scored.statistics.rows[metric])
    return {
        int(row): sorted(caption, key=lambda fact: (fact.start, fact.object))
        for row, caption in compress(zip(scored.rows, captions, strict=True), is_scored)
    }


def _by_pictures(rows: Rows, overview: Overview, metric: Metric) -> HallucinationFindings:
    tester = replace(rows.estimator, resamples=overview.swaps)
    single = {name: scored for name, scored in rows.systems.items() if not scored.more_runs}
    facts = {name: _marked_facts(rows.meter, metric, scored) for name, scored in single.items()}
    tests = {}
    for pair in filter(set(single).issuperset, overview.comparisons):
        first, second = (facts[name] for name in pair)
        if len(images := sorted(first.keys() & second.keys())) > 1:
            one, other = ([side[image] for image in images] for side in (first, second))
            tests[pair] = invented_objects(tester, one, other)
    decided = _decided(tests).items()
    return Findings(
        {}, {pair: PairHallucination(fewer, invented_facts=test) for pair, (fewer, test) in decided}
    )


def hallucination(rows: Rows, overview: Overview) -> HallucinationFindings:
    """From CHAIR's labels, or else from grounded's marks. Empty without either metric."""
    for metric in (metric for metric in rows.meter.metrics if metric.labelled_images):
        # Only such a metric can be CHAIR, and others need not wait for its import.
        from blindcap.scoring.chair.metric import Chair

        if isinstance(metric, Chair):
            audited = {name: _audit(rows.meter, metric, one) for name, one in rows.systems.items()}
            systems = {name: one.result for name, one in audited.items()}
            return Findings(systems, _pairs(rows, overview, audited))
    for metric in rows.meter.metrics:
        if metric.needs_pictures and metric.key == "grounded" and overview.comparisons:
            return _by_pictures(rows, overview, metric)
    return Findings()
