"""What tables, figures and sentences agree on: which output leads, and who can be compared."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from blindcap.rendering.cells import Number, difference, p_value
from blindcap.scoring.output import Output, Scores
from blindcap.studies.core.results import Comparison, Results
from blindcap.text.tagging.categories import STANDARD


def plural(names: Sequence[str]) -> str:
    return " + ".join(f"{name}s" if name in STANDARD else name for name in names)


def length_output(results: Results) -> Output:
    return next(output for output in results.outputs_with("fact") if output.key == "length")


def lead_output(results: Results) -> Output:
    """The main score of the first metric that has a value for every system. One that is unfit for
    these captions gives way to any that is not."""
    headlines = results.outputs_with("headline")
    entries = results.systems.values()
    defined = [o for o in headlines if all(entry.scores.of(o) is not None for entry in entries)]
    fit = [output for output in defined if output.name not in results.unfit]
    return [*fit, *defined, *headlines][0]


def key_outputs(results: Results) -> list[Output]:
    """Those in the tables of bounds and controls."""
    return [output for output in results.outputs if output.role == "headline" or output.is_studied]


def tested_outputs(results: Results) -> list[Output]:
    """Those in rankings and in the tables of pairs."""
    return [output for output in results.outputs if output.role == "headline" or output.is_ranked]


def having(outputs: Sequence[Output], scores: Scores) -> list[Output]:
    return [output for output in outputs if scores.of(output) is not None]


def image_sets(results: Results) -> list[list[str]]:
    """The systems, those that were scored on the same images together."""
    groups: dict[str, list[str]] = {}
    for name, entry in results.systems.items():
        groups.setdefault(entry.image_set, []).append(name)
    return list(groups.values())


def rankings(results: Results) -> list[list[str]]:
    """Each image set's systems from best to worst. The set with the most systems comes first."""
    systems = results.systems
    output = lead_output(results)
    ranked = [
        sorted(names, key=lambda name: -output.direction * (systems[name].scores.of(output) or 0))
        for names in image_sets(results)
    ]
    return sorted(ranked, key=lambda names: (-len(names), -systems[names[0]].images))


def ranked_names(results: Results) -> list[str]:
    return [name for names in rankings(results) for name in names]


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


class Lead(NamedTuple):
    """A comparison, turned so that the system that is ahead comes first."""

    ahead: str
    behind: str
    output: Output
    comparison: Comparison

    def size(self, differences: Scores | None) -> Number:
        """One of the pair's differences, as the advantage of the system that is ahead."""
        return replace(self.advantage(differences, self.output), signed=False)

    def advantage(self, differences: Scores | None, output: Output) -> Number:
        """Under any score. It is positive where the system that is ahead is the better one."""
        is_first = self.ahead == self.comparison.first
        return difference(differences, output, output.direction * (1 if is_first else -1))


def leads(results: Results) -> list[Lead]:
    """In the order of the rankings."""
    output = lead_output(results)
    found = []
    for pair in results.comparisons:
        if pair.difference.of(output) is not None:
            ahead = pair.better_by(output)
            behind = pair.second if ahead == pair.first else pair.first
            found.append(Lead(ahead, behind, output, pair))
    order = ranked_names(results)
    return sorted(found, key=lambda lead: (order.index(lead.ahead), order.index(lead.behind)))


def p_cell(results: Results, value: float | None, unadjusted: float | None = None) -> Number:
    """Where no resample was as extreme as the observation, p is only known to be below a bound."""
    raw = unadjusted or value
    return p_value(value, is_at_floor=raw is not None and raw * (results.swaps + 1) < 1.5)


def adjusted_p_cell(results: Results, pair: Comparison, output: Output) -> Number:
    return p_cell(results, pair.adjusted_p_values.of(output), pair.p_values.of(output))


def fewer_images_note(results: Results) -> str:
    """For tables that give the number of images, where a main score rests on fewer."""
    notes = (
        f"{output.label} gave a score for only {scored:,} of the {entry.images:,} images."
        for entry in results.systems.values()
        for output in results.outputs_with("headline")
        if (scored := (entry.scored_images or {}).get(output.name))
    )
    return " ".join(dict.fromkeys(notes))
