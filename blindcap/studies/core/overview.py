"""The systems' scores and their paired tests, which every other study is read against."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from blindcap.rendering.cells import Number, difference, p_value
from blindcap.scoring.output import Output, Scores
from blindcap.scoring.paired import Pair, Test
from blindcap.studies.core.results import NOT_STORED, SPREAD, Measured
from blindcap.support.errors import counted, plural
from blindcap.text.tagging.categories import STANDARD

_MOST_FAILED_SHARE = 0.02


@dataclass(frozen=True)
class SystemResult(Measured):
    empty_predictions: int
    image_set: str  # Equal for systems whose scores can be compared.
    distinct: int  # The number of different predictions.
    broken: dict[str, int]  # By kind, over all runs.
    failed: int = field(metadata=NOT_STORED)  # Requests that gave no caption.
    cleaned: dict[str, int] | None = None  # For each rule of cleaning, the captions it changed.
    runs: list[Scores] | None = None  # If there are several, `scores` are their mean.
    standard_deviation: Scores | None = None  # Among those.
    run_sources: list[str] | None = None  # Where each of them came from.
    scored_images: dict[str, int] | None = None  # For the scores that rest on fewer than `images`.
    captioner: dict[str, Any] | None = None  # If blindcap ran the model: which, and how.

    @property
    def lacks_too_many(self) -> bool:
        """A system whose requests fail on the hard images would win on the rest."""
        return self.failed > _MOST_FAILED_SHARE * self.images * len(self.runs or [None])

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


@dataclass(frozen=True)
class Comparison:
    """Two systems on the images that both have."""

    first: str
    second: str
    images: int
    test: Test = field(metadata=SPREAD)
    scored_images: dict[str, int] | None = None  # As for a system.

    @property
    def names(self) -> Pair:
        return self.first, self.second

    def better_by(self, output: Output) -> str:
        return self.first if self.test.favours_first(output) else self.second


def images_behind(owner: SystemResult | Comparison, output: Output) -> int:
    """The number of images that one score rests on."""
    return (owner.scored_images or {}).get(output.name, owner.images)


class Lead(NamedTuple):
    """A comparison, turned so that the system that is ahead comes first."""

    ahead: str
    behind: str
    output: Output
    comparison: Comparison

    @property
    def is_clear(self) -> bool:
        return self.comparison.test.is_clear(self.output)

    def size(self, differences: Scores | None) -> Number:
        """One of the pair's differences, as the advantage of the system that is ahead."""
        return replace(self.advantage(differences, self.output), signed=False)

    def advantage(self, differences: Scores | None, output: Output) -> Number:
        """Under any score. It is positive where the system that is ahead is the better one."""
        is_first = self.ahead == self.comparison.first
        return difference(differences, output, output.direction * (1 if is_first else -1))


