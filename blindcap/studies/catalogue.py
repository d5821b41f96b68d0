"""The studies of an audit, in the order in which they run."""

from __future__ import annotations

from pkgutil import resolve_name

from blindcap.studies.core.results import Results
from blindcap.studies.core.study import Study, View

STUDIES = [
    "blindcap.studies.scores.run:ScoresStudy",
    "blindcap.studies.comparison.run:ComparisonStudy",
    "blindcap.studies.ranks.run:RanksStudy",
    "blindcap.studies.subsets.run:SubsetsStudy",
    "blindcap.studies.hallucination.run:HallucinationStudy",
    # Room needs the most memory, so it comes before the bounds, which keep theirs for the pairs.
    "blindcap.studies.room.run:RoomStudy",
    "blindcap.studies.bounds.run:BoundsStudy",
    "blindcap.studies.blind.run:BlindStudy",
    "blindcap.studies.controls.run:ControlsStudy",
]


def study_classes() -> list[type[Study]]:
    return list(map(resolve_name, STUDIES))


def views(results: Results) -> list[View]:
    """Those of studies that have not run find nothing to show."""
    return sorted((kind.view(results) for kind in study_classes()), key=lambda view: view.place)
