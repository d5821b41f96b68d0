"""The paper's training pairs: a random permutation of a caption's nouns, and the caption."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from typing import Any

from blindcap.translator.decoding.noun_order import shuffled


def make_pairs(
    images: Sequence[str],
    captions: Sequence[str],
    nouns: Sequence[list[str]],
    num_pairs: int | None,
    seed: int,
) -> Iterator[dict[str, Any]]:
    """`num_pairs` pairs, by default one a caption. No caption is used twice before all are once."""
    generator = random.Random(seed)
    everything = range(len(captions))
    rounds, rest = divmod(len(captions) if num_pairs is None else num_pairs, len(captions))
    drawn = sorted(sorted(everything, key=lambda _: generator.random())[:rest]) if rest else []
    for indices in [*[everything] * rounds, drawn]:
        for index in indices:
            yield {
                "image_id": images[index],
                "nouns": nouns[index],
                "source": " ".join(shuffled(nouns[index], generator)),
                "caption": captions[index],
            }
