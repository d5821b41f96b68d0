"""Telling a prompt that a model has echoed at the start of its captions."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence

# What stands before a caption's first break, where more text follows.
OPENING = re.compile(r"\s*(\S.{0,300}?(?:\n|[:?!.](?=\s)))\s*\S")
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


def echoed_prompt(texts: Sequence[str], is_english: bool) -> str | None:
    """A question that opens many different captions, or a shared opening that reads as a prompt.

    Reports often share a plain first sentence, such as "The heart is of normal size."
    """
    openings = [found[1] for text in texts if (found := OPENING.match(text))]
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
    if not is_long_enough:
        return None
    if prefix := _PREFIX_TO_CONTINUE.search(shared):
        return shared[: prefix.end()]
    # An article at its end is the start of the captions themselves.
    return re.sub(r"(?i) (an?|the)$", "", shared) if _reads_as_prompt(shared) else None


def _reads_as_prompt(opening: str) -> bool:
    announces_an_answer = opening.endswith(":") and len(opening.split()) >= _PLAIN_PROMPT_WORDS
    return announces_an_answer or bool(_PROMPT_WORDS.search(opening))
