"""Two translators for one system, so that no sentence is translated by one that knows its image.

The images are dealt into two folds. Each fold's sentences are translated by a model that learned
from the other fold, and from any of the system's sentences about further images.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from importlib.util import find_spec

from blindcap.support import progress
from blindcap.translator.decoding.settings import Decoding
from blindcap.translator.decoding.translator import Translator
from blindcap.translator.own.job import FineTuningJob, Sentence, count_words, epochs_for

FOLDS = 2
_MOST_HELD_OUT = 500  # Sentences, for measuring a loss.
_SENTENCES_FOR_LENGTH = 200
_CLOSE_IN_LENGTH = 0.04
# A higher length penalty makes beam search prefer longer sentences.
_USUAL_PENALTY = 1.0
_PENALTIES_FOR_LONGER = (2.0, 4.0)
_PENALTIES_FOR_SHORTER = (0.0,)


def dealt(images: Iterable[str], piles: int, seed: int) -> dict[str, int]:
    """Each image's pile. The piles are equally large, and independent of the images' order."""

    def draw(image: str) -> bytes:
        return hashlib.sha256(f"{seed} {image}".encode()).digest()

    return {image: place % piles for place, image in enumerate(sorted(set(images), key=draw))}


def _spread_sample(sentences: Sequence[Sentence], size: int) -> list[Sentence]:
    return list(sentences[:: max(1, len(sentences) // size)][:size])


class CrossFitting:
    """`sentences` are to be translated. `further` ones are about other images, and only learned."""

    def __init__(
        self, start: str, sentences: Sequence[Sentence], further: Sequence[Sentence], seed: int
    ) -> None:
        self.sentences = sentences
        self._start = start
        self._seed = seed % 2**32  # The trainer takes no larger one.
        fold_of = dealt((sentence.image for sentence in sentences), FOLDS, seed)
        self._held_out = [
            [sentence for sentence in sentences if fold_of[sentence.image] == fold]
            for fold in range(FOLDS)
        ]
        self._training = [
            [s for s in (*sentences, *further) if s.text and fold_of.get(s.image) != fold]
            for fold in range(FOLDS)
        ]
        self._fold_of = fold_of

    @property
    def fewest_training_sentences(self) -> int:
        return min(map(len, self._training))

    def _job(self, fold: int, training: list[Sentence]) -> FineTuningJob:
        with_words = [sentence for sentence in self._held_out[fold] if sentence.text]
        held_out = _spread_sample(with_words, _MOST_HELD_OUT)
        return FineTuningJob(
            self._start, training, held_out, epochs_for(self._training[fold]), self._seed
        )

    def fold_jobs(self) -> list[FineTuningJob]:
        return [self._job(fold, training) for fold, training in enumerate(self._training)]

    def quarter_job(self) -> FineTuningJob:
        """The first fold's job with a quarter of its images, to see what more text is worth."""
        training = self._training[0]
        pile_of = dealt((sentence.image for sentence in training), 4, self._seed)
        return self._job(0, [sentence for sentence in training if pile_of[sentence.image] == 0])

    def jobs(self) -> list[FineTuningJob]:
        return [*self.fold_jobs(), self.quarter_job()]

    def translators(self, decoding: Decoding) -> list[Translator]:
        """One for each fold, once the jobs are done."""
        if not decoding.engine and decoding.device in (None, "cpu") and find_spec("ctranslate2"):
            decoding = replace(decoding, engine="ctranslate2")
        if decoding.length_penalty is None:
            decoding = replace(decoding, length_penalty=self._penalty_for_same_length(decoding))
        return [Translator.load(each.folder, **asdict(decoding)) for each in self.fold_jobs()]

    def _penalty_for_same_length(self, decoding: Decoding) -> float:
        """The length penalty with which the translator writes about as much as the system."""
        sample = _spread_sample(self._held_out[0], _SENTENCES_FOR_LENGTH)
        nouns = [sentence.nouns for sentence in sample]
        folder = self.fold_jobs()[0].folder

        def excess_length(penalty: float) -> float:
            settings = replace(decoding, length_penalty=penalty)
            translator = Translator.load(folder, **asdict(settings))
            written = translator.translate_quietly(nouns, self._seed)
            return len(" ".join(written).split()) / max(1, count_words(sample)) - 1

        excess = {_USUAL_PENALTY: excess_length(_USUAL_PENALTY)}
        is_short = excess[_USUAL_PENALTY] < 0
        for penalty in _PENALTIES_FOR_LONGER if is_short else _PENALTIES_FOR_SHORTER:
            if min(map(abs, excess.values())) > _CLOSE_IN_LENGTH:
                excess[penalty] = excess_length(penalty)
        return min(excess, key=lambda penalty: abs(excess[penalty]))

    @staticmethod
    def _translated(translator: Translator, nouns: list[list[str]], seed: int) -> list[str]:
        for share in translator.work_ahead(nouns, [seed]):
            progress.advance(share)
        return translator.translate_tokens(nouns, seed)

    def translate(self, translators: Sequence[Translator], seed: int) -> list[str]:
        """Each of `sentences`, written anew from its nouns by its fold's translator."""
        written = [
            iter(self._translated(translator, [sentence.nouns for sentence in held_out], seed))
            for translator, held_out in zip(translators, self._held_out, strict=True)
        ]
        return [next(written[self._fold_of[sentence.image]]) for sentence in self.sentences]
