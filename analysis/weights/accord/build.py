"""The three steps of accord's training, in order."""

from __future__ import annotations

import logging
from pathlib import Path

import numpy as np

from analysis.weights.accord.blend import choose_blend
from analysis.weights.accord.checker import train_checker
from analysis.weights.accord.data import training_captions
from analysis.weights.accord.meanings import train_meanings
from blindcap.scoring.accord.model import Model
from blindcap.support.weights import load_weights, save_weights

logger = logging.getLogger("blindcap.weights")

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"


def build(data: Path, work: Path, folder: Path, teacher: str | None) -> None:
    captions = training_captions(data)
    words, arrays = train_meanings(captions, teacher, work)
    logger.info("The meanings of %d words are trained.", len(words))
    arrays |= train_checker(captions, words, arrays)
    # The blend is chosen for the weights as they are stored, in half precision.
    draft, facts = work / f"{folder.name}-draft.safetensors", {"words": " ".join(words)}
    save_weights(draft, arrays, facts)
    blend = choose_blend(Model(load_weights(draft)), data / "judgments" / "tune")
    logger.info("Gist, precision, recall and weakest word weigh %s.", np.round(blend, 3))
    save_weights(folder / "accord.safetensors", arrays | {"blend": blend}, facts)
