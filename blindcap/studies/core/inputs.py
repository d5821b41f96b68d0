"""What a study is given: the captions that were read, and their rows of statistics."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from blindcap.reading.captions import Captions
from blindcap.reading.pictures import Pictures
from blindcap.reading.systems import System
from blindcap.scoring.corpus import Ints
from blindcap.scoring.estimate import Estimator
from blindcap.scoring.meter import Meter, Scored, common_rows
from blindcap.scoring.output import Output
from blindcap.scoring.paired import Pair
from blindcap.text.language import Language
from blindcap.text.tagging.tagger import Tagger

LONG = 40  # From so many words on average, captions are descriptions.


@dataclass(frozen=True)
class Corpus:
    truth: Captions  # Without references, each image has one without words.
    has_references: bool
    systems: Sequence[System]
    images: Sequence[str]  # Of all systems together, in the order of their ids.
    language: Language
    not_english: str | None  # A file that is read as English, and visibly is not.
    pictures: Pictures | None
    item: str  # What is captioned, such as "image".
    input_files: Sequence[str]


@dataclass(frozen=True)
class Rows:
    """Each system's rows of statistics, and the means to score and estimate further captions."""

    systems: Mapping[str, Scored]
    meter: Meter
    estimator: Estimator
    tagger: Tagger

    @property
    def outputs(self) -> list[Output]:
        return next(iter(self.systems.values())).statistics.outputs

    @property
    def describers(self) -> list[str]:
        """The systems that write long descriptions."""
        if self.meter.references.texts.language.segmenter == "characters":
            return []
        return [name for name, one in self.systems.items() if one.length_on(one.rows) >= LONG]

    def by_image_set(self) -> list[dict[str, Scored]]:
        """The systems, those with the same images together."""
        groups: dict[bytes, dict[str, Scored]] = {}
        for name, scored in self.systems.items():
            groups.setdefault(scored.rows.tobytes(), {})[name] = scored
        return list(groups.values())

    def on_common_images(
        self, pairs: Iterable[Pair]
    ) -> Iterator[tuple[list[Pair], dict[str, Scored]]]:
        """The pairs that share the same images, with their systems on those images alone. One
        group comes after the other, since all pairs' captions at once could fill the memory."""
        for rows, group in by_common_images(self.systems, pairs):
            names = dict.fromkeys(name for pair in group for name in pair)
            yield group, {name: self.meter.narrow(self.systems[name], rows) for name in names}


def by_common_images(
    systems: Mapping[str, Scored], pairs: Iterable[Pair]
) -> list[tuple[Ints, list[Pair]]]:
    """Those that share fewer than two images are left out."""
    groups: dict[bytes, list[Pair]] = {}
    for first, second in pairs:
        if len(rows := common_rows(systems[first], systems[second])) > 1:
            groups.setdefault(rows.tobytes(), []).append((first, second))
    return [(np.frombuffer(rows, dtype=np.int64), group) for rows, group in groups.items()]
