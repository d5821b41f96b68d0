"""blindcap's own training options and presets. Light, so that `--help` can list them at once."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


def _option(default: Any, text: str, **extra: Any) -> Any:
    if isinstance(default, list):
        return field(default_factory=list, metadata={"help": text})
    return field(default=default, metadata={"help": text, **extra})


_FROM_SCRATCH = {
    "per_device_train_batch_size": 128,
    "learning_rate": 3e-3,
    "warmup_steps": 0.05,
    "adam_beta2": 0.98,
    "weight_decay": 0.1,
}

# Defaults by preset; any flag overrides them. Several processes share a preset's batch.
PRESETS: dict[str, dict[str, Any]] = {
    "compact": {**_FROM_SCRATCH, "num_train_epochs": 3, "warmup_steps": 0.1, "length_penalty": 0.5},
    "rnn": {
        **_FROM_SCRATCH,
        "architecture": "gru",
        "hidden_size": 512,
        "num_train_epochs": 3,
        "learning_rate": 2e-3,
    },
    "t5": {
        "model_name_or_path": "google-t5/t5-small",
        "per_device_train_batch_size": 32,
        "per_device_eval_batch_size": 32,
        "num_train_epochs": 1,
        "learning_rate": 1e-3,
        "warmup_steps": 0.05,
    },
    "strong": {
        **_FROM_SCRATCH,
        "num_train_epochs": 7,
        "dropout": 0.1,
        "length_penalty": 0.5,
        "noun_orders": 2,
    },
}
# The bundled sample is small: a smaller model, and more steps for each caption.
SAMPLE_DEFAULTS = {
    "hidden_size": 128,
    "per_device_train_batch_size": 32,
    "num_train_epochs": 20,
    "output_dir": "blindcap-sample-model",
}


@dataclass
class ModelArguments:
    preset: str | None = _option(
        None, "Defaults for all other options (default: compact).", choices=list(PRESETS)
    )
    model_name_or_path: str | None = _option(
        None, "Fine-tune this sequence-to-sequence checkpoint, with the t5 preset's settings."
    )
    architecture: str = _option(
        "transformer", "What to train from scratch.", choices=["transformer", "gru", "lstm"]
    )
    hidden_size: int = _option(256, "Width of the model.")
    encoder_layers: int = _option(2, "Layers of the Transformer's encoder.")
    decoder_layers: int = _option(2, "Layers of the Transformer's decoder.")
    dropout: float = _option(0.0, "Dropout of a model trained from scratch.")
    vocab_size: int = _option(4000, "Most subwords of the tokenizer trained on the captions.")
    max_source_length: int = _option(128, "Most tokens of a source; longer ones are counted.")
    max_target_length: int = _option(128, "Most tokens of a caption; longer ones are counted.")
    length_penalty: float = _option(1.0, "Beam search's length penalty, saved with the model.")
    noun_orders: int = _option(1, "Decode this many noun orders and take their consensus.")


@dataclass
class DataArguments:
    train_file: list[str] = _option([], "Caption files to train on, and id lists to narrow them.")
    validation_file: list[str] = _option([], "Captions or id lists to validate on.")
    test_file: list[str] = _option([], "Captions or id lists to keep out of training.")
    dataset_name: str | None = _option(
        None, "coco2014 for the official annotations, or a Hub name or folder of exported pairs."
    )
    train_split: list[str] = _option([], "Splits to train on, such as: train restval.")
    validation_split: list[str] = _option([], "Splits to validate on.")
    test_split: list[str] = _option([], "Splits to keep out of training.")
    id_column: list[str] = _option([], "The column of image ids, if it cannot be told.")
    caption_column: list[str] = _option([], "The column of captions, if it cannot be told.")
    encoding: str | None = _option(None, "That of files which are not Unicode, such as cp1254.")
    keep: list[str] = _option([], "Categories that the translator sees, such as noun,verb.")
    tagger: str | None = _option(None, "blindcap (the default), or a spaCy pipeline.")
    language: str | None = _option(None, "The captions' language, such as de (default: en).")
    segmenter: str | None = _option(None, "spaces, characters, jieba or spacy.")
    by_sentence: bool | None = _option(
        None, "Make a pair of each sentence (default: if captions have several)."
    )
    num_pairs: int | None = _option(None, "Training pairs (default: one for each caption).")
    credit: str | None = _option(None, "A sentence for the card on who wrote the captions.")
    max_train_samples: int | None = _option(None, "Train on a random subset of this many pairs.")
    max_eval_samples: int | None = _option(None, "Validate on this many images.")

    @property
    def uses_sample(self) -> bool:
        return not (self.train_file or self.dataset_name)
