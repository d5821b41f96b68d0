"""How well metrics agree with people, on rated captions and on compared pairs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from blindcap.reading.judgments import Judgments
from blindcap.reading.pictures import Pictures
from blindcap.scoring.contract import Metric, ratio
from blindcap.scoring.corpus import Floats
from blindcap.scoring.estimate import Estimator
from blindcap.scoring.inputs import References
from blindcap.scoring.output import Output
from blindcap.scoring.resampling import bootstrap_weights, holm, interval
from blindcap.scoring.statistics import Prepared, Statistics
from blindcap.scoring.withheld import only_for_any_language
from blindcap.studies.agreement.correlation import Correlation
from blindcap.studies.agreement.result import AgreementSet, MetricComparison
from blindcap.support.errors import BlindcapError
from blindcap.support.notices import warn
from blindcap.text.language import ENGLISH, Language, is_visibly_not_english

_RESAMPLES_AT_ONCE = 8  # Few enough to stay in the processor's cache.
_NOISE = 1e-6
_KIND = "kind:"

# From weights of the judged rows, as (rows, resamples), to each statistic in each resample.
Agreement = Callable[[Floats], dict[str, Floats]]


def _judged_statistics(
    judgments: Judgments, metrics: Sequence[Metric], pictures: Pictures | None, language: Language
) -> Statistics:
    """A row for every caption: the rated ones, or all first ones and then all second ones.

    For document frequencies, each rated caption counts as an image of its own, as in published
    figures. Among compared pairs, each set of references counts once.
    """
    rows = judgments.rows
    number_of: dict[tuple[str, tuple[str, ...]], int] = {}
    sides = len(rows[0].captions)
    groups = ((row.image, row.references_of(side)) for side in range(sides) for row in rows)
    numbers = [number_of.setdefault(group, len(number_of)) for group in groups]
    distinct = References.of(
        [image for image, _ in number_of],
        [group for _, group in number_of],
        pictures=pictures,
        language=language,
    )
    language.check(judgments.source, distinct.texts.text)
    references = distinct.take(np.array(numbers))
    predictions = references.predicted(
        [row.captions[side] for side in range(sides) for row in rows]
    )
    language.check(judgments.source, predictions.texts.text)
    documents = references if judgments.is_rated else distinct
    if language.is_english and is_visibly_not_english(distinct.texts.text):
        metrics = only_for_any_language(metrics, judgments.source)
    statistics = Prepared(metrics, documents).measure(predictions)
    statistics.check_keys()
    return statistics


def _answered(judgments: Judgments, statistics: Statistics) -> tuple[Judgments, Statistics]:
    """Without the rows for which a costly metric gave no score."""
    has_score = np.ones(len(statistics), dtype=bool)
    for metric, rows in statistics.rows.items():
        if metric.is_costly:
            has_score &= rows.any(axis=1)
    by_side = has_score.reshape(-1, len(judgments.rows))
    is_kept = np.asarray(by_side.all(axis=0))
    if is_kept.all():
        return judgments, statistics
    if not is_kept.any():
        raise BlindcapError(f"{judgments.source}: no row got a score for all its captions.")
    warn(
        "{rows:row} got no score, and all metrics leave those out.",
        about=judgments.source,
        rows=int((~is_kept).sum()),
    )
    kept = [row for row, keeps in zip(judgments.rows, is_kept, strict=True) if keeps]
    places = np.flatnonzero(np.tile(is_kept, len(by_side)))
    return replace(judgments, rows=kept), statistics.take(places)


def _ranked_scores(judgments: Judgments, statistics: Statistics) -> dict[Output, Floats]:
    """Each output for every caption, turned so that higher is better."""
    scores, found = statistics.per_image(), {}
    for output in (output for output in statistics.outputs if output.role in ("headline", "score")):
        if np.isnan(scores[output.name]).any():
            warn(
                "{score} is left out, since some rows have no value.",
                about=judgments.source,
                score=output.label,
            )
        else:
            found[output] = _with_ties(scores[output.name]) * (1 if output.higher_is_better else -1)
    return found


def _with_ties(scores: Floats) -> Floats:
    """Scores that differ only by the rounding of single precision, made equal."""
    order = np.argsort(scores)
    ordered = scores[order]
    is_new = np.append(True, ~np.isclose(ordered[1:], ordered[:-1], rtol=_NOISE, atol=0))
    tied = np.empty_like(scores)
    tied[order] = ordered[is_new][np.cumsum(is_new) - 1]
    return tied


def _of_ratings(judgments: Judgments, scores: Floats) -> Agreement:
    """Each rating is a row of its own."""
    owner = np.repeat(np.arange(len(scores)), [len(row.ratings) for row in judgments.rows])
    ratings = np.array([rating for row in judgments.rows for rating in row.ratings])
    correlation = Correlation(scores[owner], ratings)
    return lambda weights: correlation.of(weights[owner])


def _of_preferences(judgments: Judgments, scores: Floats) -> Agreement:
    """The share of comparisons that the preferred caption wins; a tie counts half."""
    first, second = np.split(scores, 2)
    first_wins = np.where(first == second, 0.5, first > second)
    right = np.where([row.preferred == 0 for row in judgments.rows], first_wins, 1 - first_wins)
    kinds = np.array([row.kind for row in judgments.rows])
    members = {"accuracy": np.ones(len(right))}
    members |= {_KIND + kind: 1.0 * (kinds == kind) for kind in sorted(set(kinds.tolist()) - {""})}
    return lambda weights: {
        name: ratio((right * rows) @ weights, rows @ weights) for name, rows in members.items()
    }


def _shaped(values: dict[str, Any]) -> dict[str, Any]:
    values = {n: None if isinstance(v, float) and np.isnan(v) else v for n, v in values.items()}
    by_kind = {n.removeprefix(_KIND): v for n, v in values.items() if n.startswith(_KIND)}
    plain = {name: value for name, value in values.items() if not name.startswith(_KIND)}
    return plain | ({"by_kind": by_kind} if "accuracy" in values else {})


def agreement(
    judgments: Judgments,
    metrics: Sequence[Metric],
    estimator: Estimator,
    pictures: Pictures | None = None,
    language: Language = ENGLISH,
) -> tuple[AgreementSet, list[Output]]:
    """The agreement, and the outputs that the metrics turned out to give."""
    measure = _of_ratings if judgments.is_rated else _of_preferences
    statistics = _judged_statistics(judgments, metrics, pictures, language)
    judgments, statistics = _answered(judgments, statistics)
    agreements = {
        o.name: measure(judgments, s) for o, s in _ranked_scores(judgments, statistics).items()
    }
    images, image_of_row = np.unique([row.image for row in judgments.rows], return_inverse=True)
    everything = np.ones((len(image_of_row), 1))
    values = {
        name: {statistic: float(value[0]) for statistic, value in of(everything).items()}
        for name, of in agreements.items()
    }
    blocks: dict[str, list[dict[str, Floats]]] = {name: [] for name in agreements}
    resamples = estimator.resamples if len(images) > 1 else 0
    for block in bootstrap_weights(len(images), resamples, estimator.seed):
        for start in range(0, len(block), _RESAMPLES_AT_ONCE):
            weights = np.ascontiguousarray(block[start : start + _RESAMPLES_AT_ONCE].T)[
                image_of_row
            ]
            for name, of in agreements.items():
                blocks[name].append(of(weights))
    samples = {
        name: {
            statistic: np.concatenate([part[statistic] for part in parts]) for statistic in parts[0]
        }
        for name, parts in blocks.items()
        if parts
    }
    entries = {name: _shaped(of_output) for name, of_output in values.items()}
    for name, of_output in samples.items():
        entries[name]["intervals"] = _shaped(interval(of_output))
    headlines = [o.name for o in statistics.outputs if o.role == "headline" and o.name in samples]
    found = AgreementSet(
        rows=len(judgments.rows),
        images=len(images),
        statistic=judgments.statistic,
        metrics=entries,
        comparisons=_comparisons(
            {name: values[name][judgments.statistic] for name in headlines},
            {name: samples[name][judgments.statistic] for name in headlines},
        ),
    )
    return found, statistics.outputs


def _comparisons(values: dict[str, float], samples: dict[str, Floats]) -> list[MetricComparison]:
    """A paired bootstrap test: twice the share of resamples on the rarer side of no difference."""
    pairs = list(combinations([name for name in values if not np.isnan(values[name])], 2))
    differences = [samples[first] - samples[second] for first, second in pairs]
    p_values = [
        min(1.0, 2 * (int(min((~(one < 0)).sum(), (~(one > 0)).sum())) + 1) / (len(one) + 1))
        for one in differences
    ]
    return [
        MetricComparison(
            first=first,
            second=second,
            difference=values[first] - values[second],
            interval=interval({"difference": difference}).get("difference"),
            p_value=p_value,
            adjusted_p_value=adjusted,
        )
        for (first, second), difference, p_value, adjusted in zip(
            pairs, differences, p_values, holm(p_values), strict=True
        )
    ]
