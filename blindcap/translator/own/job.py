"""One fine-tuning: what it starts from, what it learns, and where the model is kept."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from blindcap.support.checksums import digest, is_intact
from blindcap.support.files import cache_folder
from blindcap.translator.decoding.engines import model_checksum
from blindcap.translator.decoding.record import load_record

VERSION = 1  # Of the whole recipe. It is in the signature, and in the name of the cache.
LOSS = "held_out_loss"  # Among the results in a model's record.
# Options of `Seq2SeqTrainingArguments`.
SETTINGS: dict[str, Any] = {
    "per_device_train_batch_size": 32,
    "learning_rate": 1e-3,
    "warmup_steps": 0.05,
    "adam_beta2": 0.98,
    "weight_decay": 0.1,
    "train_sampling_strategy": "random",
}
# The fewer words there are, the more often they are read, up to about so many in all.
_WORDS_TO_READ = 70_000
_FEWEST_EPOCHS = 2
_MOST_EPOCHS = 8


class Sentence(NamedTuple):
    image: str
    nouns: list[str]
    text: str  # Tokens, joined by spaces.


def count_words(sentences: Iterable[Sentence]) -> int:
    return sum(len(sentence.text.split()) for sentence in sentences)


def epochs_for(training: Iterable[Sentence]) -> int:
    return max(_FEWEST_EPOCHS, min(_MOST_EPOCHS, round(_WORDS_TO_READ / count_words(training))))


@dataclass(frozen=True)
class FineTuningJob:
    start: str  # The folder of a compact model.
    training: list[Sentence]
    held_out: list[Sentence]  # The model's loss on these is recorded.
    epochs: int
    seed: int

    @cached_property
    def words_read(self) -> int:
        return self.epochs * count_words(self.training)

    @cached_property
    def folder(self) -> Path:
        """In the cache, under a hash of all that decides the model."""
        start = model_checksum(self.start)
        key = digest((start, self.training, self.held_out, self.seed, self.epochs, SETTINGS))
        return cache_folder(f"own-translators-v{VERSION}") / key

    @property
    def is_done(self) -> bool:
        return is_intact(self.folder)

    @property
    def held_out_loss(self) -> float:
        """In nats for each word, once the job is done."""
        record = load_record(str(self.folder))
        assert record
        return float(record.results[LOSS])
