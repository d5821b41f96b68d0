"""What every audit finds, and the one flattening of it into what `--json` prints.

A study adds its own findings to a system or to a pair. docs/results.md describes the JSON for
users. A field's name is its key there, a field named `scores` is spread out among its neighbours,
and an optional field without a value is left out.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Generic, TypeVar

from blindcap.scoring.output import Output, Scores, nested

FORMAT_VERSION = 1
SIGNIFICANT = 0.05  # A p-value below this makes a difference clear, in tables and in sentences.

Value = TypeVar("Value")


@dataclass
class Measured:
    """Some captions' scores."""

    images: int
    scores: Scores


@dataclass
class Versus(Measured):
    """Other captions' scores on a system's images, and how they stand to the system's."""

    gap: Scores  # The system less these.
    recovered: Scores  # These as a share of the system.


@dataclass
class SystemResult(Measured):
    empty_predictions: int
    image_set: str  # Equal for systems whose scores can be compared.
    distinct: int  # The number of different predictions.
    cleaned: dict[str, int] | None = None  # For each rule of --clean, the captions that it changed.
    runs: list[Scores] | None = None  # If there are several, `scores` are their mean.
    standard_deviation: Scores | None = None  # Among those.
    scored_images: dict[str, int] | None = None  # For the scores that rest on fewer than `images`.
    run_sources: list[str] | None = None  # Where each of the `runs` came from.
    findings: dict[Finding[Any], Any] = field(default_factory=dict)

    @property
    def first_run(self) -> Scores:
        """The scores of the captions that the studies of words look at."""
        return self.runs[0] if self.runs else self.scores

    @property
    def length(self) -> float:
        return self.scores.values["length"]

    @property
    def reference_length(self) -> float:
        return self.scores.values["reference_length"]


@dataclass
class Comparison:
    """Two systems on the images that both have. Every difference is first minus second."""

    first: str
    second: str
    images: int
    difference: Scores
    p_values: Scores
    adjusted_p_values: Scores
    scored_images: dict[str, int] | None = None  # As for a system.
    findings: dict[Finding[Any], Any] = field(default_factory=dict)

    def is_clear(self, output: Output) -> bool:
        """Allowing for the number of pairs, as every verdict and every mark does."""
        return self.adjusted_p_values.values.get(output.name, 1) < SIGNIFICANT

    def better_by(self, output: Output) -> str:
        is_first = self.difference.values[output.name] * output.direction >= 0
        return self.first if is_first else self.second


def images_behind(owner: SystemResult | Comparison, output: Output) -> int:
    """The number of images that one score rests on."""
    return (owner.scored_images or {}).get(output.name, owner.images)


@dataclass(frozen=True)
class Finding(Generic[Value]):
    """One kind of thing that a study adds to a system or a pair, under `key` in the JSON.

    If it `is_spread`, each of its own fields is a key there instead.
    """

    key: str
    is_spread: bool = False

    def add(self, owner: SystemResult | Comparison, value: Value | None) -> None:
        """None is written as null."""
        owner.findings[self] = value

    def of(self, owner: SystemResult | Comparison) -> Value | None:
        return owner.findings.get(self)

    def by_system(self, results: Results) -> dict[str, Value]:
        """By the name of each system that has it."""
        entries = results.systems.items()
        return {name: entry.findings[self] for name, entry in entries if self in entry.findings}


@dataclass
class AnyResults:
    format_version: int
    signature: str
    outputs: list[Output]
    resamples: int
    warnings: list[str]

    def outputs_with(self, *roles: str) -> list[Output]:
        """In the order of the metrics."""
        return [output for output in self.outputs if output.role in roles]

    def output_named(self, name: str) -> Output:
        return next(output for output in self.outputs if output.name == name)

    def as_json(self) -> dict[str, Any]:
        flat: dict[str, Any] = _flattened(self, self.outputs)
        return flat


@dataclass
class Results(AnyResults):
    systems: dict[str, SystemResult]
    comparisons: list[Comparison]
    baseline: str | None = None
    note: str | None = None
    # The names of the word categories, for the figures.
    categories: list[str] = field(default_factory=list, metadata={"is_stored": False})
    item: str = field(default="image", metadata={"is_stored": False})  # What is captioned.
    has_references: bool = field(default=True, metadata={"is_stored": False})
    swaps: int = field(default=0, metadata={"is_stored": False})  # In each paired test.
    # The names of the outputs that a warning calls unfit for these captions, and advice on that.
    unfit: Collection[str] = field(default=(), metadata={"is_stored": False})
    advice: str = field(default="", metadata={"is_stored": False})


def _flattened(value: Any, outputs: Sequence[Output]) -> Any:
    if isinstance(value, Scores):
        intervals = {"intervals": nested(outputs, value.intervals)} if value.intervals else {}
        return nested(outputs, value.values) | intervals
    if isinstance(value, Output):
        return value.as_json()
    if isinstance(value, dict):
        return {key: _flattened(item, outputs) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_flattened(item, outputs) for item in value]
    return _flattened_fields(value, outputs) if is_dataclass(value) else value


def _flattened_fields(owner: Any, outputs: Sequence[Output]) -> dict[str, Any]:
    """The first value for a key stays, so a user's metric keeps a name that a study takes later."""
    entries: list[tuple[str, bool, Any]] = []
    for member in fields(owner):
        value = getattr(owner, member.name)
        if member.name == "findings":
            entries += [(kind.key, kind.is_spread, found) for kind, found in value.items()]
        elif member.metadata.get("is_stored", True) and (value, member.default) != (None, None):
            is_spread = member.name == "scores" or member.metadata.get("is_spread", False)
            entries.append((member.name, is_spread, value))
    flat: dict[str, Any] = {}
    for key, is_spread, value in entries:
        item = _flattened(value, outputs)
        for name, part in item.items() if is_spread else [(key, item)]:
            flat.setdefault(name, part)
    return flat
