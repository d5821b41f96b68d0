"""The findings in plain sentences, made from the numbers."""

from __future__ import annotations

from typing import Any

from blindcap.experiments.blind_translation import coverage_doubt
from blindcap.reporting.table import Number
from blindcap.reporting.tables import number, plural


def _with_interval(value: Number, unit: str = "") -> str:
    low, _, high = value.span.strip("[]").partition(", ")
    return f"{value}{unit}" + (f" (95% interval {low} to {high})" if value.interval else "")


def _recovery(entry: dict[str, Any]) -> str:
    score = number(entry, "BLEU-4")
    if "blind" not in entry:
        return f"BLEU-4 is {_with_interval(score)}."
    blind = entry["blind"]
    if entry["bleu"][3] < 0.0005:
        return f"BLEU-4 is {score}, which leaves nothing to recover."
    share = _with_interval(number(blind["recovered"], "BLEU-4"), "%")
    text = (
        f"From its {plural(blind['keep'])} alone, a blind translator recovers {share} of its "
        f"BLEU-4: {number(blind, 'BLEU-4')} against {score}."
    )
    if gap := number(blind["gap"], "BLEU-4").interval:
        if gap[0] > 0:
            return f"{text} The system is reliably ahead."
        if gap[1] < 0:
            return f"{text} The blind translator is reliably ahead."
        return f"{text} These images cannot tell the two apart."
    return text


def _room(entry: dict[str, Any]) -> str:
    rooms = [
        (number(sides["upper"]["distance"], "BLEU-4", signed=True), plural([category]))
        for category, sides in entry["bounds"].items()
    ]
    ranked = sorted(rooms, key=lambda room: -(room[0].value or 0))
    best = [(room, name) for room, name in ranked[:3] if (room.value or 0) >= 0.0005]
    if not best:
        return "No category has room to raise BLEU-4."
    rest = " and ".join(f"{name} ({room})" for room, name in best[1:])
    first = f"The most room is in {best[0][1]}, {_with_interval(best[0][0], ' BLEU-4')}"
    return f"{first}, then {rest}." if rest else f"{first}."


def findings(entry: dict[str, Any]) -> list[str]:
    doubt = coverage_doubt(entry.get("blind", {}))
    return list(filter(None, [_recovery(entry), doubt, _room(entry)]))
