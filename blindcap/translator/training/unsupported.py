"""Options of Transformers' trainer that cannot work here, each met with one clear message."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from blindcap.support.errors import BlindcapError, first_line, listed
from blindcap.support.notices import warn

_SHARDING_FLAGS = ("fsdp", "fsdp_config", "deepspeed", "parallelism_config")
_SHARDING_OF_LAUNCHER = ("fsdp", "deepspeed", "megatron_lm", "parallelism_config")
_WHOLE_MODEL = "each process needs the whole model, to translate with it and to save it"
_VALIDATION_METRICS = ("loss", "bleu", "bleu_1", "bleu_2", "bleu_3", "bleu_4")


def check_supported(flags: Mapping[str, Any]) -> None:
    """`flags` are those of the command line, before Transformers acts on any of them."""
    _refuse_sharding(flags)
    if flags["dataloader_persistent_workers"] and not flags["dataloader_num_workers"]:
        raise BlindcapError(
            "--dataloader_persistent_workers needs workers. Add --dataloader_num_workers 1, "
            "or leave it out."
        )
    metric = flags["metric_for_best_model"]
    if metric and metric.removeprefix("eval_") not in _VALIDATION_METRICS:
        raise BlindcapError(
            f"--metric_for_best_model is {metric!r}, which validation does not measure. "
            f"Give one of {listed(_VALIDATION_METRICS)}."
        )
    if flags["train_sampling_strategy"] == "batch_rebalance":
        warn("--train_sampling_strategy batch_rebalance acts as group_by_length here.")


def check_model_supports(model: Any, args: Any) -> None:
    if args.gradient_checkpointing and not model.supports_gradient_checkpointing:
        raise BlindcapError(
            "This model cannot checkpoint its activations. Leave out "
            "--activation_checkpointing, which is also called --gradient_checkpointing."
        )
    # Transformers adds the noise to the shared embeddings, which most such models never call.
    if args.neftune_noise_alpha and (
        model.get_input_embeddings() not in model.get_encoder().modules()
    ):
        warn("--neftune_noise_alpha has no effect on this model.")


def _refuse_sharding(flags: Mapping[str, Any]) -> None:
    for name in _SHARDING_FLAGS:
        if flags.get(name) and str(flags[name]).lower() != "false":
            raise BlindcapError(
                f"--{name} cannot work: {_WHOLE_MODEL}. Leave it out. For several GPUs, "
                "use accelerate launch --multi_gpu."
            )
    for name in _SHARDING_OF_LAUNCHER:
        if os.environ.get(f"ACCELERATE_USE_{name.upper()}", "").lower() in ("true", "1"):
            raise BlindcapError(
                f"The launcher's --use_{name} cannot work: {_WHOLE_MODEL}. Take it out of the "
                "command or of accelerate's config. For several GPUs, use --multi_gpu."
            )


@contextmanager
def blaming(flags: str) -> Iterator[None]:
    """Transformers finds a missing package or setting only when it builds what needs it."""
    try:
        yield
    except BlindcapError:
        raise
    except (ImportError, OSError, RuntimeError, TypeError, ValueError) as error:
        raise BlindcapError(
            f"Cannot set up the training ({first_line(error)}). Check {flags}."
        ) from None
