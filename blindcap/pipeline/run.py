"""One command from start to end: read, measure, analyse, and write."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from blindcap.models.sharding import go_on_alone
from blindcap.options import Options, Seeing
from blindcap.pipeline.analyse import analyse
from blindcap.pipeline.commands import Command
from blindcap.pipeline.long_descriptions import usual_metrics, with_metric_for_long_text
from blindcap.pipeline.measure import measure
from blindcap.pipeline.plan import Plan, plan
from blindcap.pipeline.read import Given, read, read_files, warn_of_own_checks
from blindcap.pipeline.seeing import seen_in_report
from blindcap.reading.sources import Source
from blindcap.reporting.per_image_file import write_per_image
from blindcap.reporting.saving import RESULTS_FILE, Folder
from blindcap.scoring.contract import Metric
from blindcap.scoring.estimate import Estimator
from blindcap.scoring.output import Output
from blindcap.scoring.registry import check_keys
from blindcap.scoring.withheld import only_for_any_language
from blindcap.studies.core.inputs import Corpus
from blindcap.studies.results import RESERVED_KEYS, Results
from blindcap.support import progress
from blindcap.support.errors import BlindcapError
from blindcap.support.files import dump_json
from blindcap.support.machine import return_freed_memory
from blindcap.support.notices import GRAVE, given_so_far, holding_warnings
from blindcap.support.outputs import Destination
from blindcap.support.results_files import check_results_file


def run(
    command: Command,
    references: Source,
    predictions: Source,
    keywords: Mapping[str, Any],
    folder: Folder | None = None,
) -> Results:
    """`folder` says what goes into the output folder, if one is given."""
    with holding_warnings() as notices:
        options = Options.of(keywords, command.stages)
        Estimator(options.resamples, options.seed)  # It refuses what it cannot use.
        metrics = options.load_metrics(usual_metrics(command, options, references is not None))
        _check_keys([output for metric in metrics for output in metric.outputs])
        given = read_files(references, predictions, options, metrics)
        destination = _checked_destination(options, given, folder)
        corpus = read(given, options, metrics)
        spellings = (given.truth or corpus.systems[0].file).spellings
        if corpus.not_english:
            metrics = only_for_any_language(metrics, corpus.not_english)
        metrics = with_metric_for_long_text(command, options, corpus, metrics)
        warn_of_own_checks(given.captioners, metrics)
        planned = plan(command, options, corpus, metrics)
        notices.say(down_to=GRAVE)  # Before the long work, which these may make pointless.

        with progress.whole_run(_steps(corpus, metrics, planned)):
            rows = measure(corpus, metrics, planned, options)
            is_seeing = Seeing in command.stages and options.sight
            seen = seen_in_report(corpus, rows, given.captioners if is_seeing else {}, options)
            go_on_alone()
            _check_keys(rows.outputs)
            results = _with_notices(analyse(corpus, rows, seen, planned, options))
            # The page and its figures need the memory.
            del rows, seen, given, corpus, planned, metrics
            return_freed_memory()
            if folder and destination:
                with destination.staged(RESULTS_FILE, folder.removes_outdated) as staging:
                    folder.write(results, staging)
                    results = _with_notices(results)
                    dump_json(staging / RESULTS_FILE, results.as_json())
    if options.per_image_file:
        write_per_image(options.per_image_file, results.as_json(), spellings)
    return results


def _check_keys(outputs: Sequence[Output]) -> None:
    check_keys([[output for output in outputs if output.role != "fact"]], RESERVED_KEYS)


def _with_notices(results: Results) -> Results:
    return replace(results, notices=given_so_far())


def _checked_destination(
    options: Options, given: Given, folder: Folder | None
) -> Destination | None:
    per_image = options.per_image_file
    if per_image:
        check_results_file(per_image, given.input_files)
    if folder is None or options.output_dir is None:
        return None
    destination = Destination(options.output_dir, folder.kind, given.input_files)
    patterns = [RESULTS_FILE, *folder.patterns(given.names)]
    destination.check(patterns)
    paths = (str(destination.folder.resolve() / pattern) for pattern in patterns)
    if per_image and any(map(Path(per_image).resolve().match, paths)):
        raise BlindcapError(
            f"The {folder.kind} has a file {per_image} too. Give --per-image another."
        )
    return destination


def _steps(corpus: Corpus, metrics: Sequence[Metric], planned: Plan) -> float:
    """The sum of the weights that the stages give their steps of the progress bar."""
    systems = len(corpus.systems)
    for_each = 2.0 + 20 * sum(metric.is_costly for metric in metrics)
    for_each += 1.5 * bool(planned.categories) + 3 * planned.has_controls + planned.has_examples
    for_each += 2 * len(planned.blind.models) if planned.blind else 0
    return systems * for_each + 2 * planned.has_examples
