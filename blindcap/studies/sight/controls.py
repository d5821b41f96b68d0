"""The pictures that stand in for an image's own: any other one, and its twin."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from blindcap.reading.pictures import Pictures
from blindcap.support.checksums import digest
from blindcap.support.errors import BlindcapError


class Twin(NamedTuple):
    image: str
    closeness: float  # The share of the image's nouns that the twin has too, repeats counted.


def other_pictures(images: Sequence[str], pictures: Pictures, seed: int) -> dict[str, str]:
    """The next picture in a random circle, so that each is read as often with others' captions as
    with its own. Rows that show the same picture have one place in it."""
    keys = {image: pictures.key(image) for image in images}
    shown_by = {key: image for image, key in keys.items()}
    circle = sorted(shown_by, key=lambda key: digest(("other", seed, key)))
    if len(circle) < 2:
        raise BlindcapError("Sight compares a picture with others. Give at least two pictures.")
    following = dict(zip(circle, [*circle[1:], circle[0]], strict=True))
    return {image: shown_by[following[key]] for image, key in keys.items()}


def twins(
    images: Sequence[str], nouns: Mapping[str, Counter[str]], pictures: Pictures
) -> dict[str, Twin]:
    """Among all that have `nouns`. Of two that are as close, the one with fewer other nouns."""
    candidates = list(nouns)
    having: dict[str, list[int]] = {}
    for place, counts in enumerate(nouns.values()):
        for noun in counts:
            having.setdefault(noun, []).append(place)
    places = {noun: np.array(found) for noun, found in having.items()}
    sizes = np.array([len(counts) for counts in nouns.values()])
    found = {}
    for image in images:
        shared = np.zeros(len(candidates))
        for noun, mentions in nouns[image].items():
            shared[places[noun]] += mentions
        merit, own = shared - sizes / (sizes.max() + 1), pictures.key(image)
        while merit[best := int(merit.argmax())] > 0:
            twin = candidates[best]
            if pictures.key(twin) != own and pictures.open(twin) is not None:
                found[image] = Twin(twin, float(shared[best] / nouns[image].total()))
                break
            merit[best] = 0
    return found
