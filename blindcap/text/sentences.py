"""Cutting a long caption into its sentences."""

from __future__ import annotations

import re

from blindcap.reading.formats.tagged import TaggedCaption
from blindcap.text.tokenizer import tokenize

_END = re.compile(r"""(?<!\S)(\S*[.!?])["'”’)*]*\s+(?=\S)|\n\s*\n""")


def split_sentences(caption: str) -> list[str]:
    """The sentences that have words, or else the caption itself.

    >>> split_sentences("A dog on St. Mark's square. It sleeps.")
    ["A dog on St. Mark's square. ", 'It sleeps.']
    """
    if isinstance(caption, TaggedCaption):
        pairs = caption.pairs
        ends = [index + 1 for index, (_, tag) in enumerate(pairs) if tag == "."]
        spans = zip([0, *ends], [*ends, len(pairs)], strict=True)
        parts: list[str] = [TaggedCaption.from_pairs(pairs[start:end]) for start, end in spans]
    else:
        ends = [found.end() for found in _END.finditer(caption) if _ends_sentence(caption, found)]
        parts = [caption[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True)]
    return [part for part in parts if any(map(str.isalnum, part))] or [caption]


def _ends_sentence(caption: str, found: re.Match[str]) -> bool:
    """The period of an abbreviation, or of a list's number, ends nothing."""
    if found[1] is None:
        return True
    starts_line = found.start() == 0 or caption[found.start() - 1] == "\n"
    if starts_line and found[1][:-1].isdigit():
        return False
    following = caption[found.end() :].split(maxsplit=1)[0]
    return not any(token.endswith(".") for token in tokenize(f"{found[1]} {following[:20]} ")[:1])
