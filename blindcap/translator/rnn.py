"""The paper's translator: the attention RNN encoder-decoder of Bahdanau, Cho and Bengio.

Importing this module registers it with Transformers' Auto classes. It imports nothing of blindcap,
because `save_pretrained` puts a copy beside the weights for `trust_remote_code=True`.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import (
    AutoConfig,
    AutoModelForSeq2SeqLM,
    DynamicCache,
    EncoderDecoderCache,
    GenerationMixin,
    PreTrainedConfig,
    PreTrainedModel,
)
from transformers.modeling_outputs import BaseModelOutput, Seq2SeqLMOutput

__all__ = ["BahdanauConfig", "BahdanauForConditionalGeneration"]

# Transformers renamed this argument and output field, and both names are supported.
CACHE_ARGUMENT = "cache" if "cache" in Seq2SeqLMOutput.__annotations__ else "past_key_values"


class BahdanauConfig(PreTrainedConfig):
    """`cell` is "gru" or "lstm". Each direction of the encoder has half of `hidden_size`."""

    model_type = "blindcap-bahdanau"

    def __init__(
        self,
        vocab_size: int = 4000,
        embedding_size: int = 256,
        hidden_size: int = 512,
        cell: str = "gru",
        dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        if cell not in ("gru", "lstm"):
            raise ValueError(f'cell must be "gru" or "lstm", not {cell!r}')
        self.vocab_size, self.embedding_size = vocab_size, embedding_size
        self.hidden_size, self.cell, self.dropout = hidden_size, cell, dropout
        self.num_hidden_layers = 1
        tokens = {"pad_token_id": 0, "decoder_start_token_id": 1, "eos_token_id": 2}
        super().__init__(**(tokens | kwargs | {"is_encoder_decoder": True}))


class BahdanauEncoder(nn.Module):
    """A bidirectional RNN: one annotation for each source token."""

    main_input_name = "input_ids"

    def __init__(self, config: BahdanauConfig) -> None:
        super().__init__()
        self.embedding = nn.Embedding(config.vocab_size, config.embedding_size)
        self.dropout = nn.Dropout(config.dropout)
        self.scale = config.embedding_size**0.5
        kind = nn.GRU if config.cell == "gru" else nn.LSTM
        half = config.hidden_size // 2
        self.rnn = kind(config.embedding_size, half, batch_first=True, bidirectional=True)

    def embed(self, ids: Tensor) -> Tensor:
        return self.dropout(self.embedding(ids) * self.scale)

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor | None = None, **kwargs: Any
    ) -> BaseModelOutput:
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        # Packed, so that the backward direction starts at the last token and not in the padding.
        packed = nn.utils.rnn.pack_padded_sequence(
            self.embed(input_ids), mask.sum(dim=1).cpu(), batch_first=True, enforce_sorted=False
        )
        # Under autocast, cuDNN would take float16 even where bfloat16 was asked for.
        with torch.autocast("cuda", enabled=False):
            states, _ = self.rnn(packed)
        annotations, _ = nn.utils.rnn.pad_packed_sequence(
            states, batch_first=True, total_length=input_ids.shape[1]
        )
        return BaseModelOutput(last_hidden_state=annotations)


class BahdanauForConditionalGeneration(PreTrainedModel, GenerationMixin):
    """Additive attention, one recurrent layer, and a maxout readout onto the shared embeddings."""

    config_class = BahdanauConfig
    base_model_prefix = "bahdanau"
    main_input_name = "input_ids"

    def __init__(self, config: BahdanauConfig) -> None:
        super().__init__(config)
        words, hidden = config.embedding_size, config.hidden_size
        context = 2 * (hidden // 2)
        self.encoder = BahdanauEncoder(config)
        self.first_state = nn.Linear(hidden // 2, hidden)
        self.attention_query = nn.Linear(hidden, words, bias=False)
        self.attention_key = nn.Linear(context, words)
        self.attention_energy = nn.Linear(words, 1, bias=False)
        self.cell = (nn.GRUCell if config.cell == "gru" else nn.LSTMCell)(words + context, hidden)
        self.readout = nn.Linear(hidden + context + words, 2 * words)
        self.output_bias = nn.Parameter(torch.zeros(config.vocab_size))
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Embedding):
            nn.init.normal_(module.weight, std=0.5 / module.embedding_dim**0.5)
        elif isinstance(module, nn.Linear | nn.RNNBase | nn.RNNCellBase):
            module.reset_parameters()
        elif module is self:
            nn.init.zeros_(self.output_bias)

    def get_encoder(self, *args: Any, **kwargs: Any) -> BahdanauEncoder:
        return self.encoder

    def get_input_embeddings(self) -> nn.Embedding:
        return self.encoder.embedding

    def prepare_decoder_input_ids_from_labels(self, labels: Tensor) -> Tensor:
        shifted = functional.pad(labels[:, :-1], (1, 0), value=self.config.decoder_start_token_id)
        return shifted.masked_fill(shifted == -100, self.config.pad_token_id)

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        encoder_outputs: BaseModelOutput | None = None,
        cache: EncoderDecoderCache | None = None,
        labels: Tensor | None = None,
        use_cache: bool | None = None,
        past_key_values: EncoderDecoderCache | None = None,
        **kwargs: Any,
    ) -> Seq2SeqLMOutput:
        annotations = (encoder_outputs or self.encoder(input_ids, attention_mask))[0]
        if decoder_input_ids is None:
            if labels is None:
                raise ValueError("Give decoder_input_ids or labels.")
            decoder_input_ids = self.prepare_decoder_input_ids_from_labels(labels)
        cache = past_key_values if cache is None else cache
        if use_cache and cache is None:
            cache = EncoderDecoderCache(DynamicCache(), DynamicCache())
        previous = self.encoder.embed(decoder_input_ids)
        features = self._decode(previous, annotations, attention_mask, cache)
        maxout = torch.maximum(*self.readout(features).chunk(2, dim=-1))
        weight = self.encoder.embedding.weight
        logits = functional.linear(self.encoder.dropout(maxout), weight, self.output_bias)
        loss = None
        if labels is not None:
            loss = functional.cross_entropy(logits.flatten(0, 1).float(), labels.flatten())
        return Seq2SeqLMOutput(loss=loss, logits=logits, **{CACHE_ARGUMENT: cache})

    def _decode(
        self, previous: Tensor, annotations: Tensor, mask: Tensor | None, cache: Any
    ) -> Tensor:
        """For each target position: the state, the context and the previous word, side by side.

        The states go in the cache as one layer's keys and values, so that beam search reorders
        them as it does a Transformer's.
        """
        if cache is not None and cache.get_seq_length():
            layer = cache.self_attention_cache.layers[0]
            state, memory = layer.keys[:, 0, -1], layer.values[:, 0, -1]
        else:
            backward = annotations[:, 0, annotations.shape[-1] // 2 :]
            state = torch.tanh(self.first_state(backward)).to(previous.dtype)
            memory = torch.zeros_like(state)
        keys = self.attention_key(annotations)
        padding = None if mask is None else (mask == 0)[..., None]
        steps = []
        for word in previous.unbind(dim=1):
            energies = self.attention_energy(
                torch.tanh(keys + self.attention_query(state)[:, None])
            )
            if padding is not None:
                energies = energies.masked_fill(padding, -torch.inf)
            context = (energies.softmax(dim=1) * annotations).sum(dim=1).to(word.dtype)
            inputs = torch.cat([word, context], dim=-1)
            if self.config.cell == "gru":
                state = self.cell(inputs, state)
            else:
                state, memory = self.cell(inputs, (state, memory))
            steps.append(torch.cat([state, inputs], dim=-1))
            if cache is not None:
                cache.self_attention_cache.update(state[:, None, None], memory[:, None, None], 0)
        return torch.stack(steps, dim=1)


AutoConfig.register(BahdanauConfig.model_type, BahdanauConfig, exist_ok=True)
AutoModelForSeq2SeqLM.register(BahdanauConfig, BahdanauForConditionalGeneration, exist_ok=True)
BahdanauConfig.register_for_auto_class()
BahdanauForConditionalGeneration.register_for_auto_class("AutoModelForSeq2SeqLM")
