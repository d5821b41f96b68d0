"""`Seq2SeqTrainingArguments` with blindcap's defaults, and the parser for all options."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import torch
from transformers import HfArgumentParser, Seq2SeqTrainingArguments

from blindcap.support.errors import BlindcapError, first_line
from blindcap.support.notices import warn
from blindcap.translator.training.devices import (
    batch_for_each_process,
    default_threads,
    idle_gpus_notice,
    native_precision,
    overflows_in_float16,
)
from blindcap.translator.training.options import (
    PRESETS,
    SAMPLE_DEFAULTS,
    DataArguments,
    ModelArguments,
)
from blindcap.translator.training.ranges import check_ranges
from blindcap.translator.training.run_folder import resumed_record
from blindcap.translator.training.unsupported import check_supported

_DEFAULTS = {
    "per_device_eval_batch_size": 128,
    "generation_num_beams": 3,
    "logging_steps": 200,
    "hub_strategy": "end",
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
        if self.use_cpu or torch.backends.mps.is_available():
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
        torch.set_num_threads(self.threads or default_threads())

    @property
    def n_gpu(self) -> int:
        """With more in one process, the Trainer would silently use `DataParallel`, which multiplies
        the batch and turns mixed precision off."""
        return int(min(1, super().n_gpu))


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
    parser.set_defaults(per_device_train_batch_size=None)
    given = parser.parse_args(argv)
    check_ranges(vars(given))
    check_supported(vars(given))
    preset = given.preset or ("t5" if given.model_name_or_path else "compact")
    defaults: dict[str, Any] = _DEFAULTS | PRESETS[preset] | {"preset": preset}
    if not (given.train_file or given.dataset_name):
        defaults |= SAMPLE_DEFAULTS
    elif not given.output_dir:
        raise BlindcapError("Say where the model goes, with --output_dir.")
    base = given.model_name_or_path or defaults.get("model_name_or_path")
    if base and native_precision(given.use_cpu) == "fp16" and overflows_in_float16(base):
        defaults["fp16"] = False
    defaults["train_sampling_strategy"] = _usual_sampling(given, base, preset)
    parser.set_defaults(**defaults)
    try:
        model, data, training = parser.parse_args_into_dataclasses(argv, look_for_args_file=False)
    except ValueError as error:
        raise BlindcapError(f"{first_line(error)} See --help.") from None
    if training.mixed_precision == "fp16" and overflows_in_float16(base):
        raise BlindcapError(f"{base} overflows in float16. Use --bf16, or no mixed precision.")
    if given.per_device_train_batch_size is None:
        whole = training.per_device_train_batch_size  # The preset's is for all processes together.
        training.per_device_train_batch_size = batch_for_each_process(whole, training.world_size)
    if notice := idle_gpus_notice(
        0 if training.use_cpu else torch.cuda.device_count(), training.world_size, argv
    ):
        warn("{advice}", advice=notice)
    return model, data, training


def _usual_sampling(given: argparse.Namespace, base: str | None, preset: str) -> str:
    """Random batches learn more, but only the compact model's can be packed without padding.

    A resumed run keeps the batches that it had, whatever the default has become.
    """
    if given.output_dir and (resumed := resumed_record(given)):
        return str(resumed.settings["train_sampling_strategy"])
    is_compact = not base and preset != "rnn" and given.architecture == "transformer"
    return "random" if is_compact else "group_by_length"
