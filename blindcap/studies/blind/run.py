"""The blind experiment with each of the chosen translators, on systems and on pairs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from blindcap.scoring.estimate import Estimate
from blindcap.scoring.paired import Pair
from blindcap.studies.blind.experiment import BlindExperiment, BlindRun, warn_of_doubts
from blindcap.studies.blind.models import BlindPlan
from blindcap.studies.blind.own_style import OwnStyleExperiment
from blindcap.studies.blind.result import (
    BlindFindings,
    BlindLead,
    SystemBlind,
    Translated,
    Written,
)
from blindcap.studies.blind.signature import translator_fields
from blindcap.studies.core.inputs import Corpus, Rows, by_common_images
from blindcap.studies.core.overview import Overview
from blindcap.studies.core.results import Findings
from blindcap.support import progress
from blindcap.support.background import in_background
from blindcap.support.errors import BlindcapError
from blindcap.support.notices import warn

Runs = dict[str, BlindRun]  # Those of one translator, by system.
Outcome = tuple[BlindFindings, Mapping[str, Translated]]


def _runs(experiment: BlindExperiment, own_style: OwnStyleExperiment) -> Runs:
    model = experiment.model
    if not experiment.words and not experiment.plan.is_optional:
        raise BlindcapError(
            f"{model.name} was trained on every image, so none is left to score. "
            "Give other images, or another --model."
        )
    if model.learns_style == "always":
        runs = own_style.run_as_asked()
    elif model.learns_style == "if_unfair":
        runs = own_style.run_where_needed()
    else:
        runs = {name: experiment.run(name) for name in experiment.words}
    for name, run in runs.items():
        warn_of_doubts(name, run)
    return runs


def _warn_of_unused_style_files(plan: BlindPlan, by_model: Sequence[Runs]) -> None:
    if any(model.learns_style == "always" for model in plan.models):
        return
    for name in plan.style_files:
        if not any(name in runs and runs[name].result.own_style for runs in by_model):
            warn(
                "--style-from has no effect, since no translator learned its style. --model own "
                "asks for one.",
                about=name,
            )


def _systems(corpus: Corpus, by_model: Sequence[Runs]) -> dict[str, SystemBlind]:
    found = {}
    for system in (system for system in corpus.systems if system.name in by_model[0]):
        own = {
            place: runs[system.name] for place, runs in enumerate(by_model) if system.name in runs
        }
        written = {
            place: Written(
                [system.file.spelling(corpus.images[row]) for row in run.blind.rows],
                list(map(" ".join, run.nouns)),
                list(run.blind.texts.text),
            )
            for place, run in own.items()
        }
        is_ladder = len(own) == len(by_model) > 1
        ladder = [run.result for run in own.values()] if is_ladder else None
        found[system.name] = SystemBlind(own[0].result, written, ladder)
    return found


def _pairs(rows: Rows, overview: Overview, runs: Runs) -> dict[Pair, BlindLead]:
    blind = {name: run.blind for name, run in runs.items() if not rows.systems[name].more_runs}
    found = {}
    for images, pairs in by_common_images(
        blind, filter(set(blind).issuperset, overview.comparisons)
    ):
        estimates = {}
        for name in dict.fromkeys(name for pair in pairs for name in pair):
            both = (rows.meter.narrow(one, images) for one in (blind[name], runs[name].sighted))
            estimates[name] = rows.estimator.estimates([one.statistics for one in both])
        for pair in pairs:
            unseeing, seeing = map(Estimate.__sub__, *(estimates[name] for name in pair))
            is_narrower = len(images) < overview.comparisons[pair].images
            found[pair] = BlindLead(
                len(images), unseeing.scores, seeing.scores if is_narrower else None
            )
    return found


@contextmanager
def translating(
    corpus: Corpus, rows: Rows, plan: BlindPlan | None
) -> Iterator[Callable[[Overview], Outcome]]:
    """The translators start in the background. This gives the study itself, which waits for them,
    and returns its findings with the first translator's captions."""
    if plan is None:
        yield lambda overview: (Findings(), {})
        return
    experiments, ahead = [], []
    for model in plan.models:
        experiment = BlindExperiment(rows, plan, model)
        own_style = OwnStyleExperiment(experiment)
        experiments.append((experiment, own_style))
        if model.learns_style != "always":
            replaced = own_style.certainly_needed() if model.learns_style != "never" else []
            ahead.append(
                experiment.translate_ahead([n for n in experiment.words if n not in replaced])
            )

    def blind(overview: Overview) -> Outcome:
        progress.step("Translating", len(plan.models) * len(rows.systems))
        wait()
        by_model = []
        while experiments:  # Each model is freed in turn.
            by_model.append(_runs(*experiments.pop(0)))
        _warn_of_unused_style_files(plan, by_model)
        pairs = _pairs(rows, overview, by_model[0])
        findings = Findings(_systems(corpus, by_model), pairs, translator_fields(by_model))
        return findings, by_model[0]

    done = ((place + share) / len(ahead) for place, work in enumerate(ahead) for share in work)
    with in_background(done) as wait:
        yield blind
