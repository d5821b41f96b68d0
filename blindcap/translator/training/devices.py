"""What to do on which hardware. Decisions take the facts as arguments, so a CPU can test them."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Sequence

import torch

from blindcap.support.machine import usable_cores


def native_precision(use_cpu: bool) -> str:
    """The half precision that the hardware computes in, or "no". Emulated, it would be slower."""
    if use_cpu:
        has_bf16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
        return "bf16" if has_bf16() and torch.backends.mkldnn.is_available() else "no"
    if torch.cuda.is_available():
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return "no"


def overflows_in_float16(base_model: str | None) -> bool:
    """T5 and its kin were trained in bfloat16, and their activations exceed float16's range."""
    from transformers import AutoConfig

    try:
        return bool(base_model) and "t5" in AutoConfig.from_pretrained(base_model).model_type
    except (OSError, ValueError):
        return False  # Loading the model will say what is wrong with it.


def batch_for_each_process(global_batch: int, processes: int) -> int:
    return max(1, round(global_batch / processes))


def idle_gpus_notice(visible_gpus: int, processes: int, argv: Sequence[str]) -> str | None:
    if visible_gpus < 2 or processes > 1:
        return None
    flags = re.sub(r"(--hub[-_]to\w*[ =])\S+", r"\1TOKEN", shlex.join(argv))
    return (
        f"Training on one of {visible_gpus} GPUs. To use all: accelerate launch --multi_gpu "
        f"--num_processes {visible_gpus} -m blindcap train {flags}"
    )


def default_threads() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    threads = int(asked) if asked.isdecimal() else 0
    launched = "ACCELERATE_MIXED_PRECISION" in os.environ or "LOCAL_WORLD_SIZE" in os.environ
    # The launchers set 1 when the user set nothing, which would leave all other cores idle.
    chosen_by_user = threads > 1 or (threads == 1 and not launched)
    if chosen_by_user:
        return threads
    return max(1, usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))
