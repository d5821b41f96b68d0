"""Repairs of references that were saved in a way which changes the scores."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from blindcap.reading.captions import Captions
from blindcap.reading.formats.tagged import TaggedCaption
from blindcap.reading.markup import without_tokens
from blindcap.reading.reasoning import answer_after_reasoning
from blindcap.support.notices import warn

_SAMPLE = 400
_JOINT = re.compile(r"&&|\|\|+|(?i:<sep>|\[sep\])")
# These occur within one text too, and join several only if they cut every text alike.
_POSSIBLE_JOINTS = (r"\|", r"\t", r"#{2,}", r"\n", r";", r"""['"], ?['"]""")
_FEWEST_TO_SEE_A_PATTERN = 3
SENTENCE_BREAK = re.compile(r"(?<=\w\w)\s?[.!?]\s+(?=\w)")


def repaired_references(references: Captions, cleans: bool) -> Captions:
    if isinstance(next(iter(references.texts()), ""), TaggedCaption):
        return references
    references = _split(references)
    return _without_repeats(_without_markers(references) if cleans else references)


def repaired_group(group: Sequence[str]) -> list[str]:
    """One image's references, under the repairs that need no other image's."""
    return list(map(_plain, _split_at(_JOINT, group)))


def _plain(text: str) -> str:
    return without_tokens(answer_after_reasoning(text)).strip()


def _changed(references: Captions, change: Callable[[list[str]], list[str]]) -> Captions:
    return replace(references, by_image={i: change(g) for i, g in references.by_image.items()})


def joint_of(groups: Sequence[Sequence[str]]) -> re.Pattern[str] | None:
    """What stands between each image's references, if they were saved as one text."""
    sampled = groups[:: max(1, len(groups) // _SAMPLE)]
    texts = [text.strip() for group in sampled for text in group]
    if 2 * sum(bool(_JOINT.search(text)) for text in texts) > len(texts):
        return _JOINT
    if len(texts) < _FEWEST_TO_SEE_A_PATTERN or any(len(group) > 1 for group in sampled):
        return None
    return next((j for j in map(re.compile, _POSSIBLE_JOINTS) if _cuts_alike(j, texts)), None)


def _cuts_alike(joint: re.Pattern[str], texts: Sequence[str]) -> bool:
    """Into single sentences, and nearly always equally many. Two lines may be one description."""
    cuts = [joint.split(text) for text in texts]
    ((size, alike),) = Counter(map(len, cuts)).most_common(1)
    fewest = 3 if joint.pattern in (r"\n", ";") else 2
    parts = [part for cut in cuts for part in cut]
    sentences = sum(len(part.split()) > 2 and not SENTENCE_BREAK.search(part) for part in parts)
    return size >= fewest and alike >= 0.8 * len(texts) and sentences >= 0.9 * len(parts)


def _split_at(joint: re.Pattern[str], group: Sequence[str]) -> list[str]:
    parts = [part.strip() for text in group for part in joint.split(text)]
    return list(filter(None, parts)) or list(group)


def _split(references: Captions) -> Captions:
    joint = joint_of(list(references.by_image.values()))
    if not joint:
        return references
    warn(
        "the references were joined by {joint!r}, and are split there.",
        about=references.source,
        joint=next(found[0] for text in references.texts() if (found := joint.search(text))),
    )
    return _changed(references, lambda group: _split_at(joint, group))


def _without_markers(references: Captions) -> Captions:
    """Such as <start> and <end>, or the <answer> of a dataset for reinforcement learning."""
    marked = {text for text in references.texts() if "<" in text or "[" in text or "seq" in text}
    plain = {text: _plain(text) for text in marked}
    plain = {text: short for text, short in plain.items() if short != text.strip()}
    if not plain:
        return references
    warn(
        "removed special tokens or reasoning from {references:reference}.",
        about=references.source,
        references=sum(text in plain for text in references.texts()),
    )
    return _changed(references, lambda group: [plain.get(text, text) for text in group])


def _copies(group: Sequence[str]) -> int:
    """How many times the whole list was written."""
    return 1 if len(set(group)) == len(group) else math.gcd(*Counter(group).values())


def _once(group: Sequence[str]) -> list[str]:
    copies, counts = _copies(group), Counter(group)
    return [text for text, count in counts.items() for _ in range(count // copies)]


def _without_repeats(references: Captions) -> Captions:
    """Two people may write the same, but a list that every row repeats is one list."""
    groups = references.by_image
    repeated = sum(_copies(group) > 1 for group in groups.values())
    if 2 * repeated <= len(groups):
        return references
    warn(
        "the references of {images:image} are all listed several times, and count once.",
        about=references.source,
        images=repeated,
    )
    return _changed(references, _once)
