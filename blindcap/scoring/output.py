"""The numbers that a metric gives: what each means to a reader, and their values."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

_IN_JSON = ("key", "label", "higher_is_better", "role", "position", "scale")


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

    # The rest tells tables and sentences how to present it, and is not stored in the results.
    # A whole sentence that tells a reader what it measures.
    meaning: str = field(default="", compare=False)
    # The top of its range, beyond which no interval reaches.
    highest: float = field(default=1.0, compare=False)
    # It stands beside the headline in rankings and tests, since that would mislead alone.
    is_ranked: bool = field(default=False, compare=False)
    # It stands beside the headline in bounds and controls, as BLEU-1 does in the paper.
    is_studied: bool = field(default=False, compare=False)
    # For a detail: the title of a table that holds no other metric's details.
    family: str = field(default="", compare=False)
    # Where papers usually put its column, from the left. Those without a place come last.
    place_in_papers: float = field(default=math.inf, compare=False)
    # How much it says about one image alone. The page sorts examples by the one that says most.
    use_for_one_image: int = field(default=0, compare=False)

    @property
    def name(self) -> str:
        """The flat name by which the score travels, such as `bleu_4`."""
        return self.key if self.position is None else f"{self.key}_{self.position + 1}"

    @property
    def direction(self) -> int:
        """A difference times this is positive where it is an improvement."""
        return 1 if self.higher_is_better else -1

    def pick(self, scores: Mapping[str, Any]) -> Any:
        """This output's entry among scores, intervals or p-values; None if it has none."""
        value = scores.get(self.key)
        return value if self.position is None or value is None else value[self.position]

    def as_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _IN_JSON}


@dataclass(frozen=True)
class Scores:
    """Numbers by their outputs' flat names. NaN is a score that has no value."""

    values: Mapping[str, float] = field(default_factory=dict)
    intervals: Mapping[str, list[float]] = field(default_factory=dict)

    def of(self, output: Output) -> float | None:
        value = self.values.get(output.name, math.nan)
        return None if math.isnan(value) else value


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
