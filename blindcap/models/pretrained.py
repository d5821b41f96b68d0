"""Loading a model of Transformers, and putting it on a device."""

from __future__ import annotations

import os
from typing import Any

import torch
import transformers

from blindcap.support.errors import BlindcapError, first_line


def load_pretrained(name: str, auto_class: Any, kind: str, fix: str, **options: Any) -> Any:
    """A whole model in single precision, and its tokenizer, which gets the `options`.

    No code is run from the checkpoint. `kind` and `fix` are for the error.
    """
    transformers.logging.disable_progress_bar()
    try:
        model, report = auto_class.from_pretrained(
            name, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            name, trust_remote_code=False, **options
        )
    except Exception as error:  # Configs, weights and tokenizers each fail in their own way.
        finding = f"{name} does not load as {kind}"
        if not os.path.exists(name):
            finding += ": no such folder exists here, and the Hub did not give such a model"
        raise BlindcapError(f"{finding} ({first_line(error)}). {fix}") from None
    if report["missing_keys"] or len(tokenizer) <= len(tokenizer.all_special_ids):
        lacking = "weights" if report["missing_keys"] else "tokenizer"
        raise BlindcapError(f"{name} lacks part of its {lacking} as {kind}. {fix}")
    return model, tokenizer


def on_device(model: Any, device: str | None) -> Any:
    """By default on the GPU, if there is one."""
    device = device or str(torch.accelerator.current_accelerator(check_available=True) or "cpu")
    try:
        return model.to(device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise BlindcapError(f"Cannot use {device!r} ({first_line(error)}). Try cpu.") from None
