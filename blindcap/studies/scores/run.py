"""Each system's scores with their intervals, and the paired test of every two."""

from __future__ import annotations

import math
import os
import zlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from pathlib import PurePath

from blindcap.reading.systems import System
from blindcap.scoring.estimate import Estimator
from blindcap.scoring.output import Scores
from blindcap.scoring.paired import Pair, adjusted, over_runs, paired_tests, variances
from blindcap.studies.core.inputs import Corpus, Rows
from blindcap.studies.core.overview import Comparison, Overview, SystemResult
from blindcap.support import progress
from blindcap.support.errors import listed
from blindcap.support.notices import GRAVE, warn

_FAR_LONGER = 2.0
_MUCH_LONGER = 1.5


def _run_names(system: System) -> list[str]:
    """As much of each path as tells the runs apart, so that results name no user's folders."""
    paths = [PurePath(os.path.abspath(run.file.source)).parts for run in system.runs]
    shared = min(len(os.path.commonprefix(paths)), min(map(len, paths)) - 1)
    return [
        "/".join(parts[shared:]) if run.path else run.file.source
        for run, parts in zip(system.runs, paths, strict=True)
    ]


def _summed(counts: list[Mapping[str, int] | None]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for of_run in counts:
        total.update(of_run or {})
    return dict(total)


def _system(rows: Rows, system: System) -> SystemResult:
    scored = rows.systems[system.name]
    runs = rows.estimator.estimates(scored.of_runs) if scored.more_runs else []
    spread = {name: math.sqrt(value) for name, value in variances(runs).items()} if runs else {}
    return SystemResult(
        images=len(scored.rows),
        scores=over_runs(rows.estimator, scored.of_runs).scores,
        empty_predictions=scored.texts.tokens.count(""),
        image_set=f"{len(system.images)}-{zlib.crc32(' '.join(system.images).encode()):08x}",
        distinct=len(set(scored.texts.tokens)),
        broken=_summed([run.broken for run in system.runs]),
        failed=sum(run.file.failed for run in system.runs),
        cleaned=_summed([run.file.cleaned for run in system.runs]) or None,
        runs=[run.scores for run in runs] or None,
        standard_deviation=Scores(spread) if runs else None,
        run_sources=_run_names(system) if runs else None,
        scored_images=scored.statistics.scored_images(),
        captioner=dict(system.file.captioner or {}) or None,
    )


def _all_pairs(rows: Rows, tester: Estimator) -> dict[Pair, Comparison]:
    """In the order in which the systems were given, and not yet adjusted."""
    pairs, found = list(combinations(rows.systems, 2)), {}
    progress.step("Testing the pairs", len(rows.systems) / 4)
    for group, systems in rows.on_common_images(pairs):
        runs = {name: scored.of_runs for name, scored in systems.items()}
        for pair, test in paired_tests(rows.estimator, tester, runs, group).items():
            first = systems[pair[0]]
            found[pair] = Comparison(*pair, len(first.rows), test, first.statistics.scored_images())
    if apart := [" and ".join(pair) for pair in pairs if pair not in found]:
        warn("{pairs} share too few images to compare.", pairs="; ".join(apart))
    return {pair: found[pair] for pair in pairs if pair in found}


def _unfit_outputs(rows: Rows, systems: Mapping[str, SystemResult]) -> list[str]:
    is_far_longer = any(one.length > _FAR_LONGER * one.reference_length for one in systems.values())
    return [
        output.name
        for metric in rows.meter.metrics
        if (rows.describers and metric.is_for_short_text)
        or (is_far_longer and metric.counts_overlap)
        for output in metric.outputs
    ]


def _advice(rows: Rows, corpus: Corpus) -> str:
    describers = rows.describers
    labels = [metric.label for metric in rows.meter.metrics if metric.is_for_short_text]
    instead = (
        "--metrics claims, which checks them fact by fact"
        if corpus.language.is_english
        else "--metrics judge, which asks a language model"
    )
    whose = "These captions" if len(describers) == len(rows.systems) else ""
    return (
        f"{whose or f'The captions of {listed(describers)}'} are long, so they are not ranked: "
        f"{listed(labels)} were made for short ones. Run the command again with {instead}."
    )


def _remark_on_lengths(rows: Rows, systems: Mapping[str, SystemResult]) -> None:
    for name, entry in systems.items():
        is_far_longer = entry.length > _FAR_LONGER * entry.reference_length
        if is_far_longer and any(metric.counts_overlap for metric in rows.meter.metrics):
            warn(
                "the predictions are far longer than the references ({words:.1f} words against "
                "{in_references:.1f}), and n-gram scores then mostly measure length. "
                "--first-sentence scores only each one's first sentence.",
                about=name,
                words=entry.length,
                in_references=entry.reference_length,
            )
    by_length = sorted(systems, key=lambda name: systems[name].length)
    fewest, most = systems[by_length[0]].length, systems[by_length[-1]].length
    if most > max(_MUCH_LONGER * fewest, fewest + 3) and len(rows.meter.metrics) > 1:
        warn(
            "The systems differ much in length, from {fewest:.1f} words ({shortest}) to "
            "{most:.1f} ({longest}), which alone moves their scores. --first-sentence may make "
            "them more alike.",
            fewest=fewest,
            shortest=by_length[0],
            most=most,
            longest=by_length[-1],
        )


def scores(corpus: Corpus, rows: Rows, baseline: str | None, are_metrics_named: bool) -> Overview:
    """The ranks rest on all pairs, so all are tested even with a `baseline`."""
    systems = {system.name: _system(rows, system) for system in corpus.systems}
    _remark_on_lengths(rows, systems)
    # Holm's adjustment multiplies the smallest p by the number of pairs, so with many systems it
    # takes more resamples before any pair can be told apart.
    tester = rows.estimator.enough_for(math.comb(len(systems), 2))
    has_scores = any(output.role == "headline" for output in rows.outputs)
    every = _all_pairs(rows, tester) if tester.resamples and has_scores else {}
    shown = {pair: one.test for pair, one in every.items() if baseline is None or baseline in pair}

    unfit = _unfit_outputs(rows, systems)
    has_fit = any(o.role == "headline" and o.name not in unfit for o in rows.outputs)
    unranked = [] if are_metrics_named or has_fit or not has_scores else rows.describers
    advice = _advice(rows, corpus) if unranked else ""
    if advice:
        warn("{advice}", GRAVE, advice=advice)
    return Overview(
        outputs=rows.outputs,
        systems=systems,
        comparisons={p: replace(every[p], test=test) for p, test in adjusted(shown).items()},
        all_pairs=adjusted({pair: one.test for pair, one in every.items()}),
        baseline=baseline,
        resamples=rows.estimator.resamples,
        swaps=tester.resamples,
        item=corpus.item,
        has_references=corpus.has_references,
        unfit=unfit,
        unranked=unranked,
        advice=advice,
    )
