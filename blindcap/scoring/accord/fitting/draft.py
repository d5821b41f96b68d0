"""accord's weights while they are trained."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from blindcap.scoring.accord.blend import disorder_of
from blindcap.scoring.accord.fitting.networks import WordVectors
from blindcap.scoring.accord.lexicon import Lexicon, unit
from blindcap.scoring.accord.model import Model
from blindcap.scoring.inputs import References
from blindcap.support.weights import FORMAT_VERSIONS, Weights, save_weights


def by_frequency(texts: Iterable[str]) -> Counter[str]:
    return Counter(dict(Counter(word for text in texts for word in text.split()).most_common()))


def with_unknown_row(arrays: Mapping[str, Any]) -> dict[str, Any]:
    """Row 0 is for unknown words, which weigh as much as a typical common word."""
    first_rows = {"meanings": 0, "slots": 0, "weights": 1}
    return {
        name: np.insert(array, 0, first_rows[name], axis=0) if name in first_rows else array
        for name, array in arrays.items()
    }


@dataclass
class Draft:
    words: list[str]
    arrays: dict[str, Any]

    def __post_init__(self) -> None:
        self.arrays = {name: np.asarray(a, dtype=np.float32) for name, a in self.arrays.items()}

    @property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.words, self.arrays)

    @property
    def model(self) -> Model:
        facts = {"words": " ".join(self.words)}
        return Model(Weights("draft", self.arrays, facts, FORMAT_VERSIONS["accord"]))

    def vectors(self, table_name: str) -> WordVectors:
        features = np.hstack([3 * unit(self.arrays["meanings"]), 2 * self.arrays["slots"]])
        return WordVectors(torch.from_numpy(features), torch.tensor(self.arrays[table_name]))

    def calibrate(self, unseen: Sequence[Sequence[str]], tolerated: float) -> None:
        """Give the benefit of the doubt that people's captions need, so that their mean disorder
        is no more than `tolerated`."""
        references = References.of(list(map(str, range(len(unseen)))), [g[1:] or g for g in unseen])
        captions = references.predicted([group[0] for group in unseen])
        found = self.model.findings(captions)
        benefits = np.arange(0, 10, 0.25)
        lost = np.array([disorder_of(found, captions.words, b).mean() for b in benefits])
        enough = benefits[lost <= max(tolerated, lost.min())]
        self.arrays["benefit_of_doubt"] = enough[:1].astype(np.float32)

    def save(self, folder: Path) -> None:
        """Only a meaning's direction is stored, so each row can use the whole range of a byte."""
        meanings = self.arrays["meanings"]
        largest = np.maximum(np.abs(meanings).max(axis=1, keepdims=True), 1e-9)
        arrays = self.arrays | {"meanings": np.rint(127 * meanings / largest).astype(np.int8)}
        save_weights(folder / "accord.safetensors", arrays, {"words": " ".join(self.words)})
