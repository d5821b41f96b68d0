"""The costly metrics' part of scoring the systems: the number of calls, and missing answers."""

from __future__ import annotations

import logging
from dataclasses import replace
from itertools import islice

import numpy as np

from blindcap.scoring.contract import Metric
from blindcap.scoring.costly import Remembering, start_anew
from blindcap.scoring.statistics import Statistics
from blindcap.studies.core.audit import Audit, Scored
from blindcap.support import progress
from blindcap.support.errors import BlindcapError, counted
from blindcap.support.notices import GRAVE, warn

logger = logging.getLogger(__name__)


def _remembering(audit: Audit, metric: Metric, scored: Scored) -> Remembering:
    prepared = audit.on(scored.rows).counter(metric)
    assert isinstance(prepared, Remembering)
    return prepared


def _announce(audit: Audit, metric: Metric, runs: list[Scored], later_calls: int) -> None:
    """It also makes the first call, so that a wrong address or key shows at once."""
    missing = [_remembering(audit, metric, run).missing(audit.predictions(run)) for run in runs]
    calls = len(set().union(*missing))
    captions = sum(len(run.rows) for run in runs)
    text = f"{metric.label}: {counted(calls, 'call')} for the systems' {captions:,} captions"
    if calls < captions:
        text += " (the rest are repeats, or were answered before)"
    if later_calls:
        text += (
            f", and at most {later_calls:,} more for their shortened, blind and control captions"
        )
    logger.info("%s.", text)
    _remembering(audit, metric, runs[0]).answers.is_announced = True
    for run, questions in islice((both for both in zip(runs, missing, strict=True) if both[1]), 1):
        first = dict(islice(questions.items(), metric.batch_size))
        _remembering(audit, metric, run).ask(audit.predictions(run), first)


def add_costly_scores(audit: Audit, later_calls: int) -> None:
    """An image for which any system got no score is left out of that metric for all of them.

    `later_calls` is the most captions that the studies will score beside the systems' own.
    """
    runs = [run for scored in audit.scored.values() for run in scored.runs]
    tables = [dict(run.statistics.rows) for run in runs]
    image_ids = np.array(audit.references.image_ids)
    for metric in (metric for metric in audit.metrics if metric.is_costly):
        start_anew(metric)
        _announce(audit, metric, runs, later_calls)
        for number, (run, table) in enumerate(zip(runs, tables, strict=True), 1):
            progress.step(f"{metric.label}, file {number} of {len(runs)}", costly_steps(1))
            table[metric] = _remembering(audit, metric, run).statistics(audit.predictions(run))
        _remembering(audit, metric, runs[0]).answers.has_scored_systems = True
        failed = [
            run.rows[~table[metric].any(axis=1)] for run, table in zip(runs, tables, strict=True)
        ]
        left_out = np.unique(np.concatenate(failed))
        if len(left_out) == len(image_ids):
            raise BlindcapError(
                f"For every image, {metric.label} gave no score for some system's caption, so "
                "none is left to compare them on. Check that it answers with a number."
            )
        if len(left_out):
            _remembering(audit, metric, runs[0]).answers.left_out = set(
                image_ids[left_out].tolist()
            )
            for run, table in zip(runs, tables, strict=True):
                table[metric][np.isin(run.rows, left_out)] = 0
            warn(
                f"{metric.label} gave no score for {counted(sum(map(len, failed)), 'caption')}. It "
                f"leaves out their {counted(len(left_out), 'image')} (such as "
                f"{image_ids[left_out[0]]}) for all systems. Another run asks for those again.",
                GRAVE,
            )
    completed = (
        replace(
            run,
            statistics=Statistics(
                {m: table[m] for m in audit.metrics}, run.statistics.corpus_scores
            ),
        )
        for run, table in zip(runs, tables, strict=True)
    )
    for name, scored in audit.scored.items():
        first, *others = islice(completed, len(scored.runs))
        audit.scored[name] = replace(first, more_runs=tuple(others))


def costly_steps(files: int) -> int:
    """For the progress bar, of one costly metric."""
    return 20 * files
