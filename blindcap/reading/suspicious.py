"""Warnings about text that reads fine but would give a misleading score."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from blindcap.reading.captions import DEFAULT_LANGUAGE
from blindcap.reading.fields import is_token_ids, mostly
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
_FEWEST_WITH_PLAIN_PROMPT = 6
_PLAIN_PROMPT_WORDS = 3
# An order at the start of a sentence, a word that addresses the model, or a part in a chat.
_PROMPT_WORDS = re.compile(
    r"(?i)(?:^|[.:\n]\s*)\W*(?:\w+ly\s+)?(?:describe|write|generate|provide|give|tell|explain"
    r"|summari[sz]e|analy[sz]e|list|create|produce|compose|output|look|identify|state|what|how)\b"
    r"|\b(?:please|you|your|describe|caption|user|assistant|instruction|prompt|sentence)\b"
    r"|^\W*(?:system|human|model|question|answer|response|description|task|[qa])\W*$"
)
# BLIP and its kin continue a prefix such as "a photography of".
_PREFIX_TO_CONTINUE = re.compile(
    r"(?i)\b(?:picture|photo\w*|image|video|clip|recording|sound)\s+(?:of|that|which|showing)\b"
)
# About two in five words of English captions. Other languages share "a", "an" and "in".
_FUNCTION_WORDS = frozenset(
    "a an the of on in with and is are at to next his her its their by near two some".split()
)
_SAMPLE = 300


def warn_if_suspicious(source: str, texts: Sequence[str], language: str = DEFAULT_LANGUAGE) -> None:
    for finding in markup_findings(texts, is_english=language == "en"):
        warn(f"{source}: {finding}")
    if mostly(_sample(texts), is_token_ids):
        warn(f"{source} holds numbers, which look like token ids. Decode them, and give the text.")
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
            f"{source} does not look like English sentences. For another language, add --language."
        )


def _sample(texts: Sequence[str]) -> Sequence[str]:
    return texts[:: max(1, len(texts) // _SAMPLE)]


def markup_findings(
    texts: Sequence[str], with_prompts: bool = True, is_english: bool = True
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
            yield (
                f"{counted(len(found), 'caption')} with {kind} such as {excerpt(found[0][0])}. "
                "A model's markup counts as words; remove it."
            )
    if with_prompts and (prompt := _echoed_prompt(list(dict.fromkeys(_sample(texts))), is_english)):
        yield (
            f"many captions start with {excerpt(prompt)}, which counts as words. "
            "If it is an echoed prompt, remove it."
        )


def _echoed_prompt(texts: Sequence[str], is_english: bool) -> str | None:
    """A question that opens many different captions, or a shared opening that reads as a prompt.

    Reports often share a plain first sentence, such as "The heart is of normal size."
    """
    openings = [found[1] for text in texts if (found := _OPENING.match(text))]
    kinds = Counter("?" if opening.endswith("?") else opening for opening in openings)
    for kind, count in kinds.most_common():
        if count < max(_FEWEST_WITH_PROMPT, len(texts) / 4):
            break
        # In another language the words tell us nothing, but an echo opens every caption.
        if kind == "?" or _reads_as_prompt(kind) or (not is_english and count == len(texts)):
            return next(opening for opening in openings if opening.endswith(kind))
    words = os.path.commonprefix([text.split() for text in texts if text])
    shared = " ".join(words)
    is_long_enough = len(texts) >= _FEWEST_WITH_PLAIN_PROMPT and len(words) >= _PLAIN_PROMPT_WORDS
    if is_long_enough and (_reads_as_prompt(shared) or _PREFIX_TO_CONTINUE.search(shared)):
        return shared
    return None


def _reads_as_prompt(opening: str) -> bool:
    announces_an_answer = opening.endswith(":") and len(opening.split()) >= _PLAIN_PROMPT_WORDS
    return announces_an_answer or bool(_PROMPT_WORDS.search(opening))
