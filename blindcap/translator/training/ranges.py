"""The range of each numeric training flag, checked before anything is made of it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from blindcap.support.errors import LARGEST_SEED, BlindcapError, check_range
from blindcap.translator.decoding.settings import (
    LARGEST_LENGTH_PENALTY,
    MOST_BEAMS,
    MOST_NOUN_ORDERS,
)

_MANY = 10**9
_RANGES: dict[str, tuple[float, float]] = {
    "hidden_size": (1, 16_384),
    "encoder_layers decoder_layers": (1, 256),
    "vocab_size max_source_length max_target_length": (1, 1_000_000),
    "generation_max_length": (2, 1_000_000),
    "noun_orders": (1, MOST_NOUN_ORDERS),
    "generation_num_beams": (1, MOST_BEAMS),
    "length_penalty": (-LARGEST_LENGTH_PENALTY, LARGEST_LENGTH_PENALTY),
    "threads": (1, 4096),
    "dataloader_num_workers": (0, 4096),
    "seed data_seed": (0, LARGEST_SEED),
    "num_pairs max_train_samples max_eval_samples gradient_accumulation_steps": (1, _MANY),
    "per_device_train_batch_size per_device_eval_batch_size eval_accumulation_steps": (1, _MANY),
    "learning_rate weight_decay max_grad_norm adam_epsilon neftune_noise_alpha": (0, _MANY),
    "warmup_steps num_train_epochs": (0, _MANY),
    "logging_steps save_steps eval_steps eval_delay save_total_limit": (0, _MANY),
    "max_steps": (-1, _MANY),
    "dropout adam_beta1 adam_beta2 label_smoothing_factor": (0, 1),
}


def check_ranges(values: Mapping[str, Any]) -> None:
    for names, (lowest, highest) in _RANGES.items():
        for name in names.split():
            check_range(f"--{name}", values.get(name), lowest, highest)
    for name in ("dropout", "adam_beta1", "adam_beta2"):
        if values[name] == 1:
            raise BlindcapError(f"--{name} is 1. Give a number below 1.")
    if not values["num_train_epochs"]:
        raise BlindcapError("--num_train_epochs is 0. Give a number above 0.")
