"""The model to train and its tokenizer: new ones, or a checkpoint's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tokenizers
import transformers

from blindcap.support.errors import BlindcapError
from blindcap.translator.decoding.torch_decoder import load_checkpoint
from blindcap.translator.rnn import BahdanauConfig, BahdanauForConditionalGeneration
from blindcap.translator.training.options import ModelArguments

_PAD, _START, _END = "<pad>", "<s>", "</s>"
_HEAD_SIZE = 64


def train_tokenizer(captions: Sequence[str], vocab_size: int) -> Any:
    """Byte-level BPE: common words are one token, and any other can still be spelled."""
    backend = tokenizers.Tokenizer(tokenizers.models.BPE())
    backend.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=True)
    backend.decoder = tokenizers.decoders.ByteLevel()
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=vocab_size,
        special_tokens=[_PAD, _START, _END],
        initial_alphabet=tokenizers.pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    backend.train_from_iterator(captions, trainer)
    backend.post_processor = tokenizers.processors.TemplateProcessing(
        single=f"$A {_END}", special_tokens=[(_END, backend.token_to_id(_END))]
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend,
        pad_token=_PAD,
        bos_token=_START,
        eos_token=_END,
        model_input_names=["input_ids", "attention_mask"],
        clean_up_tokenization_spaces=False,
    )


def create_model(options: ModelArguments, captions: Sequence[str]) -> tuple[Any, Any]:
    longest = max(options.max_source_length, options.max_target_length)
    if options.model_name_or_path:
        model, tokenizer = load_checkpoint(options.model_name_or_path)
        if longest > (limit := getattr(model.config, "max_position_embeddings", longest)):
            raise BlindcapError(
                f"{options.model_name_or_path} takes at most {limit} tokens. "
                "Lower --max_source_length and --max_target_length to that."
            )
        return model, tokenizer
    tokenizer = train_tokenizer(captions, options.vocab_size)
    tokenizer.model_max_length = longest
    shared = {
        "vocab_size": len(tokenizer),
        "dropout": options.dropout,
        "pad_token_id": tokenizer.pad_token_id,
        "bos_token_id": tokenizer.bos_token_id,
        "eos_token_id": tokenizer.eos_token_id,
        "decoder_start_token_id": tokenizer.eos_token_id,
    }
    width = options.hidden_size
    if options.architecture != "transformer":
        sizes = {"hidden_size": width, "embedding_size": max(1, width // 2)}
        config = BahdanauConfig(cell=options.architecture, **sizes, **shared)
        return BahdanauForConditionalGeneration(config), tokenizer
    heads = max(1, width // _HEAD_SIZE)
    if width % heads:
        raise BlindcapError(
            f"--hidden_size {width} does not divide into heads. Use a multiple of 64."
        )
    # mBART is BART with the layer norms first, which trains stably at high learning rates.
    config = transformers.MBartConfig(
        d_model=width,
        encoder_layers=options.encoder_layers,
        decoder_layers=options.decoder_layers,
        encoder_attention_heads=heads,
        decoder_attention_heads=heads,
        encoder_ffn_dim=2 * width,
        decoder_ffn_dim=2 * width,
        activation_function="relu",
        # The default, 0.02, suits wide models; at this width it learns several times slower.
        init_std=0.8 / width**0.5,
        max_position_embeddings=longest,
        forced_eos_token_id=None,
        **shared,
    )
    return transformers.MBartForConditionalGeneration(config), tokenizer


def set_generation_config(model: Any, options: ModelArguments, training: Any, longest: int) -> None:
    """One explicit config, so that a checkpoint's own summarization settings do not linger."""
    asked = training.generation_max_length and training.generation_max_length - 1
    old = model.generation_config
    model.generation_config = transformers.GenerationConfig(
        num_beams=training.generation_num_beams,
        length_penalty=options.length_penalty if training.generation_num_beams > 1 else None,
        max_new_tokens=min(asked or max(longest, 32), options.max_target_length),
        decoder_start_token_id=old.decoder_start_token_id,
        bos_token_id=old.bos_token_id,
        eos_token_id=old.eos_token_id,
        pad_token_id=old.pad_token_id,
    )
