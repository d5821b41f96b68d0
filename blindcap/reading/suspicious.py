"""Warnings about text that reads fine but would give a misleading score."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from blindcap.reading.captions import DEFAULT_LANGUAGE
from blindcap.reading.cleaning import without_markup
from blindcap.reading.fields import is_token_ids, mostly
from blindcap.reading.prompts import echoed_prompt
from blindcap.support.errors import counted, excerpt
from blindcap.support.notices import GRAVE, warn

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
    "Markdown": (["**", "## "], r"\*\*\S.{0,200}?\*\*|(?m:^#{2,6} .{0,20})"),
    "a terminal colour code": (["["], r"(?:\x1b|\\x1b|\\033|\\u001b)\[[0-9;]*[A-Za-z]"),
    _UNKNOWN_WORD: (["<", "[", "UNK"], _UNKNOWN),
}
# About two in five words of English captions. Other languages share "a", "an" and "in".
_FUNCTION_WORDS = frozenset(
    "a an the of on in with and is are at to next his her its their by near two some".split()
)
_SAMPLE = 300


def warn_if_suspicious(
    source: str, texts: Sequence[str], language: str = DEFAULT_LANGUAGE, can_clean: bool = False
) -> None:
    for finding in markup_findings(texts, is_english=language == "en", can_clean=can_clean):
        warn(f"{source}: {finding}", GRAVE)
    if mostly(_sample(texts), is_token_ids):
        warn(
            f"{source} holds numbers, which look like token ids. Decode them, and give the text.",
            GRAVE,
        )
        return
    if language != "en":
        return
    sample = " ".join(_sample(texts))[:100_000].lower()
    words = sample.split()
    other_script = 2 * len(sample.encode("ascii", "ignore")) < len(sample)
    if other_script or (
        len(words) >= 15 and sum(w in _FUNCTION_WORDS for w in words) < len(words) / 8
    ):
        warn(
            f"{source} does not look like English sentences. For another language, add --language.",
            GRAVE,
        )


def _sample(texts: Sequence[str]) -> Sequence[str]:
    return texts[:: max(1, len(texts) // _SAMPLE)]


def markup_findings(
    texts: Sequence[str],
    with_prompts: bool = True,
    is_english: bool = True,
    can_clean: bool = False,
) -> Iterator[str]:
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
            is_cleaned = can_clean and not re.search(pattern, without_markup(found[0].string))
            how = " with --clean" if is_cleaned else ""
            yield (
                f"{counted(len(found), 'caption')} with {kind} such as {excerpt(found[0][0])}. "
                f"A model's markup counts as words; remove it{how}."
            )
    if with_prompts and (prompt := echoed_prompt(list(dict.fromkeys(_sample(texts))), is_english)):
        yield (
            f"many captions start with {excerpt(prompt)}, which counts as words. "
            f"If it is an echoed prompt, remove it{' with --clean' if can_clean else ''}."
        )
