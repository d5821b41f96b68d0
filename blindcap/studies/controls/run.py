"""Controls that the paper lacks, so that the gap between system and blind can be read."""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from blindcap.reading.captions import ReadOptions
from blindcap.reading.systems import load_captions
from blindcap.scoring.estimate import Estimate
from blindcap.scoring.output import Scores
from blindcap.studies.blind.experiment import BlindRun
from blindcap.studies.blind.run import BlindStudy
from blindcap.studies.controls.result import ABOVE_FLOOR, CONTROLS
from blindcap.studies.controls.retrieval import Retriever
from blindcap.studies.controls.show import ControlsView
from blindcap.studies.core.audit import Audit, Scored, versus
from blindcap.studies.core.options import names
from blindcap.studies.core.results import (
    Measured,
    SystemResult,
)
from blindcap.studies.core.study import Study
from blindcap.support import progress
from blindcap.support.notices import warn
from blindcap.text.tagging.categories import STANDARD, Category, kept_words
from blindcap.translator.decoding.consensus import consensus
from blindcap.translator.decoding.noun_order import feeding_order

_CANDIDATES_FOR_CONSTANT = 300


@dataclass(frozen=True)
class Controls:
    scores: dict[str, Measured]
    recovered_above_floor: Scores | None


def controls(
    audit: Audit,
    scored: Scored,
    keep: Sequence[Category],
    run: BlindRun | None,
    retriever: Retriever | None,
) -> Controls:
    def estimate(on: Scored, captions: list[str]) -> Estimate:
        return audit.estimate(audit.measure(on.rows, captions, True, audit.control_metrics))

    seed = audit.estimator.seed
    system = audit.estimate(scored)
    nouns = [
        kept_words(*row, keep) for row in zip(scored.texts.tokens, scored.texts.tags, strict=True)
    ]
    captions = {"bare_nouns": [" ".join(feeding_order(words, seed)) for words in nouns]}
    if retriever:
        captions["retrieval"] = [retriever.best_caption(words) for words in nouns]
    scores: dict[str, Measured] = {
        name: versus(estimate(scored, texts), system, len(nouns))
        for name, texts in captions.items()
    }
    if run is None or len(run.nouns) < 2:
        return Controls(scores, None)

    written = run.blind.texts.tokens
    system = audit.estimate(run.sighted)
    candidates = written[:: max(1, len(written) // _CANDIDATES_FOR_CONSTANT)]
    typical = consensus((caption, 0.0) for caption in candidates)
    other_image = estimate(run.blind, [written[i] for i in derangement(len(written), seed)])
    constant = estimate(run.blind, [typical] * len(written))
    scores["other_image"] = versus(other_image, system, len(written))
    scores["constant"] = versus(constant, system, len(written))
    # Captions that know nothing of the image also score above 0, so the share starts from them.
    floor = other_image.combined(constant, np.maximum)
    above_floor = (audit.estimate(run.blind) - floor) / (system - floor)
    gains = _gains_over(system, floor)
    return Controls(scores, above_floor.only(gains).scores if gains else None)


def _gains_over(system: Estimate, floor: Estimate) -> list[str]:
    """The outputs on which the system is above the floor; on others there is nothing to share."""
    outputs = (output for output in floor.outputs if output.higher_is_better)
    return [o.name for o in outputs if system.values[o.name] > floor.values[o.name] + 1e-9]


def derangement(size: int, seed: int) -> list[int]:
    """For each index another one: a random cycle through all of them."""
    generator = random.Random(seed)
    cycle = sorted(range(size), key=lambda _: generator.random())
    following = dict(zip(cycle, cycle[1:] + cycle[:1], strict=True))
    return [following[index] for index in range(size)]


class ControlsStudy(Study):
    view = ControlsView
    reserved_keys = ("controls", "recovered_above_floor")
    steps = 3

    def __init__(self, audit: Audit, earlier: Sequence[Study] = ()) -> None:
        super().__init__(audit, earlier)
        options = audit.options
        self._training = None
        if options.train is not None:
            reading = ReadOptions(
                names(options.train_split),
                names(options.id_column),
                names(options.caption_column),
                language=audit.language.code,
            )
            self._training = load_captions(options.train, reading, "training captions")
        elif options.train_split:
            warn("--train-split has no effect without --train, which names the training captions.")

    @classmethod
    def is_wanted(cls, audit: Audit) -> bool:
        return audit.with_controls

    @property
    def costly_calls(self) -> int:
        """Four controls, and the system and a person on one reference fewer."""
        captions = sum(len(scored.rows) for scored in self.audit.scored.values())
        return 6 * captions if self.audit.options.costly_controls else 0

    def add_to_systems(self, entries: Mapping[str, SystemResult]) -> None:
        blind = self.earlier(BlindStudy)
        keep = blind.kept_categories if blind else [STANDARD["noun"]]
        retriever = Retriever(self.audit, self._training, keep) if self._training else None
        for name, entry in entries.items():
            progress.step(f"Controls for {name}", self.steps)
            run = blind.runs.get(name) if blind else None
            found = controls(self.audit, self.audit.scored[name], keep, run, retriever)
            CONTROLS.add(entry, found.scores | (CONTROLS.of(entry) or {}))
            if found.recovered_above_floor:
                ABOVE_FLOOR.add(entry, found.recovered_above_floor)
