"""The third stage: the studies, in their order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from blindcap.options import Options
from blindcap.pipeline.plan import Plan
from blindcap.reading import cleaning
from blindcap.scoring.signature import has_brevity_penalty, metric_fields, signature
from blindcap.studies.blind.run import translating
from blindcap.studies.bounds.run import bounds
from blindcap.studies.causes.run import causes
from blindcap.studies.controls.result import ControlFindings
from blindcap.studies.controls.run import controls
from blindcap.studies.core.inputs import Corpus, Rows
from blindcap.studies.core.results import Findings
from blindcap.studies.equal_length.run import equal_length
from blindcap.studies.examples.run import examples
from blindcap.studies.hallucination.run import hallucination
from blindcap.studies.per_image.run import per_image
from blindcap.studies.ranks.run import ranks
from blindcap.studies.results import Results, Studies
from blindcap.studies.room.run import room
from blindcap.studies.scores.run import scores
from blindcap.studies.sight.measure import Measurement
from blindcap.studies.sight.run import sight
from blindcap.studies.sight.shades import shaded
from blindcap.studies.subsets.run import subsets
from blindcap.text.tagging.categories import Category


def analyse(
    corpus: Corpus, rows: Rows, seen: Mapping[str, Measurement], plan: Plan, options: Options
) -> Results:
    categories, has_controls = plan.categories, plan.has_controls
    for_controls = rows.meter.metrics if options.costly_controls else rows.meter.cheap_metrics
    labels = dict(zip(corpus.images, plan.labels or (), strict=False))
    # This one needs the most memory, so it comes before the others have filled their caches.
    has_room = has_controls and corpus.has_references
    beside_people = room(rows, categories, for_controls) if has_room else Findings()
    # The translators work in the background, while the studies before theirs are made.
    with translating(corpus, rows, plan.blind) as blind:
        overview = scores(corpus, rows, options.baseline, options.metrics is not None)
        why = causes(rows, overview, categories) if has_controls and categories else Findings()
        invented = hallucination(rows, overview)
        unfinished = Studies(
            per_image=per_image(corpus, rows) if options.per_image else Findings(),
            subsets=subsets(rows, overview, plan.labels) if plan.labels else Findings(),
            equal_length=equal_length(rows, overview, why),
            ranks=ranks(rows, overview),
            bounds=bounds(rows, overview, categories, has_controls) if categories else Findings(),
            hallucination=invented,
            causes=why,
            room=beside_people,
            sight=sight(seen, rows.estimator, labels, options.baseline),
        )
        translated, translations = blind(overview)
    simpler: ControlFindings = Findings()
    if has_controls:
        simpler = controls(
            rows, for_controls, plan.kept, plan.retriever, translations, beside_people
        )
    studies = replace(unfinished, blind=translated, controls=simpler)
    tagged = categories or (plan.blind.kept_categories if plan.blind and translations else [])
    shown = examples(rows, categories, translations, invented) if plan.has_examples else None
    return Results(
        signature=_signature(corpus, rows, options, tagged, studies.signature),
        overview=overview,
        studies=studies,
        categories=[category.name for category in categories],
        note=options.note or None,
        examples=shown and shaded(shown, studies.sight),
        pictures=corpus.pictures,
    )


def _signature(
    corpus: Corpus,
    rows: Rows,
    options: Options,
    categories: Sequence[Category],
    of_studies: Mapping[str, str],
) -> str:
    *metrics, _ = rows.meter.metrics  # The last is the length.
    others = corpus.language.fields | metric_fields(metrics)
    if cuts := [name for name in ("whole_sentences", "first_sentence") if getattr(options, name)]:
        others["predictions"] = ",".join(cuts)
    if options.sample:
        others["sample"] = str(options.sample)
    if any(run.file.cleaned for system in corpus.systems for run in system.runs):
        others["clean"] = str(cleaning.VERSION)
    return signature(
        tokenizer=corpus.language.tokenizer,
        tagger=rows.tagger.name if categories else "none",
        categories=categories,
        brevity_penalty=has_brevity_penalty(metrics),
        others={**others, **of_studies},
        resamples=options.resamples,
        seed=options.seed,
    )
