"""Any sequence-to-sequence model on torch, on any device."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import torch
import transformers

import blindcap.translator.rnn  # noqa: F401  (registers the RNN with the Auto classes)
from blindcap.models.pretrained import load_pretrained, on_device
from blindcap.support.errors import BlindcapError
from blindcap.translator.decoding.beam_search import Hypothesis, best_hypotheses
from blindcap.translator.decoding.decoder import Decoded, Search
from blindcap.translator.decoding.devices import halving_when_full, rows_for
from blindcap.translator.decoding.settings import Decoding

_SHORT_SOURCE = 16
_IMPORTING_PROCESS = os.getpid()


def load_checkpoint(name: str) -> tuple[Any, Any]:
    model, tokenizer = load_pretrained(
        name,
        transformers.AutoModelForSeq2SeqLM,
        "a sequence-to-sequence model",
        "Give the whole folder of a finished training run, or a Hub name.",
    )
    if not all(weights.isfinite().all() for weights in model.parameters()):
        raise BlindcapError(f"{name} has NaN weights, so its training diverged. Train it again.")
    return model, tokenizer


def tune_for_device(model: Any) -> None:
    """On a CPU and sequences of a dozen tokens, the fused attention is several times slower."""
    if model.device.type == "cpu" and model.config._attn_implementation == "sdpa":
        model.set_attn_implementation("eager")


class TorchDecoder:
    name = "torch"

    def __init__(self, model: Any, tokenizer: Any, max_source_length: int) -> None:
        self.model, self.tokenizer, self._max_source_length = model, tokenizer, max_source_length
        self.generation = copy.deepcopy(model.generation_config)

    @classmethod
    def load(cls, location: str, decoding: Decoding, max_source_length: int) -> TorchDecoder:
        model, tokenizer = load_checkpoint(location)
        tune_for_device(on_device(model, decoding.device))
        for name, value in Search.of(vars(model.generation_config), decoding)._asdict().items():
            setattr(model.generation_config, name, value)
        return cls(model, tokenizer, max_source_length)

    @property
    def search(self) -> Search:
        return Search(*(getattr(self.generation, name) for name in Search._fields))

    def lengths(self, texts: Sequence[str], with_special_tokens: bool = True) -> list[int]:
        encoded = self.tokenizer(list(texts), add_special_tokens=with_special_tokens, verbose=False)
        return list(map(len, encoded.input_ids))

    def batches(self, lengths: Mapping[str, int]) -> list[list[str]]:
        """Sources of like length together, fewer at a time when they are long."""
        rows = rows_for(self.model, len(self.tokenizer), self.generation.max_new_tokens)
        budget = rows * _SHORT_SOURCE // self.generation.num_beams
        batches: list[list[str]] = [[]]
        for source in sorted(lengths, key=lengths.__getitem__):
            cost = min(max(lengths[source], _SHORT_SOURCE), self._max_source_length)
            if batches[-1] and (len(batches[-1]) + 1) * max(cost, _SHORT_SOURCE) > budget:
                batches.append([])
            batches[-1].append(source)
        return batches

    def decode(self, batches: Iterable[list[str]], candidates: int) -> Iterator[list[Decoded]]:
        if os.getpid() != _IMPORTING_PROCESS:
            # A forked child has none of its parent's threads, and OpenMP would wait for them.
            torch.set_num_threads(1)
        return halving_when_full(partial(self._decode, candidates), batches)

    @torch.no_grad()
    def _decode(self, candidates: int, sources: list[str]) -> list[Decoded]:
        self.model.eval()
        inputs = self.tokenizer(
            sources,
            padding=True,
            truncation=True,
            max_length=self._max_source_length,
            return_token_type_ids=False,
            return_tensors="pt",
        )
        found = best_hypotheses(self.model, inputs.to(self.model.device), self.generation)
        end = self.tokenizer.eos_token_id
        return [
            Decoded(source, list(map(self._candidate, best[:candidates])), end in best[0].tokens)
            for source, best in zip(sources, found, strict=True)
        ]

    def _candidate(self, hypothesis: Hypothesis) -> tuple[str, float]:
        """The caption and its log probability."""
        tokens, penalty = hypothesis.tokens, self.generation.length_penalty or 0.0
        length = len(tokens) - tokens.count(self.tokenizer.pad_token_id)
        text = self.tokenizer.decode(
            tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return text.strip(), hypothesis.score * length**penalty
