"""The runs of `agree` and `probe`, which study metrics and not systems."""

from __future__ import annotations

from collections.abc import Sequence

from blindcap.options import Options
from blindcap.reading.judgment_sets import load_judgment_sets
from blindcap.reading.sources import Source
from blindcap.reading.systems import load_captions
from blindcap.scoring.contract import Metric
from blindcap.scoring.estimate import Estimator
from blindcap.scoring.output import Output
from blindcap.scoring.registry import WITH_ACCORD
from blindcap.scoring.signature import has_brevity_penalty, metric_fields, signature
from blindcap.studies.agreement.result import AgreementResults
from blindcap.studies.agreement.run import agreement
from blindcap.studies.core.results import FORMAT_VERSION, Heading
from blindcap.studies.probe import run as probing
from blindcap.studies.probe.result import ProbeResults
from blindcap.support import progress
from blindcap.support.errors import BlindcapError
from blindcap.support.notices import Notices, holding_warnings, sentences
from blindcap.text.tagging.tagger import Tagger


def _heading(
    options: Options,
    metrics: Sequence[Metric],
    outputs: Sequence[Output],
    notices: Notices,
    tagger: str = "none",
) -> Heading:
    language = options.caption_language
    line = signature(
        tokenizer=language.tokenizer,
        tagger=tagger,
        brevity_penalty=has_brevity_penalty(metrics),
        others=language.fields | metric_fields(metrics),
        resamples=options.resamples,
        seed=options.seed,
    )
    warnings = sentences([notice.without_folders() for notice in notices.given])
    return Heading(FORMAT_VERSION, line, outputs, options.resamples, warnings)


def run_agreement(judgments: Source, references: Source, options: Options) -> AgreementResults:
    with holding_warnings() as notices:
        estimator, language = Estimator(options.resamples, options.seed), options.caption_language
        metrics, pictures = options.load_metrics(WITH_ACCORD), options.pictures(references)
        reading = options.reading("reference")
        truth = None if references is None else load_captions(references, reading, "references")
        sets = {}
        for name, rows in load_judgment_sets(judgments, truth, options.encoding).items():
            sets[name], outputs = agreement(rows, metrics, estimator, pictures, language)
    return AgreementResults(**vars(_heading(options, metrics, outputs, notices)), sets=sets)


def run_probe(references: Source, predictions: Source, options: Options) -> ProbeResults:
    with holding_warnings() as notices, progress.whole_run(probing.KINDS):
        if not options.caption_language.is_english:
            raise BlindcapError("probe's edits are rules of English. Leave --language out.")
        estimator = Estimator(options.resamples, options.seed)
        metrics = options.load_metrics(WITH_ACCORD)
        sides = options.reading("reference"), options.reading("prediction")
        captions = probing.captions_to_edit(
            references, predictions, *sides, options.pictures(references)
        )
        kinds, outputs = probing.probe(captions, metrics, estimator)
    heading = _heading(options, metrics, outputs, notices, Tagger(None).name)
    return ProbeResults(**vars(heading), images=len(captions.image_ids), kinds=kinds)
