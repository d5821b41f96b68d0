"""The shape of what a study finds, and its flattening into what `--json` prints.

A field's name is its key there. A field named `scores`, or marked `SPREAD`, is spread out among
its neighbours, and an optional field without a value is left out. docs/results.md describes the
JSON for users.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Generic, TypeVar

from blindcap.scoring.estimate import Estimate
from blindcap.scoring.output import Output, Scores, nested
from blindcap.scoring.paired import Pair

FORMAT_VERSION = 1
SPREAD = {"is_spread": True}
NOT_STORED = {"is_stored": False}

OfSystem = TypeVar("OfSystem")
OfPair = TypeVar("OfPair")


@dataclass(frozen=True)
class Findings(Generic[OfSystem, OfPair]):
    """A study's result. The fields of each value become keys of that system or pair."""

    systems: Mapping[str, OfSystem] = field(default_factory=dict)
    pairs: Mapping[Pair, OfPair] = field(default_factory=dict)
    signature: Mapping[str, str] = field(default_factory=dict)  # What it adds to that.


@dataclass(frozen=True)
class Measured:
    """Some captions' scores."""

    images: int
    scores: Scores


@dataclass(frozen=True)
class Versus(Measured):
    """Other captions' scores on a system's images, and how they stand to the system's."""

    gap: Scores  # The system less these.
    recovered: Scores  # These as a share of the system.


def versus(estimate: Estimate, system: Estimate, images: int) -> Versus:
    return Versus(images, estimate.scores, (system - estimate).scores, (estimate / system).scores)


@dataclass(frozen=True)
class Heading:
    """What the results of every command begin with."""

    format_version: int
    signature: str
    outputs: Sequence[Output]
    resamples: int
    warnings: Sequence[str]


def flattened(value: Any, outputs: Sequence[Output]) -> Any:
    """As plain dicts, lists, strings and numbers."""
    if isinstance(value, Scores):
        intervals = {"intervals": nested(outputs, value.intervals)} if value.intervals else {}
        return nested(outputs, value.values) | intervals
    if isinstance(value, Output):
        return value.as_json()
    if isinstance(value, dict):
        return {key: flattened(item, outputs) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [flattened(item, outputs) for item in value]
    if isinstance(value, str):
        return str(value)  # A caption with tags is a subclass.
    return joined_fields([value], outputs) if is_dataclass(value) else value


def joined_fields(owners: Sequence[Any], outputs: Sequence[Output]) -> dict[str, Any]:
    """The first value for a key stays, so a user's metric keeps a name that a study takes later."""
    flat: dict[str, Any] = {}
    for owner in filter(None, owners):
        for member in fields(owner):
            value = getattr(owner, member.name)
            if member.metadata == NOT_STORED or (value is None and member.default is None):
                continue
            item = flattened(value, outputs)
            is_spread = member.name == "scores" or member.metadata == SPREAD
            for name, part in item.items() if is_spread else [(member.name, item)]:
                flat.setdefault(name, part)
    return flat
