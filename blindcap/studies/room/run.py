"""The system beside a person: one reference is held out, and both face the remaining ones.

Every caption has room under a mask, a person's too. Only the excess says something about a system.
"""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from blindcap.scoring.corpus import Ints
from blindcap.scoring.estimate import Estimate
from blindcap.scoring.inputs import Predictions, References
from blindcap.scoring.resampling import interval
from blindcap.scoring.statistics import Prepared
from blindcap.studies.bounds.run import masked_statistics
from blindcap.studies.controls.result import CONTROLS
from blindcap.studies.core.audit import Audit, Scored, versus
from blindcap.studies.core.results import (
    Measured,
    SystemResult,
)
from blindcap.studies.core.study import Study
from blindcap.studies.room.result import ROOM, Room
from blindcap.studies.room.show import RoomView
from blindcap.support import progress
from blindcap.support.machine import return_freed_memory
from blindcap.support.notices import MINOR, warn
from blindcap.text.tagging.categories import Category


@dataclass(frozen=True)
class BesidePeople:
    controls: dict[str, Measured]
    room: dict[str, Room]


def _held_out(audit: Audit, rows: Ints) -> Predictions:
    """One person's captions against the others'. The draw is by image, so that every system faces
    the same person, whatever the order of the file."""
    references = audit.references
    tokens = references.texts.tokens
    people = []
    others = []
    for row in rows.tolist():
        first = int(references.first[row])
        ordered = sorted(range(first, first + references.counts[row]), key=tokens.__getitem__)
        draw = random.Random(f"{audit.estimator.seed} {references.image_ids[row]}").random()
        people.append(ordered.pop(int(draw * len(ordered))))
        others += ordered
    image_ids = [references.image_ids[row] for row in rows]
    remaining = References(
        image_ids,
        references.texts.take(np.array(others)),
        references.counts[rows] - 1,
        references.pictures,
    )
    return Predictions(references.texts.take(np.array(people)), remaining)


def beside_people(
    audit: Audit, systems: dict[str, Scored], categories: Sequence[Category]
) -> dict[str, BesidePeople]:
    """For systems that share their images. Images with a single reference cannot take part."""
    rows = next(iter(systems.values())).rows
    places = np.flatnonzero(audit.references.counts[rows] > 1)
    if len(places) and (single := len(rows) - len(places)):  # With none, a sentence says so.
        warn(f"The comparison with people leaves out images with one reference: {single:,}.", MINOR)
    if not len(places):
        return {}
    person = _held_out(audit, rows[places])
    prepared = Prepared(audit.control_metrics, person.references)

    def score_and_room(predictions: Predictions) -> tuple[Estimate, list[Estimate]]:
        plain = prepared.measure(predictions)
        return_freed_memory()
        masks = categories if audit.maskable else []
        upper = masked_statistics(prepared, predictions, plain, masks, True)
        score, *bounds = audit.estimator.estimates([plain, *upper])
        return score, [bound - score for bound in bounds]

    people, people_room = score_and_room(person)
    found = {}
    for name, scored in systems.items():
        progress.step(f"Setting {name} beside people", 1)
        system, room = score_and_room(Predictions(scored.texts.take(places), person.references))
        controls = {
            "system_on_fewer_references": Measured(len(places), system.scores),
            "people": versus(people, system, len(places)),
        }
        rooms = {
            category.name: _room(of_system, of_people, len(categories))
            for category, of_system, of_people in zip(categories, room, people_room, strict=False)
        }
        found[name] = BesidePeople(controls, rooms)
    return found


def _room(system: Estimate, people: Estimate, categories: int) -> Room:
    excess = system - people
    # Of nine categories at 95% each, one would stand out by chance for every fifth system.
    strict = interval(excess.samples, level=1 - 0.05 / categories)
    clear = [name for name, (low, _) in strict.items() if low > 1e-9]
    return Room(system.scores, people.scores, excess.scores, clear)


class RoomStudy(Study):
    view = RoomView
    reserved_keys = ("room",)
    steps = 1

    @classmethod
    def is_wanted(cls, audit: Audit) -> bool:
        return audit.with_controls

    def add_to_systems(self, entries: Mapping[str, SystemResult]) -> None:
        for systems in self.audit.by_image_set():
            for name, found in beside_people(self.audit, systems, self.audit.categories).items():
                CONTROLS.add(entries[name], found.controls)
                if found.room:
                    ROOM.add(entries[name], found.room)
