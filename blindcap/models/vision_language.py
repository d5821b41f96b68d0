"""A model of Transformers that reads pictures and writes text, with its processor."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

import torch
import transformers
from transformers.utils.hub import cached_file

from blindcap.models.batches import free_memory
from blindcap.models.checkpoints import base_of, revision_of
from blindcap.models.pretrained import on_device
from blindcap.support.errors import BlindcapError, first_line, require

if TYPE_CHECKING:
    from PIL.Image import Image

_PROCESSOR_FILES = ("preprocessor_config.json", "processor_config.json")
_in_memory: WeakSet[Any] = WeakSet()


@dataclass(frozen=True)
class VisionLanguageModel:
    model: Any
    processor: Any  # For a VisionEncoderDecoder, that of the pictures alone.
    tokenizer: Any
    revision: str | None = None  # None for a model in training, whose answers are never cached.

    @property
    def dtype(self) -> str:
        return str(self.model.dtype).removeprefix("torch.")

    @property
    def identity(self) -> tuple[str | None, str, str]:
        """For a cache's key."""
        return self.revision, self.dtype, transformers.__version__

    @property
    def is_chat(self) -> bool:
        return bool(getattr(self.processor, "chat_template", None))

    @property
    def positions(self) -> int | None:
        """How many tokens the text may have, if the model says."""
        text = self.model.config.get_text_config(decoder=True)
        return getattr(text, "max_position_embeddings", None)

    def chat(self, prompt: str, answer: str | None = None) -> str:
        """A picture and the prompt in the chat template, and then the answer or its opening."""
        asked = [{"type": "image"}, {"type": "text", "text": prompt}]
        turns = [{"role": "user", "content": asked}]
        if answer is not None:
            turns.append({"role": "assistant", "content": [{"type": "text", "text": answer}]})
        return str(self.processor.apply_chat_template(turns, add_generation_prompt=answer is None))

    def inputs(
        self, pictures: Sequence[Image], prompt: str | None, processor_args: Mapping[str, Any]
    ) -> dict[str, Any]:
        """On the model's device. Rows are padded on the left, so that all answers begin at once."""
        given: dict[str, Any] = {"images": list(pictures)}
        if self.is_chat:
            text, start = self.chat(prompt or ""), self.tokenizer.bos_token
            given = {
                "images": [[picture] for picture in pictures],
                "text": [text] * len(pictures),
                "add_special_tokens": not (start and text.startswith(start)),
                "padding": True,
                "padding_side": "left",
            }
        elif prompt:
            if self.model.config.model_type == "vision-encoder-decoder":
                raise BlindcapError("A VisionEncoderDecoder takes no prompt. Leave --prompt out.")
            given["text"] = [prompt] * len(pictures)
        try:
            batch = self.processor(**given | dict(processor_args), return_tensors="pt")
        except (TypeError, ValueError) as error:
            raise BlindcapError(
                f"The model's processor fails ({first_line(error)}). Check --prompt and "
                "--processor-args."
            ) from None
        inputs = dict(batch.to(self.model.device, dtype=self.model.dtype))
        if prompt and self.model.config.model_type == "git":  # Its tokenizer closes the text.
            inputs |= {key: inputs[key][:, :-1] for key in ("input_ids", "attention_mask")}
        return inputs


def _supported(dtype: Any, device: str | None) -> Any:
    """The model's own precision if the device computes in it, and else single precision."""
    usual = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    kind = str(device or usual).partition(":")[0]
    if kind == "cpu":
        has_it = dtype == torch.bfloat16 and torch.cpu.get_capabilities().get("avx512_bf16")
    elif kind == "cuda" and dtype == torch.bfloat16:
        has_it = torch.cuda.is_available() and torch.cuda.is_bf16_supported(False)
    else:
        has_it = dtype is not None
    return dtype if has_it else torch.float32


def _processor_and_tokenizer(name: str, trusts: bool) -> tuple[Any, Any]:
    processor = transformers.AutoProcessor.from_pretrained(name, trust_remote_code=trusts)
    if hasattr(processor, "tokenizer"):
        return processor, processor.tokenizer
    return (
        transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=trusts),
        transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=trusts),
    )


def _has_processor(name: str) -> bool:
    return any(
        cached_file(name, file, _raise_exceptions_for_missing_entries=False)
        for file in _PROCESSOR_FILES
    )


def load_vision_language(
    name: str, device: str | None = None, dtype: str | None = None, trust_remote_code: bool = False
) -> VisionLanguageModel:
    """From a folder or the Hub. A PEFT adapter is merged into the model that it was trained on."""
    revision, base = revision_of(name), base_of(name)
    if base:
        require(f"The adapter {name}", "peft")
    if _in_memory:  # An earlier model may only be waiting to be collected.
        free_memory()
    transformers.logging.disable_progress_bar()
    trusts = {"trust_remote_code": trust_remote_code}
    try:
        config = transformers.AutoConfig.from_pretrained(base or name, **trusts)
        model, report = transformers.AutoModelForImageTextToText.from_pretrained(
            base or name,
            dtype=dtype or _supported(config.dtype, device),
            output_loading_info=True,
            **trusts,
        )
        if base:
            import peft

            model = peft.PeftModel.from_pretrained(model, name).merge_and_unload()
        source = base if base and not _has_processor(name) else name
        processor, tokenizer = _processor_and_tokenizer(source, trust_remote_code)
    except Exception as error:  # Configs, weights and processors each fail in their own way.
        if "trust_remote_code" in str(error):
            fix = "It brings code of its own. If you trust that, add --trust-remote-code."
        elif isinstance(error, ImportError):
            fix = "Install the library that it needs."
        elif os.path.isdir(name) and not _has_processor(name):
            fix = "Save its processor into the folder too, with processor.save_pretrained."
        else:
            fix = "Name a model that AutoModelForImageTextToText and AutoProcessor load."
        raise BlindcapError(
            f"{name} does not load as a model for image to text ({first_line(error)}). {fix}"
        ) from None
    if missing := report["missing_keys"]:
        raise BlindcapError(f"{name} lacks weights, such as {min(missing)}. Save it again, whole.")
    _in_memory.add(model)
    return VisionLanguageModel(on_device(model, device).eval(), processor, tokenizer, revision)
