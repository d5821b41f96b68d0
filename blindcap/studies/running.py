"""The steps that `score`, `bounds`, `blind` and `report` share: read, check, run, write."""

from __future__ import annotations

import math
import zlib
from collections.abc import Sequence
from contextlib import ExitStack

from blindcap.reading import cleaning
from blindcap.reading.sources import Source
from blindcap.reading.systems import System
from blindcap.scoring.output import Output, Scores
from blindcap.scoring.registry import check_keys
from blindcap.scoring.signature import has_brevity_penalty, metric_fields, signature
from blindcap.studies.catalogue import study_classes
from blindcap.studies.core.audit import Audit
from blindcap.studies.core.checks import check_audit
from blindcap.studies.core.costs import add_costly_scores, costly_steps
from blindcap.studies.core.fitness import advice_for_descriptions, unfit_outputs
from blindcap.studies.core.items import captioned_item
from blindcap.studies.core.options import Options
from blindcap.studies.core.pairs import tested_pairs
from blindcap.studies.core.results import FORMAT_VERSION, Comparison, Results, SystemResult
from blindcap.studies.core.runs import over_runs, variances
from blindcap.studies.core.study import Study
from blindcap.studies.report import saving
from blindcap.studies.report.notebook import ShownResults
from blindcap.support import progress
from blindcap.support.machine import return_freed_memory
from blindcap.support.notices import GRAVE, Notices, holding_warnings, sentences, warn
from blindcap.support.results_files import check_results_file, write_results_file

_WRITING = 3  # Figures and a page, in steps of the progress bar for each system.
_RESERVED_KEYS = ("images", "empty_predictions", "image_set", "intervals")


def run_audit(options: Options, references: Source, predictions: Source) -> ShownResults:
    with holding_warnings() as warnings:
        audit = Audit(options, references, predictions)
        _check_keys([output for metric in audit.chosen_metrics for output in metric.outputs])
        studies: list[Study] = []
        for kind in study_classes():
            if kind.is_wanted(audit):
                studies.append(kind(audit, tuple(studies)))
        if options.per_image_file:
            check_results_file(options.per_image_file, audit.input_files)
        destination = saving.checked_destination(audit, studies)

        systems = len(audit.systems)
        writing = systems * _WRITING if destination and options.command != "blind" else 0
        steps = systems * (1 + sum(study.steps for study in studies)) + systems // 2
        files = sum(len(system.runs) for system in audit.systems)
        steps += sum(costly_steps(files) for metric in audit.metrics if metric.is_costly)
        with progress.whole_run(steps + writing):
            results = _results(audit, studies, warnings)
            if destination:
                progress.step("Writing", writing)
                saving.save(results, audit, studies, destination)
    shown = ShownResults.of(results)
    if options.per_image_file:
        content = {key: shown[key] for key in ("format_version", "signature")}
        rows = {name: entry["per_image"] for name, entry in shown["systems"].items()}
        write_results_file(options.per_image_file, content | {"systems": rows})
    return shown


def _check_keys(outputs: Sequence[Output]) -> None:
    of_studies = [key for kind in study_classes() for key in kind.reserved_keys]
    scores = [output for output in outputs if output.role != "fact"]
    check_keys([scores], reserved=[*_RESERVED_KEYS, *of_studies])


def _results(audit: Audit, studies: Sequence[Study], warnings: Notices) -> Results:
    """Their list of warnings is the held one itself, which also gets those of later steps."""
    audit.score_systems()
    if advice := advice_for_descriptions(audit):
        warn(advice, GRAVE)
    check_audit(audit)
    warnings.say(down_to=GRAVE)  # Before the long work, which these may make pointless.
    if any(metric.is_costly for metric in audit.metrics):
        add_costly_scores(audit, sum(study.costly_calls for study in studies))
    next(iter(audit.scored.values())).statistics.check_keys()
    _check_keys(audit.outputs)
    if audit.categories:
        progress.step("Tagging")
        audit.tag_everything(audit.categories)
    entries = {system.name: _entry(audit, system) for system in audit.systems}
    with ExitStack() as stack:
        for study in studies:
            stack.enter_context(study.working_ahead())
        for study in studies:
            study.add_to_systems(entries)
            return_freed_memory()
    results = Results(
        format_version=FORMAT_VERSION,
        signature=_signature(audit, studies),
        outputs=audit.outputs,
        resamples=audit.estimator.resamples,
        warnings=[],
        systems=entries,
        comparisons=_comparisons(audit, studies) if audit.estimator.resamples else [],
        baseline=audit.options.baseline or None,
        note=audit.options.note or None,
        categories=[category.name for category in audit.categories],
        item=audit.options.item or captioned_item(audit.references),
        has_references=audit.has_references,
        swaps=audit.tester.resamples,
        unfit=unfit_outputs(audit),
        advice=advice,
    )
    for study in studies:
        study.conclude(results)
    results.warnings += sentences(warnings.given)
    return results


def _entry(audit: Audit, system: System) -> SystemResult:
    scored = audit.scored[system.name]
    entry = SystemResult(
        images=len(scored.rows),
        scores=over_runs(audit.estimator, scored.of_runs).scores,
        empty_predictions=scored.texts.tokens.count(""),
        image_set=f"{len(system.images)}-{zlib.crc32(' '.join(system.images).encode()):08x}",
        distinct=len(set(scored.texts.tokens)),
        cleaned=system.file.cleaned,
        scored_images=scored.statistics.scored_images(),
    )
    if scored.more_runs:
        runs = audit.estimator.estimates(scored.of_runs)
        entry.runs = [run.scores for run in runs]
        entry.run_sources = [run.file.source for run in system.runs]
        entry.standard_deviation = Scores({n: math.sqrt(v) for n, v in variances(runs).items()})
    return entry


def _comparisons(audit: Audit, studies: Sequence[Study]) -> list[Comparison]:
    """In the order in which the systems were given."""
    comparisons = []
    for comparison, first, second in tested_pairs(audit):
        names = f"{comparison.first} and {comparison.second}"
        progress.step(f"Comparing {names}", 1 / len(audit.systems))
        for study in studies:
            if study.handles_runs or not (first.more_runs or second.more_runs):
                study.add_to_pair(comparison, first, second)
        comparisons.append(comparison)
    order = list(audit.scored)
    return sorted(comparisons, key=lambda pair: (order.index(pair.first), order.index(pair.second)))


def _signature(audit: Audit, studies: Sequence[Study]) -> str:
    categories = next((study.categories for study in studies if study.categories), ())
    others = audit.language.fields | metric_fields(audit.chosen_metrics)
    cuts = [name for name in ("whole_sentences", "first_sentence") if getattr(audit.options, name)]
    if cuts:
        others["predictions"] = ",".join(cuts)
    if audit.options.clean:
        others["clean"] = str(cleaning.VERSION)
    for study in studies:
        others |= study.signature
    return signature(
        tokenizer=audit.language.tokenizer,
        tagger=audit.tagger.name if categories else "none",
        categories=categories,
        brevity_penalty=has_brevity_penalty(audit.metrics),
        others=others,
        resamples=audit.estimator.resamples,
        seed=audit.estimator.seed,
    )