@dataclass(frozen=True)
class Overview:
    outputs: Sequence[Output]
    systems: Mapping[str, SystemResult]
    comparisons: Mapping[Pair, Comparison]  # With a baseline, only its own.
    all_pairs: Mapping[Pair, Test]  # Whatever the baseline.
    baseline: str | None
    resamples: int
    swaps: int  # In each paired test.
    item: str  # What is captioned, such as "image".
    has_references: bool
    unfit: Collection[str]  # The outputs that say little about these captions, by name.
    unranked: Collection[str]  # The systems that no score was made for, nor asked for.
    advice: str  # What to do about those.

    @property
    def items(self) -> str:
        return plural(self.item)

    def counted(self, images: int) -> str:
        return counted(images, self.item)

    def outputs_with(self, *roles: str) -> list[Output]:
        """In the order of the metrics. One that has no value for any system is not shown."""
        return [
            output
            for output in self.outputs
            if output.role in roles
            and any(entry.scores.of(output) is not None for entry in self.systems.values())
        ]

    def output_named(self, name: str) -> Output:
        return next(output for output in self.outputs if output.name == name)

    @cached_property
    def lead(self) -> Output:
        """The main score of the first metric that has a value for every system. One that is unfit
        for these captions gives way to any that is not."""
        headlines, entries = self.outputs_with("headline"), self.systems.values()
        defined = [o for o in headlines if all(e.scores.of(o) is not None for e in entries)]
        fit = [output for output in defined if output.name not in self.unfit]
        return [*fit, *defined, *headlines, self.output_named("length")][0]

    @cached_property
    def key_outputs(self) -> list[Output]:
        """Those in the tables of bounds and controls."""
        shown = self.outputs_with("headline", "score")
        return [output for output in shown if output.role == "headline" or output.is_studied]

    @cached_property
    def tested_outputs(self) -> list[Output]:
        """Those in rankings and in the tables of pairs, the lead first."""
        shown = self.outputs_with("headline", "score")
        tested = [output for output in shown if output.role == "headline" or output.is_ranked]
        return sorted(tested, key=lambda output: output != self.lead)

    def is_ranked(self, name: str) -> bool:
        is_withheld = name in self.unranked or self.systems[name].lacks_too_many
        return self.lead.role == "headline" and not is_withheld

    @cached_property
    def rankings(self) -> list[list[str]]:
        """Each image set's systems from best to worst, and then the unranked as they were given.
        The set with the most systems comes first."""

        def place(name: str) -> float:
            score = self.systems[name].scores.of(self.lead) or 0
            return -self.lead.direction * score if self.is_ranked(name) else float("inf")

        groups: dict[str, list[str]] = {}
        for name in sorted(self.systems, key=place):
            groups.setdefault(self.systems[name].image_set, []).append(name)
        return sorted(groups.values(), key=lambda g: (-len(g), -self.systems[g[0]].images))

    @cached_property
    def set_letters(self) -> dict[str, str]:
        """For each system in the order of the rankings, a suffix for its set of images, if the
        sets are not all the same."""
        letters: dict[str, str] = {}
        for index, names in enumerate(self.rankings):
            letter = chr(ord("A") + index) if index < 26 else f"set {index + 1}"
            letters |= dict.fromkeys(names, f" ({letter})" if len(self.rankings) > 1 else "")
        return letters

    @cached_property
    def labels(self) -> dict[str, str]:
        """By name, in the order of the rankings."""
        return {name: name + letter for name, letter in self.set_letters.items()}

    @property
    def subject(self) -> str:
        """The system that single answers are about: the best that is not the baseline."""
        names = list(self.labels)
        return next((name for name in names if name != self.baseline), names[0])

    @property
    def comparability(self) -> str:
        if len(self.rankings) == 1:
            return ""
        return (
            f"Systems with different letters were scored on different {self.items}, so their "
            "scores are not comparable."
        )

    @cached_property
    def leads(self) -> list[Lead]:
        """Between systems that are ranked, in the order of the rankings."""
        found = []
        for names, pair in self.comparisons.items():
            if all(map(self.is_ranked, names)) and pair.test.difference.of(self.lead) is not None:
                ahead, behind = names if pair.test.favours_first(self.lead) else names[::-1]
                found.append(Lead(ahead, behind, self.lead, pair))
        place = {name: place for place, name in enumerate(self.labels)}
        return sorted(found, key=lambda lead: (place[lead.ahead], place[lead.behind]))

    @property
    def main_leads(self) -> list[Lead]:
        """Each system against the baseline, or else the first two of the rankings."""
        return self.leads if self.baseline else self.leads[:1]

    def p_cell(self, value: float | None, unadjusted: float | None = None) -> Number:
        """Where no resample was as extreme as the observation, p is only known to be below a
        bound."""
        raw = unadjusted or value
        return p_value(value, is_at_floor=raw is not None and raw * (self.swaps + 1) < 1.5)

    def adjusted_p_cell(self, test: Test, output: Output) -> Number:
        return self.p_cell(test.adjusted_p_values.of(output), test.p_values.of(output))


def kinds_of_word(categories: Sequence[str]) -> str:
    """
    >>> kinds_of_word(["noun", "colour"])
    'nouns + colour'
    """
    return " + ".join(f"{name}s" if name in STANDARD else name for name in categories)


def having(outputs: Sequence[Output], scores: Scores) -> list[Output]:
    return [output for output in outputs if scores.of(output) is not None]
