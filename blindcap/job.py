"""The steps that `score`, `bounds`, `blind` and `report` share: read, check, run, write."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from blindcap.reading.systems import Source, load_systems, paths_in
from blindcap.scoring.estimate import Estimator
from blindcap.studies.blind.models import BlindModel, TrainingImages, checked_model
from blindcap.studies.core.audit import Audit, TaggerChoice
from blindcap.studies.core.options import FOR_AUDITS, Names, Options, PathLike, names, path_or_none
from blindcap.studies.report import saving
from blindcap.studies.report.notebook import ShownResults
from blindcap.studies.running import Outcome, Plan, run_audit
from blindcap.support import progress
from blindcap.support.errors import BlindcapError, listed, require
from blindcap.support.notices import warn
from blindcap.support.outputs import Destination
from blindcap.support.results_files import check_results_file, write_results_file
from blindcap.translation.engines import can_translate
from blindcap.translation.record import SHIPPED_MODEL

_NO_MODEL = "none"
_WRITING = 3  # A report's figures and page, in steps of the progress bar for each system.


class Job:
    """Creating one reads the files, and refuses whatever can be refused before the work."""

    def __init__(
        self,
        references: Source,
        predictions: Source,
        keywords: Mapping[str, Any],
        default_metrics: Sequence[str],
        other_inputs: Source = None,
    ) -> None:
        self.options = options = Options.of(keywords, FOR_AUDITS)
        self._estimator, self._pictures = (
            Estimator(options.resamples, options.seed),
            options.pictures(),
        )
        self._metrics = options.load_metrics(default_metrics)
        if predictions is None:
            raise BlindcapError("There are no predictions. Give a system's captions.")
        needing = [metric.key for metric in self._metrics if metric.needs_references]
        if references is None and needing:
            raise BlindcapError(f"{needing[0]} needs people's captions. Add --references.")
        self.has_references = references is not None
        self.is_hallucination_audit = [metric.key for metric in self._metrics] == ["chair_s"]
        sides = options.reading("reference"), options.reading("prediction")
        labelled = {image for metric in self._metrics for image in metric.labelled_images}
        self._truth, self._systems = load_systems(
            references, predictions, *sides, options.common_images, labelled
        )
        if self._pictures:
            self._pictures.check(image for system in self._systems for image in system.images)
        self._names = [system.name for system in self._systems]
        if options.baseline is not None and options.baseline not in self._names:
            raise BlindcapError(
                f"--baseline {options.baseline} is none of the systems, which are "
                f"{listed(self._names)}. Name one of them."
            )
        sources = [references, options.split, *options.metric_settings.values(), other_inputs]
        sources += [system.path for system in self._systems]
        self._inputs = [path for source in sources for path in paths_in(source)]
        if options.per_image_file:
            check_results_file(options.per_image_file, self._inputs)

    def destination(self, folder: PathLike, kind: saving.Kind, models: int = 0) -> Destination:
        destination = Destination(folder, kind, self._inputs)
        patterns = saving.file_patterns(kind, self._names, models)
        destination.check(patterns)
        if file := self.options.per_image_file:
            resolved = Path(folder).resolve()
            if any(Path(file).resolve().match(str(resolved / name)) for name in patterns):
                raise BlindcapError(f"The {kind} has a file {file} too. Give --per-image another.")
        return destination

    def models(
        self, model: Names, allow: bool, skip: bool, is_optional: bool = False
    ) -> list[BlindModel]:
        """Where the blind part is optional, the shipped translator must never fail the command."""
        if allow and skip:
            raise BlindcapError(
                "--allow-training-images and --skip-training-images contradict. Give one."
            )
        sources, language = names(model), self.options.spoken
        if [name.lower() for name in sources] == [_NO_MODEL] and not os.path.isdir(sources[0]):
            if is_optional:
                return []
            raise BlindcapError("The blind experiment needs a model. Leave --model none out.")
        if is_optional and not sources:
            skip = not allow
            if not language.is_english:
                warn(
                    "The blind part is left out, since the shipped translator is English. Give "
                    f"--model one from: blindcap train {language.flags} --train_file F ..."
                )
                return []
            if not can_translate():
                warn("The blind part is left out. For it, run: pip install ctranslate2 tokenizers")
                return []
        if not can_translate():
            require("The blind experiment", "ctranslate2", "tokenizers")
        policy: TrainingImages = "skip" if skip else "allow" if allow else "refuse"
        return [
            checked_model(s, self._systems, policy, language) for s in sources or [SHIPPED_MODEL]
        ]

    def _audit(self, plan: Plan, tagger: PathLike | None) -> Audit:
        recorded = plan.models[0].record.tagger if plan.models else None
        return Audit(
            self._truth,
            self._systems,
            self._metrics,
            self._estimator,
            TaggerChoice(path_or_none(tagger), recorded, tags_references=not plan.needs_blind),
            self.options.first_sentence,
            self._pictures,
            self.options.spoken,
        )

    def run(
        self,
        plan: Plan,
        warnings: list[str],
        save: Callable[[Outcome], None] | None = None,
        tagger: PathLike | None = None,
    ) -> ShownResults:
        options = self.options
        if not self.has_references and (plan.categories or plan.models or plan.with_controls):
            raise BlindcapError("Bounds, controls and blind translation need --references.")
        plan = replace(
            plan,
            per_image=bool(options.per_image),
            baseline=options.baseline,
            first_sentence=options.first_sentence,
        )
        writing = len(self._systems) * _WRITING if save and not plan.needs_blind else 0
        with progress.whole_run(plan.steps(len(self._systems)) + writing):
            outcome = run_audit(self._audit(plan, tagger), plan)
            outcome.results.warnings = warnings  # The list itself, which grows while saving.
            if save:
                progress.step("Writing", writing)
                save(outcome)
        shown = ShownResults.of(outcome.results)
        if options.per_image_file:
            content = {key: shown[key] for key in ("format_version", "signature")}
            rows = {name: entry["per_image"] for name, entry in shown["systems"].items()}
            write_results_file(options.per_image_file, content | {"systems": rows})
        return shown
