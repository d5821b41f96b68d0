"""The blind experiment with each of the chosen translators, on systems and on pairs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path

from blindcap.rendering.examples import SystemExamples, Version
from blindcap.scoring.corpus import Ints
from blindcap.scoring.estimate import Estimate
from blindcap.scoring.output import Output
from blindcap.studies.blind.experiment import BlindExperiment, BlindRun, warn_of_doubts
from blindcap.studies.blind.models import BlindModel, chosen_models
from blindcap.studies.blind.own_style import OwnStyleExperiment
from blindcap.studies.blind.result import (
    BLIND,
    BLIND_LEAD,
    LADDER,
    Blind,
    BlindLead,
)
from blindcap.studies.blind.show import BlindView
from blindcap.studies.blind.signature import translator_fields
from blindcap.studies.blind.style_files import read_style_files
from blindcap.studies.core.audit import Audit, Scored
from blindcap.studies.core.pairs import common_rows
from blindcap.studies.core.results import (
    Comparison,
    SystemResult,
)
from blindcap.studies.core.study import Study
from blindcap.support import progress
from blindcap.support.background import in_background
from blindcap.support.errors import BlindcapError
from blindcap.support.files import dump_json, file_stems
from blindcap.support.notices import warn
from blindcap.text.tagging.categories import STANDARD, Category

_TRANSLATING = 2  # Its length in steps of the progress bar, for each system.
# These may be the keys of users' metrics, which then keep them.
_NOT_RESERVED = ("scores", "own_style", "at_equal_length", "weak_translator")


@dataclass(frozen=True)
class Rung:
    """One model, the categories that it sees, and its run on each system that has one."""

    model: BlindModel
    keep: list[Category]
    runs: dict[str, BlindRun]


class BlindStudy(Study):
    view = BlindView
    reserved_keys = (
        "blind",
        "ladder",
        *(field.name for field in fields(Blind) if field.name not in _NOT_RESERVED),
    )

    def __init__(self, audit: Audit, earlier: Sequence[Study] = ()) -> None:
        super().__init__(audit, earlier)
        self._models = chosen_models(audit)
        if self._models:
            recorded = self._models[0].record.tagger
            audit.tagger_choice = replace(audit.tagger_choice, recorded=recorded)
        self._style_files = read_style_files(audit)
        self._experiments: list[tuple[BlindExperiment, OwnStyleExperiment]] = []
        self._wait: Callable[[], None] = lambda: None
        self._rungs: list[Rung] = []
        self._estimates: dict[tuple[str, bytes], list[Estimate]] = {}

    @classmethod
    def is_wanted(cls, audit: Audit) -> bool:
        return audit.options.command in ("blind", "report")

    @property
    def runs(self) -> Mapping[str, BlindRun]:
        """Those of the first translator, by system."""
        return self._rungs[0].runs if self._rungs else {}

    @property
    def kept_categories(self) -> Sequence[Category]:
        return self._rungs[0].keep if self._rungs else [STANDARD["noun"]]

    @property
    def steps(self) -> int:
        return (_TRANSLATING + 1) * len(self._models)

    @property
    def costly_calls(self) -> int:
        """The blind captions, again for a translator that learns, and one side cut for each."""
        passes = sum(2 if model.learns_style != "if_unfair" else 4 for model in self._models)
        return passes * sum(len(scored.rows) for scored in self.audit.scored.values())

    @contextmanager
    def working_ahead(self) -> Iterator[None]:
        """The translators work in the background, while the studies before this one run."""
        ahead = []
        for model in self._models:
            experiment = BlindExperiment(self.audit, model)
            own_style = OwnStyleExperiment(experiment, self._style_files)
            self._experiments.append((experiment, own_style))
            if model.learns_style != "always":
                replaced = own_style.certainly_needed() if model.learns_style != "never" else []
                names = [name for name in experiment.words if name not in replaced]
                ahead.append(experiment.translate_ahead(names))
        shares_done = (
            (number + share) / len(ahead) for number, work in enumerate(ahead) for share in work
        )
        with in_background(shares_done) as self._wait:
            yield

    def _rung(self, experiment: BlindExperiment, own_style: OwnStyleExperiment) -> Rung:
        model = experiment.model
        if not experiment.words and self.audit.options.command == "blind":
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
        return Rung(model, experiment.keep, runs)

    def _warn_of_unused_style_files(self) -> None:
        for name in self._style_files:
            runs = [rung.runs[name] for rung in self._rungs if name in rung.runs]
            is_asked = any(model.learns_style == "always" for model in self._models)
            if not is_asked and not any(run.result.own_style for run in runs):
                warn(
                    f"--style-from has no effect on {name}, since no translator learned its "
                    "style. --model own asks for one."
                )

    def add_to_systems(self, entries: Mapping[str, SystemResult]) -> None:
        if self._models:
            progress.step("Translating", _TRANSLATING * len(self._models) * len(entries))
            self._wait()
        while self._experiments:  # Each model is freed in turn.
            self._rungs.append(self._rung(*self._experiments.pop(0)))
        self._warn_of_unused_style_files()
        for name, run in self.runs.items():
            BLIND.add(entries[name], run.result)
            if len(self._rungs) > 1 and all(name in rung.runs for rung in self._rungs):
                LADDER.add(entries[name], [rung.runs[name].result for rung in self._rungs])

    def add_to_pair(self, pair: Comparison, first: Scored, second: Scored) -> None:
        if pair.first not in self.runs or pair.second not in self.runs:
            return
        rows = common_rows(self.runs[pair.first].blind, self.runs[pair.second].blind)
        if len(rows) < 2:
            return
        blind, seeing = map(
            Estimate.__sub__, self._both_ways(pair.first, rows), self._both_ways(pair.second, rows)
        )
        is_narrower = len(rows) < pair.images
        BLIND_LEAD.add(
            pair, BlindLead(len(rows), blind.scores, seeing.scores if is_narrower else None)
        )

    def _both_ways(self, name: str, rows: Ints) -> list[Estimate]:
        """A system's blind captions and its own, on these images."""
        key = name, rows.tobytes()
        if key not in self._estimates:
            both = self.runs[name].blind, self.audit.scored[name]
            statistics = [self.audit.narrow(scored, rows).statistics for scored in both]
            self._estimates[key] = self.audit.estimator.estimates(statistics)
        return self._estimates[key]

    def add_to_examples(self, examples: SystemExamples, output: Output) -> None:
        run = self.runs.get(examples.name)
        if run is None:
            return
        notes = [f"written from: {' '.join(nouns) or 'no words'}" for nouns in run.nouns]
        examples.versions.append(
            Version(
                label="its blind translation",
                gain="Sight",
                captions=self.audit.spread(run.blind.rows, run.blind.texts.tokens),
                scores=self.audit.shown_scores(run.blind, output),
                notes=self.audit.spread(run.blind.rows, notes),
            )
        )

    @property
    def categories(self) -> Sequence[Category]:
        return list(dict.fromkeys(category for rung in self._rungs for category in rung.keep))

    @property
    def signature(self) -> Mapping[str, str]:
        return translator_fields([rung.runs for rung in self._rungs])

    def caption_files(self, stems: Sequence[str]) -> list[str]:
        return [
            _file_name(kind, number, stem)
            for kind in ("nouns", "blind")
            for number in range(len(self._models))
            for stem in stems
        ]

    def save_captions(self, folder: Path) -> None:
        """The nouns and the blind captions, in COCO's result format."""
        stems = file_stems(self.audit.scored)
        image_ids = self.audit.references.image_ids
        for number, rung in enumerate(self._rungs):
            for system in (system for system in self.audit.systems if system.name in rung.runs):
                run = rung.runs[system.name]
                images = [system.file.spelling(image_ids[row]) for row in run.blind.rows]
                texts = {"nouns": list(map(" ".join, run.nouns)), "blind": run.blind.texts.text}
                folder.mkdir(exist_ok=True)
                for kind, captions in texts.items():
                    both = zip(images, captions, strict=True)
                    rows = [{"image_id": image, "caption": caption} for image, caption in both]
                    dump_json(folder / _file_name(kind, number, stems[system.name]), rows, None)


def _file_name(kind: str, model: int, stem: str) -> str:
    """The files of the second model and later ones are numbered."""
    return f"{kind}{model + 1 if model else ''}-{stem}.json"
