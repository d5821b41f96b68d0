"""Warnings about text that reads fine but would give a misleading score."""

from __future__ import annotations

import logging
import re

from blindcap.errors import counted
from blindcap.reading.captions import Captions

logger = logging.getLogger(__name__)

_MARKER = re.compile(
    r"</?(?:s|start|end|bos|eos|sos|pad)>|<\|\w+\|>|\[(?:cls|sep|pad)\]|\b(?:start|end)seq\b"
)
# About two in five words of English captions. Other languages share "a", "an" and "in".
_FUNCTION_WORDS = frozenset(
    "a an the of on in with and is are at to next his her its their by near two some".split()
)
_SAMPLE = 300


def warn_if_suspicious(captions: Captions) -> None:
    texts = list(captions.texts())
    everything = "\n".join(texts).lower()
    if any(hint in everything for hint in ("<", "[", "seq")) and _MARKER.search(everything):
        marked = [match[0] for text in texts if (match := _MARKER.search(text.lower()))]
        logger.warning(
            "%s: %s with a leftover marker such as %s. Markers count as words; remove them.",
            *(captions.source, counted(len(marked), "caption"), marked[0]),
        )
    sample = " ".join(texts[:: max(1, len(texts) // _SAMPLE)])[:100_000].lower()
    words = sample.split()
    other_script = 2 * len(sample.encode("ascii", "ignore")) < len(sample)
    if other_script or (
        len(words) >= 15 and sum(w in _FUNCTION_WORDS for w in words) < len(words) / 8
    ):
        logger.warning(
            "%s does not look like English sentences. The tokenizer and the default tagger "
            "are for English.",
            captions.source,
        )
