"""Training accord from nothing, on COCO's train2014."""

from __future__ import annotations

import logging
import random
from pathlib import Path

import numpy as np
import torch

import blindcap
from analysis.annotations import train2014
from analysis.weights.accord.blend import choose_blend
from analysis.weights.accord.teacher import ask_teacher, texts_to_teach
from blindcap.scoring.accord.fitting.checker import (
    checker_batches,
    train_checker,
    train_denial_finder,
)
from blindcap.scoring.accord.fitting.draft import Draft, by_frequency, with_unknown_row
from blindcap.scoring.accord.fitting.examples import WORDINGS, ExampleMaker
from blindcap.scoring.accord.fitting.meanings import Meanings, TeacherVectors, train_meanings
from blindcap.scoring.accord.fitting.networks import CUE_WIDTH, INPUT_WIDTH, Checker, DenialFinder
from blindcap.scoring.accord.fitting.slots import slot_vectors
from blindcap.scoring.accord.fitting.words import Caption, tagged
from blindcap.text.tokenizer import tokenized

logger = logging.getLogger("blindcap.weights")

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
_TAUGHT_CAPTIONS = 90_000
_MEANING_STEPS = 2500
# The checker's rounds: the images of each, its epochs and its learning rate.
_ROUNDS = ((slice(30_000), 2, 4e-3), (slice(30_000, 52_000), 1, 1.5e-3))
_DENIAL_IMAGES = 12_000
_CALIBRATION_IMAGES = 2000
_PEOPLES_DISORDER = 0.004  # With more, terse captions lose what Nebula's raters do not take.


def training_captions(data: Path) -> list[list[str]]:
    """Tokenized, for each image, in a fixed random order."""
    captions = blindcap.read_captions(train2014(data)).values()
    groups = [list(filter(None, map(tokenized, group))) for group in captions]
    return random.Random(0).sample(groups, len(groups))


def _teacher_vectors(teacher: str, texts: list[str], work: Path) -> TeacherVectors:
    store = work / f"{Path(teacher).name}-{len(texts)}.npy"
    if not store.exists():
        np.save(store, ask_teacher(teacher, texts).vectors.half().numpy())
    return TeacherVectors(texts, torch.from_numpy(np.load(store)).float())


def learn_words(groups: list[list[str]], teacher: str | None, work: Path) -> Draft:
    """Without a teacher, a word that is seen once cannot be learned."""
    torch.manual_seed(0)
    texts = [text for group in groups for text in group]
    counts = by_frequency(texts + WORDINGS * 2)
    words = [word for word, count in counts.items() if count > 1 or (teacher and word.isalpha())]
    teacher_vectors = None
    if teacher:
        teacher_vectors = _teacher_vectors(
            teacher, texts_to_teach(texts, words, _TAUGHT_CAPTIONS), work
        )
    model = Meanings(words)
    train_meanings(model, groups, _MEANING_STEPS, 6e-3, teacher_vectors)
    arrays = with_unknown_row(model.arrays() | {"slots": slot_vectors(words, texts + WORDINGS)})
    untrained = {"cues": CUE_WIDTH, "inputs": INPUT_WIDTH}
    return Draft(words, arrays | {k: np.zeros((len(words) + 1, n)) for k, n in untrained.items()})


def learn_denials(draft: Draft, groups: list[list[Caption]]) -> None:
    torch.manual_seed(0)
    model = DenialFinder(draft.vectors("cues"))
    captions = list(ExampleMaker(groups, draft.lexicon, 0).denials(groups))
    train_denial_finder(model, captions, draft.lexicon, 6e-3)
    draft.arrays |= model.arrays()


def learn_to_check(
    draft: Draft, groups: list[list[Caption]], epochs: int, learning_rate: float
) -> None:
    torch.manual_seed(0)
    model, maker = Checker(draft.vectors("inputs")), ExampleMaker(groups, draft.lexicon, 0)
    if draft.arrays["inputs"].any():
        model.start_from(draft.arrays)
    found = checker_batches(maker.examples(groups, 4), draft.lexicon, draft.arrays)
    train_checker(model, found, epochs, learning_rate)
    draft.arrays |= model.arrays()


def build(data: Path, work: Path, folder: Path, teacher: str | None) -> None:
    groups = training_captions(data)
    draft = learn_words(groups, teacher, work)
    logger.info("The meanings of %d words are trained.", len(draft.words))
    learn_denials(draft, tagged(groups[:_DENIAL_IMAGES]))
    after_rounds = []
    for images, epochs, learning_rate in _ROUNDS:
        learn_to_check(draft, tagged(groups[images]), epochs, learning_rate)
        after_rounds.append(dict(draft.arrays))
    # Their mean is nearly as strict as the last round, and kinder to true paraphrases.
    draft.arrays = {name: np.mean([a[name] for a in after_rounds], axis=0) for name in draft.arrays}
    draft.calibrate(groups[-_CALIBRATION_IMAGES:], _PEOPLES_DISORDER)
    draft.arrays |= choose_blend(draft.model, data / "judgments" / "tune")
    logger.info("The blend is %s.", np.round(draft.arrays["blend"], 3))
    draft.save(folder)
