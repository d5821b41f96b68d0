"""Warnings about text that reads fine but would give a misleading score."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from blindcap.support.errors import counted, excerpt
from blindcap.support.notices import warn

_UNKNOWN_WORD = "an unknown-word token"
_UNKNOWN = r"(?i:<unk(?:nown)?>|\[unk\])|\bUNK\b"
# A captioner with a closed vocabulary writes "UNK" now and then, and is scored with it.
_USUAL_SHARE_WITH_UNK = 0.01
# Each kind of markup, with strings of which any caption that has it holds one, and its pattern.
# A caption is counted under the first kind that it has.
_MARKUP = {
    "a reasoning block or wrapping tag": (
        ["<", "◁", "[", "`", "{"],
        r"(?s)[<◁\[]([^\W\d][\w:|-]{0,40})(?: [^<>\[\]]{0,200})?[>▷\]](?=.{0,5000}?[<◁\[]/\1[>▷\]])"
        r"|```|\\[a-z]+\{|^\s*\{\s*[\"']\w+[\"']\s*:",
    ),
    "a leftover marker": (
        ["<", "◁", "[", "seq", "ASSISTANT:", "Assistant:"],
        rf"(?!{_UNKNOWN})(?:[<◁][/|｜]{{0,2}}[^\W\d][\w▁:-]*[/|｜]?[>▷]|\[/?[A-Z_]{{3,}}\]"
        r"|(?i:\[(?:cls|sep|pad|mask|eos|/?inst|/?think)\]|\b(?:start|end)seq\b))"
        r"|\bASSISTANT:|(?m:^Assistant:)",
    ),
    "a list written as text": (["["], r"""^\s*\[\s*["'][^\]]{0,20}"""),
    "a terminal colour code": (["["], r"(?:\x1b|\\x1b|\\033|\\u001b)\[[0-9;]*[A-Za-z]"),
    _UNKNOWN_WORD: (["<", "[", "UNK"], _UNKNOWN),
}
# What stands before a caption's first break, where more text follows.
_OPENING = re.compile(r"\s*(\S.{0,300}?(?:\n|[:?!.](?=\s)))\s*\S")
_FEWEST_WITH_PROMPT = 3
_FEWEST_WITH_PLAIN_PROMPT, _PLAIN_PROMPT_WORDS = 6, 3
# About two in five words of English captions. Other languages share "a", "an" and "in".
_FUNCTION_WORDS = frozenset(
    "a an the of on in with and is are at to next his her its their by near two some".split()
)
_SAMPLE = 300


def warn_if_suspicious(source: str, texts: Sequence[str], language: str = "en") -> None:
    for finding in markup_findings(texts):
        warn(f"{source}: {finding}")
    if language != "en":
        return
    sample = " ".join(_sample(texts))[:100_000].lower()
    words = sample.split()
    other_script = 2 * len(sample.encode("ascii", "ignore")) < len(sample)
    if other_script or (
        len(words) >= 15 and sum(w in _FUNCTION_WORDS for w in words) < len(words) / 8
    ):
        warn(
            f"{source} does not look like English sentences. For another language, add --language."
        )


def _sample(texts: Sequence[str]) -> Sequence[str]:
    return texts[:: max(1, len(texts) // _SAMPLE)]


def markup_findings(texts: Sequence[str], with_prompts: bool = True) -> Iterator[str]:
    """What a model wrote around its captions, found by its form.

    Samples for one image often start alike, so among those no prompt can be told.
    """
    everything, counted_already = "\n".join(texts), set()
    for kind, (hints, pattern) in _MARKUP.items():
        # Looking for the hints is many times faster than the pattern.
        present = [hint for hint in hints if hint in everything]
        likely = [text for text in texts if any(h in text for h in present)] if present else []
        found = [
            m for text in likely if text not in counted_already and (m := re.search(pattern, text))
        ]
        counted_already |= {match.string for match in found}
        is_usual = kind == _UNKNOWN_WORD and len(found) < _USUAL_SHARE_WITH_UNK * len(texts)
        if found and not is_usual:
            yield (
                f"{counted(len(found), 'caption')} with {kind} such as {excerpt(found[0][0])}. "
                "A model's markup counts as words; remove it."
            )
    if with_prompts and (prompt := _echoed_prompt(list(dict.fromkeys(_sample(texts))))):
        yield (
            f"many captions start with {excerpt(prompt)}, which counts as words. "
            "If it is an echoed prompt, remove it."
        )


def _echoed_prompt(texts: Sequence[str]) -> str | None:
    """An opening that many different captions share, or a question that opens them."""
    openings = [found[1] for text in texts if (found := _OPENING.match(text))]
    kinds = Counter("?" if opening.endswith("?") else opening for opening in openings)
    for kind, count in kinds.most_common(1):
        if count >= max(_FEWEST_WITH_PROMPT, len(texts) / 4):
            return next(opening for opening in openings if opening.endswith(kind))
    shared = os.path.commonprefix([text.split() for text in texts if text])
    if len(texts) >= _FEWEST_WITH_PLAIN_PROMPT and len(shared) >= _PLAIN_PROMPT_WORDS:
        return " ".join(shared)
    return None
