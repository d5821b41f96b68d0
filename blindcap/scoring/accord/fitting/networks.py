"""The trainable forms of accord's two networks. Each can start from stored arrays."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from blindcap.scoring.accord.clues import BINDING_CLUES, CLUES
from blindcap.scoring.accord.fitting.convolution import Context
from blindcap.scoring.accord.sentences import DENIAL

INPUT_WIDTH = 64
CUE_WIDTH = 24
_WIDTH = 96
_FREQUENT_WORDS = 3000


class WordVectors(nn.Module):
    """Each word's vector is its start plus a projection of its meaning and slot, so rare words act
    as their common synonyms do. The first rows also learn a vector of their own."""

    def __init__(self, features: Tensor, start: Tensor) -> None:
        super().__init__()
        self.features, self.start = features, start
        self.projection = nn.Linear(features.shape[1], start.shape[1])
        self.own = nn.Embedding(min(_FREQUENT_WORDS, len(start)), start.shape[1])
        nn.init.zeros_(self.own.weight)
        if start.any():
            nn.init.zeros_(self.projection.weight)
            nn.init.zeros_(self.projection.bias)

    def of(self, rows: Tensor, with_own: Tensor | bool = True) -> Tensor:
        distinct, back = rows.unique(return_inverse=True)
        shared = self.start[distinct] + self.projection(self.features[distinct])
        own: Tensor = self.own(rows * (rows < self.own.num_embeddings) * with_own)
        return functional.embedding(back, shared) + own

    def forward(self, rows: Tensor) -> Tensor:
        """Some words are hidden, or lose their own vector, so that others are no surprise."""
        chances = torch.rand(rows.shape)
        return self.of(rows * (chances > 0.02), chances > 0.15)

    def table(self) -> Tensor:
        return self.of(torch.arange(len(self.start)))


def _tensors(layers: Mapping[str, nn.Linear], context: Context) -> dict[str, Tensor]:
    """Views of the parameters, by the names that the NumPy code reads."""
    tensors = context.tensors()
    for name, layer in layers.items():
        tensors |= {name: layer.weight.detach().T, f"{name}_bias": layer.bias.detach()}
    return tensors


class Network(nn.Module):
    vectors: WordVectors
    table_name: str

    def tensors(self) -> dict[str, Tensor]:
        raise NotImplementedError

    def start_from(self, arrays: Mapping[str, Any]) -> None:
        for name, tensor in self.tensors().items():
            tensor.copy_(torch.tensor(arrays[name]))

    def arrays(self) -> dict[str, Any]:
        tensors = self.tensors() | {self.table_name: self.vectors.table().detach()}
        return {name: tensor.numpy() for name, tensor in tensors.items()}


class DenialFinder(Network):
    table_name = "cues"

    def __init__(self, vectors: WordVectors) -> None:
        super().__init__()
        self.vectors, self.context, self.out = vectors, Context(CUE_WIDTH), nn.Linear(CUE_WIDTH, 1)

    def forward(self, rows: Tensor) -> Tensor:
        logits: Tensor = self.out(self.context(self.vectors(rows)))
        return logits[..., 0]

    def tensors(self) -> dict[str, Tensor]:
        found = _tensors({"out": self.out}, self.context)
        return {DENIAL + name: tensor for name, tensor in found.items()}


class Checker(Network):
    table_name = "inputs"

    def __init__(self, vectors: WordVectors) -> None:
        super().__init__()
        self.vectors, self.context = vectors, Context(_WIDTH)
        self.mix = nn.Linear(INPUT_WIDTH + len(CLUES) + len(BINDING_CLUES), _WIDTH)
        self.hidden, self.out = nn.Linear(_WIDTH, _WIDTH), nn.Linear(_WIDTH, 3)

    def forward(self, rows: Tensor, clues: Tensor) -> Tensor:
        """For each word, the logits of doubt, disorder and conflict."""
        mixed = self.mix(torch.cat([self.vectors(rows), clues], dim=-1))
        logits: Tensor = self.out(self.hidden(self.context(mixed.relu())).relu())
        return logits

    def tensors(self) -> dict[str, Tensor]:
        return _tensors({"mix": self.mix, "hidden": self.hidden, "out": self.out}, self.context)
