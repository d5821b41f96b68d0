"""The second stage: a row of statistics for each system, image and metric."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from blindcap.options import Options, Reading
from blindcap.pipeline.plan import Plan
from blindcap.reading.systems import System
from blindcap.scoring.contract import Metric
from blindcap.scoring.estimate import Estimator
from blindcap.scoring.inputs import References
from blindcap.scoring.length import Length
from blindcap.scoring.meter import Meter, Scored
from blindcap.scoring.statistics import Statistics
from blindcap.studies.core.inputs import Corpus, Rows
from blindcap.support import progress
from blindcap.support.errors import counted

logger = logging.getLogger(__name__)


def _captions(run: System, corpus: Corpus, options: Reading) -> list[str]:
    """As they are scored, after --whole-sentences and --first-sentence."""
    captions = run.captions
    if options.whole_sentences:
        captions = list(map(corpus.language.whole_sentences, captions))
        dropped = counted(sum(map(str.__ne__, captions, run.captions)), "caption")
        message = "%s: --whole-sentences dropped an unfinished last sentence from %s."
        logger.info(message, run.file.source, dropped)
    if options.first_sentence:
        captions = [corpus.language.sentences(text)[0] for text in captions]
    return captions


def _later_calls(systems: Mapping[str, Scored], plan: Plan, scores_controls: bool) -> int:
    """At most how many more captions the studies give a costly metric."""
    others = len(systems) - 1
    at_equal_length = others / 2 + (others > 1)  # Of a pair's captions, only the longer is cut.
    # The blind captions, again for a translator that learns, and one side cut for each.
    blind = 4 * len(plan.blind.models) if plan.blind else 0
    controls = 6 if plan.has_controls and scores_controls else 0
    captions = sum(len(run.rows) for scored in systems.values() for run in scored.runs)
    return round(captions * (at_equal_length + blind + controls))


def _with_costly_scores(
    systems: Mapping[str, Scored], meter: Meter, later_calls: int
) -> dict[str, Scored]:
    from blindcap.scoring.costly import score_systems

    runs = [run for scored in systems.values() for run in scored.runs]
    tables = [dict(run.statistics.rows) for run in runs]
    for metric in (metric for metric in meter.metrics if metric.is_costly):
        found = score_systems(metric, list(map(meter.predictions, runs)), later_calls)
        for table, rows in zip(tables, found, strict=True):
            table[metric] = rows
    completed = (
        replace(
            run,
            statistics=Statistics(
                {metric: table[metric] for metric in meter.metrics}, run.statistics.corpus_scores
            ),
        )
        for run, table in zip(runs, tables, strict=True)
    )
    return {name: _as_one(*islice(completed, len(one.runs))) for name, one in systems.items()}


def _as_one(first: Scored, *others: Scored) -> Scored:
    return replace(first, more_runs=others)


def measure(corpus: Corpus, metrics: Sequence[Metric], plan: Plan, options: Options) -> Rows:
    groups = [corpus.truth.by_image[image] for image in corpus.images]
    references = References.of(
        corpus.images, groups, plan.tagger.tag, corpus.pictures, corpus.language
    )
    meter = Meter([*metrics, Length()], references)
    row_of = {image: row for row, image in enumerate(corpus.images)}
    systems = {}
    for system in corpus.systems:
        progress.step(f"Scoring {system.name}", 1)
        rows = np.array([row_of[image] for image in system.images])
        texts = [_captions(run, corpus, options) for run in system.runs]
        runs = [meter.measure(rows, captions, metrics=meter.cheap_metrics) for captions in texts]
        systems[system.name] = _as_one(*runs)
    if any(metric.is_costly for metric in metrics):
        scores_controls = options.costly_controls or any(m.checks_facts for m in metrics)
        systems = _with_costly_scores(systems, meter, _later_calls(systems, plan, scores_controls))
    next(iter(systems.values())).statistics.check_keys()
    return Rows(systems, meter, Estimator(options.resamples, options.seed), plan.tagger)
