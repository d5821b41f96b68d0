"""Running the experiments that a command asks for, and putting their values together."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from blindcap.experiments.audit import Audit, described
from blindcap.experiments.blind_models import BlindModel
from blindcap.experiments.blind_translation import Rung, run_blind
from blindcap.experiments.category_bounds import (
    Bounds,
    category_bounds,
    scores_by_category,
    warn_of_empty_categories,
)
from blindcap.experiments.checks import check_audit
from blindcap.experiments.comparisons import Versions, compare
from blindcap.experiments.controls import controls
from blindcap.experiments.people import BesidePeople, beside_people
from blindcap.experiments.per_image import per_image_scores
from blindcap.experiments.retrieval import Retriever
from blindcap.experiments.word_errors import word_errors
from blindcap.reading.captions import Captions
from blindcap.reading.systems import System
from blindcap.results import FORMAT_VERSION, BlindCaptions, Results, SystemEntry, SystemFacts
from blindcap.scoring.signature import metric_fields, signature
from blindcap.support.errors import BlindcapError, check_range, listed
from blindcap.support.notices import warn
from blindcap.tagging.categories import STANDARD, Category
from blindcap.translation.decoding import Decoding


@dataclass(frozen=True)
class Plan:
    """What to do beyond the scores."""

    categories: Sequence[Category] = ()
    models: Sequence[BlindModel] = ()
    decoding: Decoding = field(default_factory=Decoding)
    order_seeds: int = 1
    with_controls: bool = False
    training: Captions | None = None  # For the retrieval control.
    per_image: bool = False
    baseline: str | None = None
    first_sentence: bool = False
    # Otherwise a system without an image to translate only lacks that part.
    needs_blind: bool = False

    def __post_init__(self) -> None:
        check_range("--order-seeds", self.order_seeds, 1, 100)


@dataclass(frozen=True)
class Outcome:
    results: Results  # Without the warnings, which the caller collects.
    rungs: list[Rung]
    blind_captions: list[dict[str, BlindCaptions]]  # For each model, by system.


def run_audit(audit: Audit, plan: Plan) -> Outcome:
    check_audit(audit)
    bounds = _bounds(audit, plan)
    rungs = [run_blind(audit, model, plan.decoding, plan.order_seeds) for model in plan.models]
    unused = [rung.model.name for rung in rungs if not rung.runs]
    if plan.needs_blind and unused:
        raise BlindcapError(
            f"{unused[0]} was trained on every image, so none is left to score. "
            "Give other images, or another --model."
        )
    people: dict[str, BesidePeople] = {}
    for group in audit.by_image_set() if plan.with_controls else []:
        people |= beside_people(audit, group, plan.categories)
    keep = rungs[0].keep if rungs else [STANDARD["noun"]]
    retriever = Retriever(audit, plan.training, keep) if plan.training else None
    entries, versions = {}, {}
    for system in audit.systems:
        name, scored = system.name, audit.scored[system.name]
        run = rungs[0].runs.get(name) if rungs else None
        facts = _facts(audit, system, plan)
        if name in bounds:
            facts["bounds"] = bounds[name].scores
        if run:
            facts["blind"] = run.entry
        if run and len(rungs) > 1 and all(name in rung.runs for rung in rungs):
            facts["ladder"] = [rung.runs[name].entry for rung in rungs]
        if plan.with_controls:
            found = controls(audit, scored, keep, run, retriever)
            facts["controls"] = found.scores | (people[name].controls if name in people else {})
            if found.recovered_above_floor:
                facts["recovered_above_floor"] = found.recovered_above_floor
            if name in people and people[name].room:
                facts["room"] = people[name].room
        entry: SystemEntry = {**described(audit.estimate(scored), len(scored.rows)), **facts}
        entries[name] = entry
        masked = bounds[name].upper if name in bounds else {}
        versions[name] = Versions(scored, run.blind if run else None, masked)
    results = Results(
        format_version=FORMAT_VERSION,
        signature=_signature(audit, plan, rungs),
        outputs=list(map(asdict, audit.outputs)),
        resamples=audit.estimator.resamples,
        systems=entries,
        comparisons=compare(audit, versions, plan.baseline) if audit.estimator.resamples else [],
        warnings=[],
    )
    if plan.baseline:
        results["baseline"] = plan.baseline
    return Outcome(results, rungs, [_blind_captions(audit, rung) for rung in rungs])


def _blind_captions(audit: Audit, rung: Rung) -> dict[str, BlindCaptions]:
    found = {}
    for system in (system for system in audit.systems if system.name in rung.runs):
        run = rung.runs[system.name]
        images = [system.file.spelling(audit.references.image_ids[row]) for row in run.blind.rows]
        nouns = [" ".join(words) for words in run.nouns]
        found[system.name] = BlindCaptions(images, nouns, list(run.blind.texts.text))
    return found


def _bounds(audit: Audit, plan: Plan) -> dict[str, Bounds]:
    if not (categories := plan.categories):
        return {}
    audit.tag_everything(categories)
    warn_of_empty_categories(audit, categories)
    if not audit.maskable:
        labels = [output.label for output in audit.outputs if output.role == "headline"]
        finding = f"There are no bounds under {listed(labels)}. Add bleu, cider_d or rouge_l."
        if not (plan.with_controls or any(metric.has_categories for metric in audit.metrics)):
            raise BlindcapError(finding)
        warn(finding)
        return {}
    return {name: category_bounds(audit, one, categories) for name, one in audit.scored.items()}


def _facts(audit: Audit, system: System, plan: Plan) -> SystemFacts:
    scored = audit.scored[system.name]
    facts = SystemFacts(
        empty_predictions=scored.texts.tokens.count(""),
        image_set=f"{len(system.images)}-{zlib.crc32(' '.join(system.images).encode()):08x}",
    )
    if plan.per_image:
        spellings = [str(system.file.spelling(image)) for image in system.images]
        facts["per_image"] = per_image_scores(audit, scored, spellings)
    if by_category := scores_by_category(audit, scored, plan.categories):
        facts["by_category"] = by_category
    if plan.with_controls:
        facts["categories"] = word_errors(audit.predictions(scored), plan.categories)
    return facts


def _signature(audit: Audit, plan: Plan, rungs: Sequence[Rung]) -> str:
    categories = plan.categories or list(dict.fromkeys(c for rung in rungs for c in rung.keep))
    others = metric_fields(audit.chosen_metrics)
    if plan.first_sentence:
        others["predictions"] = "first_sentence"
    if rungs:
        others["translator"] = ",".join(rung.model.name for rung in rungs)
    if any(rung.by_sentence for rung in rungs):
        others["translation"] = "by_sentence"
    return signature(
        tagger=audit.tagger.name if categories else "none",
        categories=categories,
        brevity_penalty=audit.metrics[0].options.brevity_penalty,
        others=others,
        resamples=audit.estimator.resamples,
        seed=audit.estimator.seed,
    )
