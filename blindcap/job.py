"""The steps that `score`, `bounds`, `blind` and `report` share: read, check, run, write."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from blindcap.experiments.audit import Audit, TaggerChoice
from blindcap.experiments.blind_models import BlindModel, TrainingImages, checked_model
from blindcap.experiments.whole_audit import Outcome, Plan, run_audit
from blindcap.options import Names, Options, PathLike, names, path_or_none
from blindcap.reading.systems import Source, load_systems, paths_in
from blindcap.reporting import saving
from blindcap.reporting.notebook import ShownResults
from blindcap.scoring.estimate import Estimator
from blindcap.support.errors import BlindcapError, listed, require
from blindcap.support.files import write_json
from blindcap.support.notices import warn
from blindcap.support.outputs import Destination, check_results_file
from blindcap.translation.record import SHIPPED_MODEL

_NO_MODEL = "none"
_TRANSLATION_PACKAGES = ("torch", "transformers")


class Job:
    """Creating one reads the files, and refuses whatever can be refused before the work."""

    def __init__(
        self,
        references: Source,
        predictions: Source,
        options: Options,
        default_metrics: Sequence[str],
        other_inputs: Source = None,
    ) -> None:
        self._options, self._estimator = options, Estimator(options.resamples, options.seed)
        self._metrics = options.load_metrics(default_metrics)
        sides = options.reading("reference"), options.reading("prediction")
        self._truth, self._systems = load_systems(
            references, predictions, *sides, options.common_images
        )
        self._names = [system.name for system in self._systems]
        if options.baseline is not None and options.baseline not in self._names:
            raise BlindcapError(
                f"--baseline {options.baseline} is none of the systems, which are "
                f"{listed(self._names)}. Name one of them."
            )
        sources = [references, options.split, options.objects, options.synonyms, other_inputs]
        sources += [system.path for system in self._systems]
        self._inputs = [path for source in sources for path in paths_in(source)]
        if options.per_image_file:
            check_results_file(options.per_image_file, self._inputs)

    def destination(self, folder: PathLike, kind: saving.Kind, models: int = 0) -> Destination:
        destination = Destination(folder, kind, self._inputs)
        patterns = saving.file_patterns(kind, self._names, models)
        destination.check(patterns)
        if file := self._options.per_image_file:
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
        sources = names(model)
        if [name.lower() for name in sources] == [_NO_MODEL] and not os.path.isdir(sources[0]):
            if is_optional:
                return []
            raise BlindcapError("The blind experiment needs a model. Leave --model none out.")
        if is_optional and not sources:
            skip = not allow
            if not all(map(find_spec, _TRANSLATION_PACKAGES)):
                warn("The blind part is left out. For it, run: pip install torch transformers")
                return []
        require("The blind experiment", *_TRANSLATION_PACKAGES)
        policy: TrainingImages = "skip" if skip else "allow" if allow else "refuse"
        return [checked_model(s, self._systems, policy) for s in sources or [SHIPPED_MODEL]]

    def audit(self, models: Sequence[BlindModel] = (), tags_references: bool = True) -> Audit:
        recorded = models[0].record.tagger if models else None
        tagger = TaggerChoice(path_or_none(self._options.tagger), recorded, tags_references)
        return Audit(
            self._truth,
            self._systems,
            self._metrics,
            self._estimator,
            tagger,
            self._options.first_sentence,
        )

    def run(
        self,
        audit: Audit,
        plan: Plan,
        warnings: list[str],
        save: Callable[[Outcome], None] | None = None,
    ) -> ShownResults:
        options = self._options
        plan = replace(
            plan,
            per_image=bool(options.per_image),
            baseline=options.baseline,
            first_sentence=options.first_sentence,
        )
        outcome = run_audit(audit, plan)
        results = outcome.results
        results["warnings"] = list(warnings)
        if save:
            save(outcome)
        if options.per_image_file:
            rows = {name: entry["per_image"] for name, entry in results["systems"].items()}
            content = {
                "format_version": results["format_version"],
                "signature": results["signature"],
                "systems": rows,
            }
            write_json(options.per_image_file, content, None)
        return ShownResults(results)
