"""The system beside a person: one reference is held out, and both face the remaining ones.

Every caption has room under a mask, a person's too. Only the excess says something about a system.
"""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence

import numpy as np

from blindcap.scoring.contract import Metric
from blindcap.scoring.corpus import Ints
from blindcap.scoring.estimate import Estimate
from blindcap.scoring.inputs import Predictions, References
from blindcap.scoring.masks import masked_statistics
from blindcap.scoring.meter import Scored
from blindcap.scoring.resampling import interval
from blindcap.scoring.statistics import Prepared
from blindcap.studies.core.inputs import Rows
from blindcap.studies.core.results import Findings, Measured, versus
from blindcap.studies.room.result import BesidePeople, Room, RoomFindings
from blindcap.support import progress
from blindcap.support.notices import MINOR, warn
from blindcap.text.tagging.categories import Category


def _held_out(references: References, rows: Ints, seed: int) -> Predictions:
    """One person's captions against the others'. The draw is by image, so that every system faces
    the same person, whatever the order of the file."""
    tokens = references.texts.tokens
    people = []
    others = []
    for row in rows.tolist():
        first = int(references.first[row])
        ordered = sorted(range(first, first + references.counts[row]), key=tokens.__getitem__)
        draw = random.Random(f"{seed} {references.image_ids[row]}").random()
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


def _beside_people(
    rows: Rows,
    systems: Mapping[str, Scored],
    categories: Sequence[Category],
    metrics: Sequence[Metric],
) -> dict[str, BesidePeople]:
    """For systems that share their images. Images with a single reference cannot take part."""
    images = next(iter(systems.values())).rows
    places = np.flatnonzero(rows.meter.references.counts[images] > 1)
    if not len(places):  # A sentence of the report says so.
        return {}
    if single := len(images) - len(places):
        wording = "The comparison with people leaves out {images:image} with one reference."
        warn(wording, MINOR, images=single)
    person = _held_out(rows.meter.references, images[places], rows.estimator.seed)
    prepared = Prepared(metrics, person.references)

    captions = [Predictions(one.texts.take(places), person.references) for one in systems.values()]
    progress.step("Setting the systems beside people", len(systems))
    plain = [(predictions, prepared.measure(predictions)) for predictions in (person, *captions)]
    upper = masked_statistics(prepared, plain, categories if rows.meter.maskable else [], True)

    def score_and_room(place: int) -> tuple[Estimate, list[Estimate]]:
        score, *bounds = rows.estimator.estimates([plain[place][1], *upper[place]])
        return score, [bound - score for bound in bounds]

    people, people_room = score_and_room(0)
    found = {}
    for place, name in enumerate(systems, 1):
        system, system_room = score_and_room(place)
        controls = {
            "system_on_fewer_references": Measured(len(places), system.scores),
            "people": versus(people, system, len(places)),
        }
        rooms = {
            category.name: _room(of_system, of_people, len(categories))
            for category, of_system, of_people in zip(
                categories, system_room, people_room, strict=False
            )
        }
        found[name] = BesidePeople(controls, rooms or None)
    return found


def _room(system: Estimate, people: Estimate, categories: int) -> Room:
    excess = system - people
    # Of nine categories at 95% each, one would stand out by chance for every fifth system.
    strict = interval(excess.samples, level=1 - 0.05 / categories)
    clear = [name for name, (low, _) in strict.items() if low > 1e-9]
    return Room(system.scores, people.scores, excess.scores, clear)


def room(rows: Rows, categories: Sequence[Category], metrics: Sequence[Metric]) -> RoomFindings:
    found: dict[str, BesidePeople] = {}
    for systems in rows.by_image_set():
        found |= _beside_people(rows, systems, categories, metrics)
    return Findings(found)
