"""`Seq2SeqTrainingArguments` with blindcap's defaults, and the parser for all options."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NoReturn

import torch
from transformers import HfArgumentParser, Seq2SeqTrainingArguments

from blindcap.support.errors import BlindcapError, first_line
from blindcap.support.machine import usable_cores
from blindcap.training.options import PRESETS, SAMPLE_DEFAULTS, DataArguments, ModelArguments

_DEFAULTS = {
    "per_device_eval_batch_size": 128,
    "generation_num_beams": 3,
    "logging_steps": 200,
    "save_total_limit": 2,
    "hub_strategy": "end",
    "train_sampling_strategy": "group_by_length",
    "ddp_find_unused_parameters": False,
    # Unset, so that an explicit `--bf16 false` can be told from no choice.
    "bf16": None,
    "fp16": None,
}


@dataclass
class TrainingArguments(Seq2SeqTrainingArguments):
    """Chooses the device, and mixed precision for it, unless the user did."""

    overwrite_output_dir: bool = field(
        default=False, metadata={"help": "Replace the model or the run that is in the folder."}
    )
    threads: int | None = field(
        default=None, metadata={"help": "CPU threads of each process (default: its share of all)."}
    )

    def __post_init__(self) -> None:
        if not torch.accelerator.is_available():
            self.use_cpu = True
        if self.use_cpu:
            self.dataloader_pin_memory = False
        launcher_chose = os.environ.get("ACCELERATE_MIXED_PRECISION", "no") != "no"
        unset: bool = self.bf16 is None and self.fp16 is None and not launcher_chose
        precision = native_precision(self.use_cpu) if unset else "no"
        self.bf16: bool = bool(self.bf16) or precision == "bf16"
        self.fp16: bool = bool(self.fp16) or precision == "fp16"
        super().__post_init__()
        # A CPU would ignore it, yet the model's card would record it.
        if self.use_cpu and self.mixed_precision == "fp16":
            raise BlindcapError(
                "--fp16 needs a GPU, as does the launcher's --mixed_precision fp16. "
                "Leave it out, or use bf16."
            )
        # The tokenizer's threads would only fight with torch's over the same cores.
        os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
        torch.set_num_threads(self.threads or _default_threads())


def native_precision(use_cpu: bool) -> str:
    """The half precision that the hardware computes in, or "no". Emulated, it would be slower."""
    if use_cpu:
        has_bf16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
        return "bf16" if has_bf16() and torch.backends.mkldnn.is_available() else "no"
    if torch.cuda.is_available():
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return "no"


def _default_threads() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    launched = "ACCELERATE_MIXED_PRECISION" in os.environ or "LOCAL_WORLD_SIZE" in os.environ
    # The launchers set 1 when the user set nothing, which would leave all other cores idle.
    if asked.isdigit() and int(asked) > launched:
        return int(asked)
    return max(1, usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))


class _Parser(HfArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BlindcapError(f"{message}. See --help.")


def parse_arguments(
    argv: Sequence[str] | None, description: str | None = None
) -> tuple[ModelArguments, DataArguments, TrainingArguments]:
    argv = list(sys.argv[1:] if argv is None else argv)
    parser = _Parser(
        (ModelArguments, DataArguments, TrainingArguments),
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    given = parser.parse_args(argv)
    preset = given.preset or ("t5" if given.model_name_or_path else "compact")
    defaults = _DEFAULTS | PRESETS[preset] | {"preset": preset}
    if not (given.train_file or given.dataset_name):
        defaults |= SAMPLE_DEFAULTS
    elif not given.output_dir:
        raise BlindcapError("Say where the model goes, with --output_dir.")
    parser.set_defaults(**defaults)
    try:
        model, data, training = parser.parse_args_into_dataclasses(argv, look_for_args_file=False)
    except ValueError as error:
        raise BlindcapError(f"{first_line(error)} See --help.") from None
    _check_ranges(vars(model) | vars(data) | vars(training))
    return model, data, training


def _check_ranges(values: dict[str, float | None]) -> None:
    positive = """
        hidden_size encoder_layers decoder_layers vocab_size max_source_length max_target_length
        noun_orders max_train_samples max_eval_samples per_device_train_batch_size
        per_device_eval_batch_size num_train_epochs generation_num_beams
    """
    for name in positive.split():
        if (value := values[name]) is not None and value <= 0:
            raise BlindcapError(f"--{name} is {value}. Give a number above 0.")
    if not 0 <= (values["dropout"] or 0) < 1 or (values["seed"] or 0) < 0:
        raise BlindcapError("--dropout must be at least 0 and below 1, and --seed at least 0.")
