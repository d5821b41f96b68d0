"""Texts that are no sentences: shuffled, bare keywords, cut off, or stuttering."""

from __future__ import annotations

import random

from blindcap.scoring.accord.fitting.words import Caption, phrase

_DANGLING = (
    "a, the, and, and a, with, with a, in a, in the, on a, on the, of a, next to, as, as a, while, "
    "followed by, followed by a, and then, to a, at the, that, is"
).split(", ")
_LEADS_ON = ("DT", "CC", "PRP$")


def _keywords(
    caption: Caption, references: list[Caption], generator: random.Random
) -> Caption | None:
    kind = generator.random()
    pool = caption if kind < 0.6 else [word for text in references for word in text]
    keywords = list({word.text: word for word in pool if word.says_something}.values())
    if generator.random() < 0.3:
        keywords = [word for word in keywords if word.is_noun]
    if kind > 0.4:
        keywords = generator.sample(keywords, min(len(keywords), 3 + len(caption) // 2))
    return keywords if len(keywords) > 2 and len(keywords) + 1 < len(pool) else None


def _cut_off(caption: Caption, generator: random.Random) -> Caption:
    ends = [
        end
        for end, word in enumerate(caption[:-1], 1)
        if end > 2 and (word.tag in _LEADS_ON or word.text in ("of", "with"))
    ]
    if ends and generator.random() < 0.4:
        return caption[: generator.choice(ends)]
    return caption + phrase(generator.choice(_DANGLING))


def _stuttering(caption: Caption, generator: random.Random) -> Caption | None:
    ends = [end for end, word in enumerate(caption, 1) if word.says_something]
    if not ends:
        return None
    end = generator.choice([*ends, ends[-1]])
    again = caption[max(0, end - generator.randint(1, 4)) : end]
    link = phrase(generator.choice(["and", "and", ""]))
    return [*caption[:end], *link, *again, *caption[end:]]


def broken(caption: Caption, references: list[Caption], generator: random.Random) -> Caption | None:
    kind = generator.random()
    if kind < 0.3:
        return generator.sample(caption, len(caption)) if len(caption) > 4 else None
    if kind < 0.55:
        return _keywords(caption, references, generator)
    return _cut_off(caption, generator) if kind < 0.8 else _stuttering(caption, generator)
