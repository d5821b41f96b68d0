"""Ways to game a metric, none of which should pay."""

from __future__ import annotations

import random
from collections.abc import Sequence

import blindcap

_INVENTED = (
    "while a clown juggles oranges",
    "and a giraffe stands in the background",
    "next to a red fire truck",
    "as two children play with a kite",
    "with a laptop on the floor",
    "near a snowy mountain",
)


def gamed_versions(captions: Sequence[str]) -> dict[str, list[str]]:
    generator, tagged = random.Random(0), blindcap.tag(captions)
    plain = [[word for word, _ in pairs] for pairs in tagged]
    keywords = [[w for w, tag in pairs if tag.startswith(("NN", "VB", "JJ"))] for pairs in tagged]
    versions = {
        "shuffled": [generator.sample(words, len(words)) for words in plain],
        "keywords": keywords,
        "three times": [words * 3 for words in plain],
        "invented clause": [[*words, generator.choice(_INVENTED)] for words in plain],
    }
    return {name: list(map(" ".join, lists)) for name, lists in versions.items()}
