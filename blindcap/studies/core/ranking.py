"""What tables, figures and sentences agree on: which output leads, and who can be compared."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from blindcap.studies.core.results import (
    Blind,
    Comparison,
    Output,
    Results,
    Scores,
    SystemResult,
)
from blindcap.tagging.categories import STANDARD


def plural(names: Sequence[str]) -> str:
    return " + ".join(f"{name}s" if name in STANDARD else name for name in names)


def cause_name(cause: str) -> str:
    return "word order" if cause == "word_order" else plural([cause])


def heading(output: Output) -> str:
    return output.label if output.higher_is_better else f"{output.label} ↓"


def direction_note(outputs: Sequence[Output]) -> str:
    return "" if all(output.higher_is_better for output in outputs) else "↓: lower is better."


def when(condition: object, text: str) -> str:
    """A piece of text that applies only sometimes. `sentences` leaves the empty ones out."""
    return text if condition else ""


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def length_output(results: Results) -> Output:
    return next(output for output in results.outputs_with("fact") if output.key == "length")


def lead_output(results: Results) -> Output:
    """The main score of the first metric that has a value for every system."""
    headlines, entries = results.outputs_with("headline"), results.systems.values()
    defined = (o for o in headlines if all(entry.scores.of(o) is not None for entry in entries))
    return next(defined, headlines[0])


def key_outputs(results: Results) -> list[Output]:
    """Each metric's main score, and BLEU-1 as in the paper."""
    shown = results.outputs_with("headline", "score")
    return [output for output in shown if output.role == "headline" or output.name == "bleu_1"]


def tested_outputs(results: Results) -> list[Output]:
    """Those in the tables of pairs. CHAIRs alone would hide that saying less lowers it."""
    shown = results.outputs_with("headline", "score")
    return [o for o in shown if o.role == "headline" or o.key in ("chair_i", "object_recall")]


def having(outputs: Sequence[Output], scores: Scores) -> list[Output]:
    return [output for output in outputs if scores.of(output) is not None]


def masked_outputs(results: Results, entry: SystemResult) -> list[Output]:
    """The key outputs that have bounds."""
    bounds = next(iter((entry.bounds or {}).values()), None)
    return having(key_outputs(results), bounds.upper.scores) if bounds else []


def masked_lead(results: Results, entry: SystemResult) -> Output | None:
    return next((o for o in masked_outputs(results, entry) if o.role == "headline"), None)


def image_sets(results: Results) -> list[list[str]]:
    """The systems, those that were scored on the same images together."""
    groups: dict[str, list[str]] = {}
    for name, entry in results.systems.items():
        groups.setdefault(entry.image_set, []).append(name)
    return list(groups.values())


def rankings(results: Results) -> list[list[str]]:
    """Each image set's systems from best to worst. The set with the most systems comes first."""
    systems, output = results.systems, lead_output(results)
    sign = -1 if output.higher_is_better else 1
    ranked = [
        sorted(names, key=lambda name: sign * (systems[name].scores.of(output) or 0))
        for names in image_sets(results)
    ]
    return sorted(ranked, key=lambda names: (-len(names), -systems[names[0]].images))


def set_suffixes(results: Results) -> dict[str, str]:
    """For each system a letter for its set of images, if they are not all the same."""
    groups = rankings(results)
    suffixes: dict[str, str] = {}
    for index, names in enumerate(groups):
        letter = chr(ord("A") + index) if index < 26 else f"set {index + 1}"
        suffixes |= dict.fromkeys(names, f" ({letter})" if len(groups) > 1 else "")
    return suffixes


def labels(results: Results) -> dict[str, str]:
    suffixes = set_suffixes(results)
    return {name: name + suffixes[name] for name in results.systems}


def comparability(results: Results) -> str:
    if len(image_sets(results)) == 1:
        return ""
    return (
        "Systems with different letters were scored on different images, so these scores are not "
        "comparable. A paired comparison uses only the images that its two systems share."
    )


def blind_parts(results: Results) -> dict[str, Blind]:
    """By the name of each system that has one."""
    return {name: entry.blind for name, entry in results.systems.items() if entry.blind}


def rung_name(entry: SystemResult, rung: Blind) -> str:
    """The kept categories, and the model's name too if another one keeps the same."""
    keeping_the_same = [other for other in entry.ladder or [] if other.keep == rung.keep]
    return plural(rung.keep) + (f" ({rung.model})" if len(keeping_the_same) > 1 else "")


class Lead(NamedTuple):
    """A comparison, turned so that the system that is ahead comes first."""

    ahead: str
    behind: str
    sign: int  # Turns "first minus second" into the advantage of the one that is ahead.
    output: Output
    comparison: Comparison


def leads(results: Results) -> list[Lead]:
    """In the order of the rankings."""
    output, found = lead_output(results), []
    for pair in results.comparisons:
        if (value := pair.difference.of(output)) is not None:
            ahead = pair.better_by(output)
            behind = pair.second if ahead == pair.first else pair.first
            found.append(Lead(ahead, behind, -1 if value < 0 else 1, output, pair))
    order = [name for names in rankings(results) for name in names]
    return sorted(found, key=lambda lead: (order.index(lead.ahead), order.index(lead.behind)))


def is_at_floor(results: Results, p_value: float | None) -> bool:
    return p_value is not None and p_value * (results.resamples + 1) < 1.5
