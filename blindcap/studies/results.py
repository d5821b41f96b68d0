"""All that a run has found, and its form as plain data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from blindcap.reading.pictures import Pictures
from blindcap.rendering.examples import Examples
from blindcap.studies.blind.result import Blind, BlindFindings
from blindcap.studies.bounds.result import BoundsFindings
from blindcap.studies.causes.result import CauseFindings
from blindcap.studies.controls.result import ControlFindings
from blindcap.studies.core.overview import Overview
from blindcap.studies.core.results import FORMAT_VERSION, Findings, Heading, joined_fields
from blindcap.studies.equal_length.result import EqualLengthFindings
from blindcap.studies.hallucination.result import HallucinationFindings
from blindcap.studies.per_image.result import ImageFindings
from blindcap.studies.ranks.result import RankFindings
from blindcap.studies.room.result import RoomFindings
from blindcap.studies.sight.result import SightFindings
from blindcap.studies.subsets.result import SubsetFindings
from blindcap.support.notices import Notice, sentences

# These stand beside scores in the JSON, so no metric may have them. Keys that came later are not
# reserved: a user's metric of that name keeps it.
_LATER = ("scores", "own_style", "at_equal_length", "weak_translator")
RESERVED_KEYS = (
    *"images empty_predictions image_set intervals per_image hallucination room bounds".split(),
    *"by_category categories distance controls recovered_above_floor blind ladder".split(),
    *(member.name for member in fields(Blind) if member.name not in _LATER),
)


@dataclass(frozen=True)
class Studies:
    """Each study's findings. They are empty where it was not made."""

    per_image: ImageFindings = field(default_factory=Findings)
    ranks: RankFindings = field(default_factory=Findings)
    equal_length: EqualLengthFindings = field(default_factory=Findings)
    causes: CauseFindings = field(default_factory=Findings)
    subsets: SubsetFindings = field(default_factory=Findings)
    hallucination: HallucinationFindings = field(default_factory=Findings)
    room: RoomFindings = field(default_factory=Findings)
    bounds: BoundsFindings = field(default_factory=Findings)
    blind: BlindFindings = field(default_factory=Findings)
    controls: ControlFindings = field(default_factory=Findings)
    sight: SightFindings = field(default_factory=Findings)

    @property
    def every(self) -> list[Findings[Any, Any]]:
        return [getattr(self, member.name) for member in fields(self)]

    @property
    def signature(self) -> dict[str, str]:
        return {key: value for study in self.every for key, value in study.signature.items()}


@dataclass(frozen=True)
class Results:
    signature: str
    overview: Overview
    studies: Studies
    categories: Sequence[str]  # The names of those that have bounds.
    note: str | None
    examples: Examples | None
    pictures: Pictures | None
    notices: Sequence[Notice] = ()

    @property
    def warnings(self) -> list[str]:
        return sentences(self.notices, self.overview.item)

    def as_json(self) -> dict[str, Any]:
        overview, studies = self.overview, self.studies.every
        outputs = overview.outputs
        heading = Heading(
            FORMAT_VERSION, self.signature, outputs, overview.resamples, self.warnings
        )
        systems = {
            name: joined_fields([entry, *(study.systems.get(name) for study in studies)], outputs)
            for name, entry in overview.systems.items()
        }
        comparisons = [
            joined_fields([pair, *(study.pairs.get(names) for study in studies)], outputs)
            for names, pair in overview.comparisons.items()
        ]
        given = {"baseline": overview.baseline, "note": self.note}
        return {
            **joined_fields([heading], outputs),
            "systems": systems,
            "comparisons": comparisons,
            **{key: value for key, value in given.items() if value},
        }
