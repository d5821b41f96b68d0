"""Marks: spans of words that explain a score. Any metric can give them, and the page draws them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from blindcap.scoring.corpus import Flags, Ints, WordIds


class Kind(NamedTuple):
    """What a metric may mark. `meaning` completes the sentence "This metric marks ...", and
    `tone` says whether such a mark speaks for the caption, against it, or neither."""

    name: str
    side: Literal["prediction", "reference"]
    meaning: str
    tone: Literal["good", "bad", "neutral"] = "bad"

    def at(self, spans: Iterable[tuple[int, int, int]]) -> Marks:
        """Each span is the number of a caption on this side, and a range of its words."""
        return Marks(self, *np.array(list(spans), dtype=np.int64).reshape(-1, 3).T)

    def where(self, corpus: WordIds, is_marked: Flags) -> Marks:
        """From a flag for every word of this side."""
        positions = np.flatnonzero(is_marked)
        captions = corpus.caption[positions]
        starts = positions - corpus.starts[captions]
        return Marks(self, captions, starts, starts + 1)


class Marks(NamedTuple):
    """All spans of one kind. References are numbered end to end, as in `References.texts`."""

    kind: Kind
    caption: Ints
    start: Ints
    end: Ints
    notes: Sequence[str] | None = None  # One for each span, such as the sentence that decided it.

    def spans(self) -> Iterable[tuple[int, int, int]]:
        return zip(self.caption.tolist(), self.start.tolist(), self.end.tolist(), strict=True)

    def words(self, tokens: Sequence[str], counts: Sequence[int]) -> list[list[str]]:
        """For each image, which has so many captions, its marked words: each once, and those that
        most of its captions have first."""
        by_caption: list[dict[str, None]] = [{} for _ in tokens]
        for caption, start, end in self.spans():
            by_caption[caption][" ".join(tokens[caption].split()[start:end])] = None
        remaining = iter(by_caption)
        tallies = (Counter(w for words in islice(remaining, n) for w in words) for n in counts)
        return [[word for word, _ in tally.most_common()] for tally in tallies]
