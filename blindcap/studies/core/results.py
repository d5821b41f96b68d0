"""What an audit finds, as dataclasses, and their one flattening into what `--json` prints.

docs/python-api.md describes the JSON for users. A field's name is its key there, a field named
`scores` is spread out among its neighbours, and an optional field without a value is left out.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Literal, NamedTuple

FORMAT_VERSION = 1
SIGNIFICANT = 0.05  # A p-value below this makes a difference clear, in tables and in sentences.
# Keys that came after users could name their own metrics so. Such a metric keeps the key.
_YIELDING = {"distinct"}


@dataclass(frozen=True)
class Output:
    """One number that a metric gives."""

    key: str
    label: str
    higher_is_better: bool = True
    # Where it is shown. A headline is in every table, a score in the table of scores, a detail in
    # a table of its own. A fact, such as length, has no interval and is never tested.
    role: Literal["headline", "score", "detail", "fact"] = "headline"
    position: int | None = None  # In a list under `key`, as BLEU-4 is at 3 under "bleu".
    scale: int = 100  # Tables show the score times this.

    @property
    def name(self) -> str:
        """The flat name by which the score travels, such as `bleu_4`."""
        return self.key if self.position is None else f"{self.key}_{self.position + 1}"

    def pick(self, scores: Mapping[str, Any]) -> Any:
        """This output's entry among scores, intervals or p-values; None if it has none."""
        value = scores.get(self.key)
        return value if self.position is None or value is None else value[self.position]


@dataclass(frozen=True)
class Scores:
    """Numbers by their outputs' flat names. NaN is a score that has no value."""

    values: Mapping[str, float] = field(default_factory=dict)
    intervals: Mapping[str, list[float]] = field(default_factory=dict)

    def of(self, output: Output) -> float | None:
        value = self.values.get(output.name, math.nan)
        return None if math.isnan(value) else value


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
class OrderSpread:
    bleu_4: list[float]
    standard_deviation: float


@dataclass
class Blind(Versus):
    """A system's blind translation."""

    # By output, "length" or "style" where that explains the recovered share, and not sight.
    no_share: dict[str, str]
    noun_coverage: float | None
    without_nouns: int
    model: str
    keep: list[str]
    training_pairs: int | None
    num_beams: int
    length_penalty: float
    noun_orders: int
    training_images_scored: int
    training_images_skipped: int
    system: Measured | None = None  # The system's own scores, if some of its images were skipped.
    order_spread: OrderSpread | None = None


@dataclass
class Bound:
    scores: Scores
    distance: Scores  # From the system's score.


@dataclass
class Bounds:
    lower: Bound
    upper: Bound


@dataclass
class Room:
    """What a category's upper bound adds, on the references less a held-out person's."""

    system: Scores
    people: Scores
    excess: Scores
    clear: list[str]  # The outputs whose excess is above 0, allowing for the number of categories.


@dataclass
class WordErrors:
    share_of_predictions: float
    share_of_references: float
    precision: float | None
    wrong: list[tuple[str, int]]  # Each word with its number of images, the most frequent first.
    missed: list[tuple[str, int]]


@dataclass
class ImageResult:
    scores: Scores
    words: dict[str, list[str] | None] = field(metadata={"is_spread": True})


@dataclass
class ObjectCounts:
    mentions: int
    hallucinated: int


@dataclass
class InSentence:
    chair_i: float | None
    mentions: int
    hallucinated: int
    images: int  # Whose captions have such a sentence.


@dataclass
class Cut:
    """The captions up to so many sentences."""

    sentences: int
    length: float
    scores: Scores


@dataclass
class Hallucination:
    by_object: dict[str, ObjectCounts]  # The most often hallucinated first.
    by_sentence: list[InSentence]
    when_cut: list[Cut]


@dataclass
class SystemResult(Measured):
    empty_predictions: int
    image_set: str  # Equal for systems whose scores can be compared.
    distinct: int | None = None  # The number of different predictions.
    per_image: dict[str, ImageResult] | None = None
    by_category: dict[str, Scores] | None = None
    categories: dict[str, WordErrors] | None = None
    bounds: dict[str, Bounds] | None = None
    blind: Blind | None = None
    ladder: list[Blind] | None = None
    controls: dict[str, Measured] | None = None
    recovered_above_floor: Scores | None = None
    room: dict[str, Room] | None = None
    hallucination: Hallucination | None = None

    @property
    def length(self) -> float:
        return self.scores.values["length"]

    @property
    def reference_length(self) -> float:
        return self.scores.values["reference_length"]

    def sighted(self, blind: Blind) -> Scores:
        """The system's own scores on the images of these blind captions."""
        return (blind.system or self).scores


@dataclass
class Masked:
    """A difference with one category masked on both sides, and how that changes it."""

    difference: Scores
    change: Scores


@dataclass
class Cause:
    cause: str  # A category's name, "length" or "word_order".
    share: float  # Of the lead.
    interval: list[float]


@dataclass
class EqualLength:
    difference: Scores
    p_values: Scores


