"""Running the experiments that a command asks for, and putting their values together."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from blindcap.reading.captions import Captions
from blindcap.reading.systems import System
from blindcap.scoring.signature import has_brevity_penalty, metric_fields, signature
from blindcap.studies.blind.experiment import BlindExperiment, Rung, translator_fields
from blindcap.studies.blind.models import BlindModel
from blindcap.studies.bounds.run import (
    SystemBounds,
    category_bounds,
    scores_by_category,
    warn_of_empty_categories,
)
from blindcap.studies.bounds.word_errors import word_errors
from blindcap.studies.controls.retrieval import Retriever
from blindcap.studies.controls.run import controls
from blindcap.studies.core.audit import Audit
from blindcap.studies.core.checks import check_audit
from blindcap.studies.core.pairs import Versions, compare
from blindcap.studies.core.results import FORMAT_VERSION, BlindCaptions, Results, SystemResult
from blindcap.studies.hallucination.run import Audited, audit_hallucination, chair_of
from blindcap.studies.room.run import BesidePeople, beside_people
from blindcap.studies.scores.run import per_image_scores
from blindcap.support import progress
from blindcap.support.background import in_background
from blindcap.support.errors import BlindcapError, check_range, listed
from blindcap.support.notices import warn
from blindcap.tagging.categories import STANDARD, Category
from blindcap.translation.decoding import Decoding

_TRANSLATING, _CONTROLS = 2, 3  # Their lengths in steps of the progress bar, for each system.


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

    def steps(self, systems: int) -> int:
        """For the progress bar, in steps of about one scoring of one system."""
        parts = 1 + bool(self.categories) + (_TRANSLATING + 1) * len(self.models)
        return systems * (parts + (_CONTROLS + 1) * self.with_controls) + systems // 2


@dataclass(frozen=True)
class Outcome:
    audit: Audit
    results: Results  # Without the warnings, which the caller collects.
    rungs: list[Rung]
    hallucination: dict[str, Audited]
    blind_captions: list[dict[str, BlindCaptions]]  # For each model, by system.


def run_audit(audit: Audit, plan: Plan) -> Outcome:
    check_audit(audit)
    if plan.categories:
        progress.step("Tagging")
        audit.tag_everything(plan.categories)
    people: dict[str, BesidePeople] = {}
    with _translating(audit, plan) as finish_translating:
        bounds = _bounds(audit, plan)
        for group in audit.by_image_set() if plan.with_controls else []:
            people |= beside_people(audit, group, plan.categories)
        rungs = finish_translating()
    unused = [rung.model.name for rung in rungs if not rung.runs]
    if plan.needs_blind and unused:
        raise BlindcapError(
            f"{unused[0]} was trained on every image, so none is left to score. "
            "Give other images, or another --model."
        )
    keep = rungs[0].keep if rungs else [STANDARD["noun"]]
    retriever = Retriever(audit, plan.training, keep) if plan.training else None
    chair, entries, versions, hallucination = chair_of(audit), {}, {}, {}
    for system in audit.systems:
        name, scored = system.name, audit.scored[system.name]
        run = rungs[0].runs.get(name) if rungs else None
        work = "Controls" if plan.with_controls else "Intervals"
        progress.step(f"{work} for {name}", _CONTROLS * plan.with_controls)
        entry = entries[name] = _result(audit, system, plan)
        if name in bounds:
            entry.bounds = bounds[name].scores
        if run:
            entry.blind = run.result
        if run and len(rungs) > 1 and all(name in rung.runs for rung in rungs):
            entry.ladder = [rung.runs[name].result for rung in rungs]
        if plan.with_controls:
            found = controls(audit, scored, keep, run, retriever)
            entry.controls = found.scores | (people[name].controls if name in people else {})
            entry.recovered_above_floor = found.recovered_above_floor
            if name in people and people[name].room:
                entry.room = people[name].room
        if chair:
            hallucination[name] = audit_hallucination(audit, chair, scored)
            entry.hallucination = hallucination[name].result
        masked = bounds[name].upper if name in bounds else {}
        versions[name] = Versions(
            scored, run.blind if run else None, masked, hallucination.get(name)
        )
    causes = plan.categories if plan.with_controls else ()
    results = Results(
        format_version=FORMAT_VERSION,
        signature=_signature(audit, plan, rungs),
        outputs=audit.outputs,
        resamples=audit.estimator.resamples,
        systems=entries,
        comparisons=compare(audit, versions, plan.baseline, causes)
        if audit.estimator.resamples
        else [],
        warnings=[],
        baseline=plan.baseline or None,
    )
    return Outcome(
        audit, results, rungs, hallucination, [_blind_captions(audit, rung) for rung in rungs]
    )


@contextmanager
def _translating(audit: Audit, plan: Plan) -> Iterator[Callable[[], list[Rung]]]:
    """The translators work in the background. The function given scores their captions."""
    blind = [BlindExperiment(audit, one, plan.decoding, plan.order_seeds) for one in plan.models]
    done = (
        (n + part) / len(blind) for n, one in enumerate(blind) for part in one.translate_ahead()
    )

    def finish() -> list[Rung]:
        if not blind:
            return []
        progress.step("Translating", _TRANSLATING * len(blind) * len(audit.systems))
        wait()
        return [blind.pop(0).run() for _ in plan.models]  # Each model is freed in turn.

    with in_background(done) as wait:
        yield finish


def _blind_captions(audit: Audit, rung: Rung) -> dict[str, BlindCaptions]:
    found = {}
    for system in (system for system in audit.systems if system.name in rung.runs):
        run = rung.runs[system.name]
        images = [system.file.spelling(audit.references.image_ids[row]) for row in run.blind.rows]
        nouns = [" ".join(words) for words in run.nouns]
        found[system.name] = BlindCaptions(images, nouns, list(run.blind.texts.text))
    return found


def _bounds(audit: Audit, plan: Plan) -> dict[str, SystemBounds]:
    if not (categories := plan.categories):
        return {}
    warn_of_empty_categories(audit, categories)
    if not audit.maskable:
        labels = [output.label for output in audit.outputs if output.role == "headline"]
        finding = f"There are no bounds under {listed(labels)}. Add bleu, cider_d or rouge_l."
        if not (plan.with_controls or any(metric.has_categories for metric in audit.metrics)):
            raise BlindcapError(finding)
        if not plan.with_controls:
            warn(finding)
        return {}
    found = {}
    for name, scored in audit.scored.items():
        progress.step(f"Bounds of {name}", 1)
        found[name] = category_bounds(audit, scored, categories)
    return found


def _result(audit: Audit, system: System, plan: Plan) -> SystemResult:
    scored = audit.scored[system.name]
    result = SystemResult(
        images=len(scored.rows),
        scores=audit.estimate(scored).scores,
        empty_predictions=scored.texts.tokens.count(""),
        distinct=len(set(scored.texts.tokens)),
        image_set=f"{len(system.images)}-{zlib.crc32(' '.join(system.images).encode()):08x}",
        by_category=scores_by_category(audit, scored, plan.categories) or None,
    )
    if plan.per_image:
        spellings = [str(system.file.spelling(image)) for image in system.images]
        result.per_image = per_image_scores(audit, scored, spellings)
    if plan.with_controls:
        result.categories = word_errors(audit.predictions(scored), plan.categories)
    return result


def _signature(audit: Audit, plan: Plan, rungs: Sequence[Rung]) -> str:
    categories = plan.categories or list(dict.fromkeys(c for rung in rungs for c in rung.keep))
    others = audit.language.fields | metric_fields(audit.chosen_metrics)
    if plan.first_sentence:
        others["predictions"] = "first_sentence"
    if rungs:
        others["translator"] = ",".join(rung.model.name for rung in rungs)
        others["engine"] = ",".join(dict.fromkeys(rung.engine for rung in rungs))
        others |= translator_fields(rungs)
    if any(rung.by_sentence for rung in rungs):
        others["translation"] = "by_sentence"
    return signature(
        tokenizer=audit.language.tokenizer,
        tagger=audit.tagger.name if categories else "none",
        categories=categories,
        brevity_penalty=has_brevity_penalty(audit.metrics),
        others=others,
        resamples=audit.estimator.resamples,
        seed=audit.estimator.seed,
    )
