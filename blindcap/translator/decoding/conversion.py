"""A compact model's weights in CTranslate2's format, made without torch.

It runs in a child process. CTranslate2's writer imports torch where that is installed, which would
cost more time and memory than the translating.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

from blindcap.support.errors import BlindcapError, first_line

END = "end"  # What a source calls its end token.
_POSITION_OFFSET = 2  # mBART leaves its first two position vectors unused.
_TIED = ("model.shared.weight", "lm_head.weight", "model.encoder.embed_tokens.weight")


def damaged(model: Path, error: Exception) -> BlindcapError:
    return BlindcapError(f"{model} does not load ({first_line(error)}). Copy or train it again.")


def convert(model: Path, output: Path) -> None:
    sys.modules["torch"] = None  # type: ignore[assignment]
    try:
        spec = _spec(model)
    except Exception as error:  # Each file can be damaged in its own way.
        raise damaged(model, error) from None
    spec.save(str(output))


def _spec(model: Path) -> Any:
    """Tokens are named by their numbers, since the model's own tokenizer does the rest."""
    import numpy as np
    from ctranslate2.specs import TransformerSpec
    from safetensors.numpy import load_file

    config = json.loads((model / "config.json").read_bytes())
    arrays = {n: a.astype(np.float32) for n, a in load_file(model / "model.safetensors").items()}
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise ValueError("it has NaN weights, so its training diverged")
    words = next(arrays[name] for name in _TIED if name in arrays)

    def set_linear(linear: Any, *names: str) -> None:
        linear.weight = np.concatenate([arrays[f"{name}.weight"] for name in names])
        linear.bias = np.concatenate([arrays[f"{name}.bias"] for name in names])

    def set_norm(norm: Any, name: str) -> None:
        norm.gamma, norm.beta = arrays[f"{name}.weight"], arrays[f"{name}.bias"]

    def set_attention(attention: Any, name: str, groups: list[str]) -> None:
        """Each group of projections is fused into one."""
        for linear, group in zip(attention.linear, groups, strict=True):
            set_linear(linear, *(f"{name}.{part}_proj" for part in group.split()))
        set_norm(attention.layer_norm, f"{name}_layer_norm")

    layers = config["encoder_layers"], config["decoder_layers"]
    spec = TransformerSpec.from_config(
        layers, config["encoder_attention_heads"], pre_norm=True, layernorm_embedding=True
    )
    for side, stack in (("model.encoder", spec.encoder), ("model.decoder", spec.decoder)):
        stack.scale_embeddings = 1.0
        positions = arrays[f"{side}.embed_positions.weight"]
        stack.position_encodings.encodings = positions[_POSITION_OFFSET:]
        set_norm(stack.layernorm_embedding, f"{side}.layernorm_embedding")
        set_norm(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{side}.layers.{number}"
            set_attention(layer.self_attention, f"{name}.self_attn", ["q k v", "out"])
            if stack is spec.decoder:
                set_attention(layer.attention, f"{name}.encoder_attn", ["q", "k v", "out"])
            set_linear(layer.ffn.linear_0, f"{name}.fc1")
            set_linear(layer.ffn.linear_1, f"{name}.fc2")
            set_norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = words
    spec.decoder.projection.weight = words
    if arrays["final_logits_bias"].any():
        spec.decoder.projection.bias = arrays["final_logits_bias"][0]

    tokens = list(map(str, range(len(words))))
    # CTranslate2 would not translate a source of the end token alone, which has no nouns.
    spec.register_source_vocabulary(
        [END if t == str(config["eos_token_id"]) else t for t in tokens]
    )
    spec.register_target_vocabulary(tokens)
    spec.config.layer_norm_epsilon = 1e-5
    spec.config.unk_token = str(config["pad_token_id"])
    spec.config.bos_token = str(config["bos_token_id"])
    spec.config.eos_token = str(config["eos_token_id"])
    spec.config.decoder_start_token = str(config["decoder_start_token_id"])
    spec.validate()
    spec.optimize()
    return spec
