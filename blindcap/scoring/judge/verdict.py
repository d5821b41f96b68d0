"""Reading the judge's reply. In doubt, it holds no score."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

from blindcap.reading.reasoning import answer_after_reasoning

_NUMBER = r"\d+(?:\.\d+)?"
_NAMED_SCORE = rf"""(?i:score)[\s*"'\\]*[:=][\s*"'\\]*({_NUMBER})"""
# From a server without structured output: the score in plain words, or a number alone.
_PLAIN_SCORE = re.compile(
    rf"""[\s`{{*"']*(?:json[\s{{"']*)?{_NAMED_SCORE}(?![\d.,]?\d| *(?:to\b|-) *\d)"""
    rf"|\s*({_NUMBER})\s*$"
)
_TOP_OF_SCALE = re.compile(
    r"(?i)(?:scale (?:of|from) \d+ ?(?:to|-|–) ?|\b[01] ?(?:to|-|–) ?(?=\d+ scale)"
    r"""|"(?:max\w*|out_of|scale)"\s*:\s*"?(?:\d+ ?(?:to|-|–) ?)?)(\d+)"""
)


class Verdict(NamedTuple):
    score: float  # From 0 to 1.
    reason: str


def verdict_in(reply: str, caption: str = "") -> Verdict | None:
    """None unless the reply holds exactly one score of its own, on the scale from 0 to 100.

    >>> verdict_in('{"score": 85, "reason": "It agrees."}')
    Verdict(score=0.85, reason='It agrees.')
    >>> verdict_in("Score: 8/10") is None
    True
    """
    text = answer_after_reasoning(reply).strip()
    quoted = set(map(float, re.findall(_NAMED_SCORE, caption)))
    reasons = {
        score: reason
        for score, reason in _scores_in(text)
        if not (re.fullmatch(_NUMBER, score) and float(score) in quoted)
    }
    if len(reasons) != 1:
        return None
    [(score, reason)] = reasons.items()
    return Verdict(float(score) / 100, reason) if _is_out_of_100(score, text) else None


def _scores_in(text: str) -> list[tuple[str, str]]:
    """Each as it is written, with its reason."""
    if scored := [found for found in _objects(text) if "score" in found]:
        return [(str(found["score"]).strip(), str(found.get("reason") or "")) for found in scored]
    is_cut_off = text.count("{") > text.count("}")
    plain = _PLAIN_SCORE.match(text)
    return [(plain[1] or plain[2], text)] if plain and not is_cut_off else []


def _objects(text: str) -> list[dict[str, object]]:
    """The JSON objects in a text that lie inside no other."""
    decoder = json.JSONDecoder(strict=False)
    objects: list[dict[str, object]] = []
    start = text.find("{")
    while start >= 0:
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            return []  # The judge's own may be the broken one, after one that it quoted.
        objects.append({str(key).lower(): item for key, item in value.items()})
        start = text.find("{", end)
    return objects


def _is_out_of_100(score: str, text: str) -> bool:
    if not re.fullmatch(_NUMBER, score):
        return False
    is_a_share = "." in score and 0 < float(score) <= 1
    tops = re.findall(rf"(?<![\d.]){re.escape(score)}[\s*(]*(?:/|out of)\s*(\d+)", text)
    tops += _TOP_OF_SCALE.findall(text)
    return float(score) <= 100 and not is_a_share and set(tops) <= {"100"}
