"""The typed shape of what `--json` prints. docs/python-api.md describes it for users."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, NotRequired, TypeAlias, TypedDict

FORMAT_VERSION = 1

# Scores by their outputs' keys, which the chosen metrics decide, and "intervals" of the same shape.
Scores: TypeAlias = dict[str, Any]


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


class Room(TypedDict):
    """What a category's upper bound adds, on the references less a held-out person's."""

    system: Scores
    people: Scores
    excess: Scores
    clear: list[str]  # The outputs whose excess is above 0, allowing for the number of categories.


class WordErrors(TypedDict):
    share_of_predictions: float
    share_of_references: float
    precision: float | None
    wrong: list[list[Any]]  # [word, images], the most frequent first.
    missed: list[list[Any]]


class BlindFacts(TypedDict):
    """What stands beside the scores of a system's blind captions."""

    # By output, "length" or "style" where that explains the recovered share, and not sight.
    no_share: dict[str, str]
    system: NotRequired[Scores]  # The system's own scores, if some of its images were skipped.
    noun_coverage: float | None
    without_nouns: int
    order_spread: NotRequired[dict[str, Any]]
    model: str
    keep: list[str]
    training_pairs: int | None
    num_beams: int
    length_penalty: float
    noun_orders: int
    training_images_scored: int
    training_images_skipped: int


class SystemFacts(TypedDict, total=False):
    """What stands beside a system's scores."""

    images: int
    empty_predictions: int
    image_set: str  # Equal for systems whose scores can be compared.
    per_image: dict[str, Scores]
    bounds: dict[str, dict[str, Scores]]  # By category, then "lower" and "upper".
    by_category: dict[str, Scores]
    categories: dict[str, WordErrors]
    room: dict[str, Room]
    blind: BlindEntry
    ladder: list[BlindEntry]
    controls: dict[str, Scores]
    recovered_above_floor: Scores


# Scores and the facts above in one dict. A TypedDict cannot hold the keys of a user's metric.
BlindEntry: TypeAlias = dict[str, Any]
SystemEntry: TypeAlias = dict[str, Any]


class Comparison(TypedDict):
    """Two systems on the images that both have. Every difference is first minus second."""

    first: str
    second: str
    images: int
    difference: Scores
    p_values: Scores
    adjusted_p_values: NotRequired[Scores]
    blind_difference: NotRequired[Scores]
    blind_images: NotRequired[int]
    sighted_difference: NotRequired[Scores]  # On the blind part's images, if those are fewer.
    masked: NotRequired[dict[str, dict[str, Scores]]]  # By category: "difference" and "change".


class Results(TypedDict):
    format_version: int
    signature: str
    outputs: list[dict[str, Any]]  # The fields of each `Output`.
    resamples: int
    systems: dict[str, SystemEntry]
    comparisons: list[Comparison]
    warnings: list[str]
    baseline: NotRequired[str]
    note: NotRequired[str]


class MetricComparison(TypedDict):
    """Two metrics' agreement with people: first minus second."""

    first: str
    second: str
    difference: float
    interval: list[float] | None
    p_value: float
    adjusted_p_value: float


class AgreementSet(TypedDict):
    rows: int
    images: int
    statistic: str  # What `comparisons` compare.
    metrics: dict[str, Scores]  # By each output's flat name.
    comparisons: list[MetricComparison]


class AgreementResults(TypedDict):
    format_version: int
    signature: str
    outputs: list[dict[str, Any]]
    resamples: int
    sets: dict[str, AgreementSet]
    warnings: list[str]


class BlindCaptions(NamedTuple):
    """What a translator was given and what it wrote, for one system."""

    images: list[int | str]
    nouns: list[str]
    captions: list[str]


class SystemExamples(TypedDict):
    """Each list has an entry for every image of the audit, None where the system has nothing."""

    name: str
    captions: list[str | None]
    letters: list[str | None]
    scores: list[float | None]
    nouns: list[str | None]
    blind: list[str | None]
    blind_scores: list[float | None]
    unsupported: list[str | None]
    missed: list[str | None]


class Examples(TypedDict):
    """What the report's page holds of each image. Letters give each word's category."""

    metric: str
    higher_is_better: bool
    categories: list[str]
    are_disjoint: bool  # No word is in two categories, so its letter tells all.
    images: list[str]
    references: list[list[str]]
    reference_letters: list[list[str]]
    systems: list[SystemExamples]


def outputs_of(results: Results | AgreementResults, *roles: str) -> list[Output]:
    """The outputs with one of these roles, in the order of the metrics."""
    return [Output(**fields) for fields in results["outputs"] if fields["role"] in roles]
