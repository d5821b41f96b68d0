"""Warnings about text that reads fine but would give a misleading score."""

from __future__ import annotations

import re

from blindcap.reading.captions import Captions
from blindcap.support.errors import counted, excerpt
from blindcap.support.notices import warn

_UNKNOWN_WORD = "an unknown-word token"
# A captioner with a closed vocabulary writes "UNK" now and then, and is scored with it.
_USUAL_SHARE_WITH_UNK = 0.01
# Each kind of markup, with strings of which any caption that has it holds one, and its pattern.
_MARKUP = {
    "a reasoning block or answer tag": (
        ["<", "◁", "[THINK", "[think"],
        r"(?i)[<◁\[]/?(?:think(?:ing)?|thought|reasoning|answer|analysis|reflection)[>▷\]]",
    ),
    _UNKNOWN_WORD: (["<", "[", "UNK"], r"(?i:<unk(?:nown)?>|\[unk\])|\bUNK\b"),
    "a leftover marker": (
        ["<", "[", "seq", "ASSISTANT:", "Assistant:"],
        r"(?i:</?(?:s|start|end|bos|eos|sos|pad|eot|image|img|mask|extra_id_\d+)>"
        r"|<(?:start|end)_of_\w+>|<[|｜][\w▁]+[|｜]>|\[(?:cls|sep|pad|mask|eos|/?inst)\]"
        r"|\b(?:start|end)seq\b)|\bASSISTANT:|(?m:^Assistant:)",
    ),
    "a terminal colour code": (["["], r"(?:\x1b|\\x1b|\\033|\\u001b)\[[0-9;]*[A-Za-z]"),
}
# About two in five words of English captions. Other languages share "a", "an" and "in".
_FUNCTION_WORDS = frozenset(
    "a an the of on in with and is are at to next his her its their by near two some".split()
)
_SAMPLE = 300


def warn_if_suspicious(captions: Captions) -> None:
    texts = list(captions.texts())
    everything = "\n".join(texts)
    for kind, (hints, pattern) in _MARKUP.items():
        # Looking for the hints is many times faster than the pattern.
        present = [hint for hint in hints if hint in everything]
        likely = [text for text in texts if any(h in text for h in present)] if present else []
        found = [match[0] for text in likely if (match := re.search(pattern, text))]
        is_usual = kind == _UNKNOWN_WORD and len(found) < _USUAL_SHARE_WITH_UNK * len(texts)
        if found and not is_usual:
            warn(
                f"{captions.source}: {counted(len(found), 'caption')} with {kind} such as "
                f"{excerpt(found[0])}. A model's markup counts as words; remove it."
            )
    sample = " ".join(texts[:: max(1, len(texts) // _SAMPLE)])[:100_000].lower()
    words = sample.split()
    other_script = 2 * len(sample.encode("ascii", "ignore")) < len(sample)
    if other_script or (
        len(words) >= 15 and sum(w in _FUNCTION_WORDS for w in words) < len(words) / 8
    ):
        warn(
            f"{captions.source} does not look like English sentences. The tokenizer and the "
            "default tagger are for English."
        )