@dataclass
class Comparison:
    """Two systems on the images that both have. Every difference is first minus second."""

    first: str
    second: str
    images: int
    difference: Scores
    p_values: Scores
    adjusted_p_values: Scores
    masked: dict[str, Masked] | None = None
    blind_images: int | None = None
    blind_difference: Scores | None = None
    sighted_difference: Scores | None = None  # On the blind part's images, if those are fewer.
    at_equal_length: EqualLength | None = None
    at_equal_recall: Scores | None = None  # The difference in CHAIRi.
    causes: list[Cause] | None = None  # Those of `shares` that are clear and sizeable.
    shares: list[Cause] | None = None
    causes_of: str | None = None  # The output whose lead these are shares of.

    def is_clear(self, output: Output) -> bool:
        return self.p_values.values.get(output.name, 1) < SIGNIFICANT

    def better_by(self, output: Output) -> str:
        value = self.difference.values[output.name]
        return self.first if value == 0 or (value > 0) == output.higher_is_better else self.second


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

    def as_json(self) -> dict[str, Any]:
        flat: dict[str, Any] = _flattened(self, self.outputs)
        return flat


@dataclass
class Results(AnyResults):
    systems: dict[str, SystemResult]
    comparisons: list[Comparison]
    baseline: str | None = None
    note: str | None = None


@dataclass
class MetricComparison:
    """Two metrics' agreement with people: first minus second."""

    first: str
    second: str
    difference: float
    interval: list[float] | None
    p_value: float
    adjusted_p_value: float


@dataclass
class AgreementSet:
    rows: int
    images: int
    statistic: str  # What `comparisons` compare.
    metrics: dict[
        str, dict[str, Any]
    ]  # By each output's flat name: statistics, and their intervals.
    comparisons: list[MetricComparison]


@dataclass
class AgreementResults(AnyResults):
    sets: dict[str, AgreementSet]


@dataclass
class EditExample:
    image: str
    before: str
    after: str


@dataclass
class EditKind:
    edited: int  # The captions that this kind of edit fits.
    example: EditExample
    cost: Scores  # How much worse an edited caption scores, on average.
    share: Scores  # Of a wrong object's cost.
    trained_against: list[str]  # The metrics that learned from such edits.


@dataclass
class ProbeResults(AnyResults):
    images: int
    kinds: dict[str, EditKind]


class BlindCaptions(NamedTuple):
    """What a translator was given and what it wrote, for one system."""

    images: list[int | str]
    nouns: list[str]
    captions: list[str]


@dataclass
class MarkKind:
    metric: str
    kind: str
    side: str
    meaning: str


@dataclass
class SystemExamples:
    """Each list has an entry for every image of the audit, None where the system has nothing."""

    name: str
    captions: list[str | None]
    letters: list[str | None]
    scores: list[float | None]
    nouns: list[str | None]
    blind: list[str | None]
    blind_scores: list[float | None]
    # Four numbers for each mark: its kind, its reference or else 0, its start and its end.
    marks: list[list[int] | None]
    hallucinated: list[list[str] | None]  # The objects, with their synonyms merged.


@dataclass
class Examples:
    """What the report's page holds of each image. Letters give each word's category."""

    metric: str
    language: str
    higher_is_better: bool
    categories: list[str]
    are_disjoint: bool  # No word is in two categories, so its letter tells all.
    mark_kinds: list[MarkKind]
    images: list[str]
    references: list[list[str]]
    reference_letters: list[list[str]]
    systems: list[SystemExamples]


def reserved_keys() -> set[str]:
    """The keys that stand beside scores in the JSON, which no metric's key may overwrite."""
    names = {one.name for kind in (SystemResult, Blind, Bound) for one in fields(kind)}
    return names - {"scores"} - _YIELDING | {"intervals"}


def nested(outputs: Sequence[Output], values: Mapping[str, Any]) -> dict[str, Any]:
    """Values by flat name, in the shape of the JSON: `bleu_4` is the last of the list `bleu`."""
    shaped: dict[str, Any] = {}
    sizes = {output.key: (output.position or 0) + 1 for output in outputs}
    for output in (output for output in outputs if output.name in values):
        value = values[output.name]
        value = None if isinstance(value, float) and math.isnan(value) else value
        if output.position is None:
            shaped[output.key] = value
        else:
            shaped.setdefault(output.key, [None] * sizes[output.key])[output.position] = value
    return shaped


def _flattened(value: Any, outputs: Sequence[Output]) -> Any:
    if isinstance(value, Scores):
        intervals = {"intervals": nested(outputs, value.intervals)} if value.intervals else {}
        return nested(outputs, value.values) | intervals
    if isinstance(value, Output):
        return dict(vars(value))
    if isinstance(value, dict):
        return {key: _flattened(item, outputs) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_flattened(item, outputs) for item in value]
    if not is_dataclass(value):
        return value
    flat: dict[str, Any] = {}
    for one in fields(value):
        item = _flattened(getattr(value, one.name), outputs)
        if one.name == "scores" or one.metadata.get("is_spread"):
            flat |= item
        elif item is not None or one.default is not None:
            flat.setdefault(one.name, item)
    return flat
