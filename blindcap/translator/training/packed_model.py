"""The compact model's loss on a packed batch.

Transformers' mBART takes one pair a row. This runs the same layers with positions and masks that
keep a row's pairs apart, so the weights stay those of a stock model.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import wraps
from types import MethodType
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from blindcap.translator.training.batches import IGNORED

_HIDDEN = -1e4  # Added to a score to hide it. Unlike infinity, it is safe in a row of padding.


def can_pack(model: Any) -> bool:
    """Whether this is mBART, with none of the options that the compact model leaves off."""
    options = ("attention_dropout", "activation_dropout", "encoder_layerdrop", "decoder_layerdrop")
    return (
        model.config.model_type == "mbart"
        and not any(getattr(model.config, name) for name in options)
        and not model.final_logits_bias.any()
    )


def accept_packed_batches(model: Any) -> None:
    """From now on, `model(packed=batch, label_smoothing=x)` is the summed loss of the batch.

    It has to go through `forward`, which is where mixed precision and several processes hook in.
    """
    stock_forward = type(model).forward

    @wraps(stock_forward)
    def forward(self: Any, *args: Any, **kwargs: Any) -> Any:
        if "packed" in kwargs:
            return summed_loss(self, kwargs["packed"], kwargs["label_smoothing"])
        return stock_forward(self, *args, **kwargs)

    model.forward = MethodType(forward, model)


def summed_loss(model: Any, batch: Mapping[str, Tensor], label_smoothing: float = 0.0) -> Tensor:
    encoder, decoder = model.model.encoder, model.model.decoder
    sources, targets = batch["source_pairs"], batch["target_pairs"]
    device = sources.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else model.dtype

    def mask(is_seen: Tensor) -> Tensor:
        return (~is_seen * _HIDDEN).to(dtype)[:, None]

    def normalized(norm: Any, states: Tensor) -> Tensor:
        return norm(states).to(dtype)

    def dropped(states: Tensor) -> Tensor:
        return functional.dropout(states, model.config.dropout, model.training)

    def embedded(stack: Any, tokens: Tensor, positions: Tensor) -> Tensor:
        table = stack.embed_positions
        placed = functional.embedding(positions + table.offset, table.weight)
        return dropped(stack.layernorm_embedding(stack.embed_tokens(tokens) + placed))

    def fed_forward(layer: Any, states: Tensor) -> Tensor:
        inputs = normalized(layer.final_layer_norm, states)
        return dropped(layer.fc2(layer.activation_fn(layer.fc1(inputs))))

    within_source = mask(sources[:, :, None] == sources[:, None])
    states = embedded(encoder, batch["input_ids"], batch["source_positions"])
    for layer in encoder.layers:
        inputs = normalized(layer.self_attn_layer_norm, states)
        states = states + dropped(_attended(layer.self_attn, inputs, inputs, within_source))
        states = states + fed_forward(layer, states)
    encoded = normalized(encoder.layer_norm, states)

    earlier_in_target = mask((targets[:, :, None] == targets[:, None]).tril())
    own_source = mask(targets[:, :, None] == sources[:, None])
    states = embedded(decoder, batch["decoder_input_ids"], batch["target_positions"])
    for layer in decoder.layers:
        inputs = normalized(layer.self_attn_layer_norm, states)
        states = states + dropped(_attended(layer.self_attn, inputs, inputs, earlier_in_target))
        inputs = normalized(layer.encoder_attn_layer_norm, states)
        states = states + dropped(_attended(layer.encoder_attn, inputs, encoded, own_source))
        states = states + fed_forward(layer, states)
    decoded, labels = (
        normalized(decoder.layer_norm, states).flatten(0, 1),
        batch["labels"].flatten(),
    )
    logits = model.lm_head(decoded)
    loss: Tensor = _CrossEntropy.apply(logits, labels, label_smoothing)
    return loss


def _attended(attention: Any, asking: Tensor, answering: Tensor, mask: Tensor) -> Tensor:
    def by_head(states: Tensor) -> Tensor:
        return states.unflatten(-1, (attention.num_heads, -1)).transpose(1, 2)

    queries = by_head(attention.q_proj(asking))
    keys, values = by_head(attention.k_proj(answering)), by_head(attention.v_proj(answering))
    # On a CPU and at these lengths, torch's fused attention is several times slower.
    scores = torch.add(mask, queries @ keys.transpose(2, 3), alpha=attention.scaling)
    mixed = scores.softmax(dim=-1, dtype=scores.dtype) @ values
    output: Tensor = attention.out_proj(mixed.transpose(1, 2).flatten(2))
    return output


class _CrossEntropy(torch.autograd.Function):
    """The summed cross-entropy, with one pass over the logits where torch's own takes five.

    Its gradient is the predicted distribution less the wanted one, which the softmax all but gives.
    """

    @staticmethod
    def forward(context: Any, logits: Tensor, labels: Tensor, smoothing: float) -> Tensor:
        is_counted, wanted = (labels != IGNORED)[:, None], labels.clamp(min=0)[:, None]
        if logits.dtype == torch.float16:  # There, chances below 6e-8 would become 0.
            logits = logits.float()
        with torch.autocast(logits.device.type, enabled=False):
            gradient = logits.softmax(dim=-1)
        chances = gradient.gather(1, wanted).float()
        losses = -chances.clamp(min=torch.finfo(torch.float32).tiny).log()
        gradient.scatter_(1, wanted, (chances - (1 - smoothing)).to(gradient.dtype))
        if smoothing:
            losses += smoothing * (logits.gather(1, wanted) - logits.mean(dim=-1, keepdim=True))
            gradient -= smoothing / logits.shape[-1]
        context.save_for_backward(gradient, is_counted)
        return (losses * is_counted).sum()

    @staticmethod
    def backward(context: Any, *upstream: Tensor) -> tuple[Tensor, None, None]:
        gradient, is_counted = context.saved_tensors
        return gradient.mul_((is_counted * upstream[0]).to(gradient.dtype)), None, None
