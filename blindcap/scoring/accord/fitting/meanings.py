"""Word meanings: vectors whose sums are close for captions of one item, and apart for others."""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from blindcap.scoring.accord.lexicon import WordTable
from blindcap.support import progress

WIDTH = 256
_HIDDEN = 512
_BATCH = 512
_TEMPERATURE = 0.1
_TEACHER_WEIGHT = 4.0
_SINGLE_CAPTIONS_CHANCE = 0.005
_TYPICAL_WORDS = 2000


class TeacherVectors(NamedTuple):
    """A teacher's sentence vectors, toward which the sums are drawn too."""

    texts: list[str]
    vectors: Tensor


class Meanings(nn.Module):
    def __init__(self, words: Sequence[str]) -> None:
        super().__init__()
        self._row_of = {word: row for row, word in enumerate(words)}
        self.words = nn.EmbeddingBag(len(words), WIDTH, mode="sum")
        nn.init.normal_(self.words.weight, std=0.02)
        self.gist_in, self.gist_out = nn.Linear(WIDTH, _HIDDEN), nn.Linear(_HIDDEN, WIDTH, False)
        nn.init.zeros_(self.gist_out.weight)

    def start_from(self, table: WordTable, arrays: Mapping[str, Any]) -> None:
        """`table` is what earlier weights make of the words."""
        state = {
            "words.weight": (table.meanings * table.weights[:, None])[:-1],
            "gist_in.weight": arrays["gist_in"].T,
            "gist_in.bias": arrays["gist_bias"],
            "gist_out.weight": arrays["gist_out"].T,
        }
        self.load_state_dict({name: torch.tensor(array) for name, array in state.items()})

    def encode(self, text: str) -> list[int]:
        return [self._row_of[word] for word in text.split() if word in self._row_of]

    def forward(self, captions: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """The direction of each caption's sum of words, and its gist."""
        starts = np.cumsum([0, *map(len, captions[:-1])])
        words = torch.from_numpy(np.array([word for caption in captions for word in caption]))
        kept = (torch.rand(len(words)) > 0.1).float()
        pooled = functional.normalize(self.words(words, torch.from_numpy(starts), kept))
        return pooled, functional.normalize(pooled + self.gist_out(self.gist_in(pooled).relu()))

    def arrays(self) -> dict[str, Any]:
        """A typical common word weighs 1."""
        state = {name: tensor.numpy() for name, tensor in self.state_dict().items()}
        lengths = np.linalg.norm(state["words.weight"], axis=1)
        return {
            "meanings": state["words.weight"] / lengths[:, None],
            "weights": lengths / np.median(lengths[:_TYPICAL_WORDS]),
            "gist_in": state["gist_in.weight"].T,
            "gist_bias": state["gist_in.bias"],
            "gist_out": state["gist_out.weight"].T,
        }


def _same_item_loss(first: Tensor, second: Tensor) -> Tensor:
    logits, own = first @ second.T / _TEMPERATURE, torch.arange(len(first))
    return (functional.cross_entropy(logits, own) + functional.cross_entropy(logits.T, own)) / 2


def _two_views(group: list[list[int]], generator: random.Random) -> list[list[int]]:
    """Two captions of an item, or two random parts of its only one."""
    if len(group) > 1:
        return generator.sample(group, 2)
    return [generator.sample(group[0], (len(group[0]) + 1) * 2 // 3) for _ in range(2)]


def _targets(teacher_vectors: TeacherVectors) -> Tensor:
    """The teacher's vectors along their main axes."""
    centred = teacher_vectors.vectors - teacher_vectors.vectors[
        [" " in text for text in teacher_vectors.texts]
    ].mean(dim=0)
    axes = torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -WIDTH:]
    return functional.normalize(centred @ axes)


def train_meanings(
    model: Meanings,
    groups: Sequence[Sequence[str]],
    steps: int,
    learning_rate: float,
    teacher_vectors: TeacherVectors | None = None,
) -> None:
    generator = random.Random(0)
    encoded = [[model.encode(text) for text in group] for group in groups]
    # An item with one caption teaches which words matter, but pushes synonyms apart.
    chances = np.array([1 if len(group) > 1 else _SINGLE_CAPTIONS_CHANCE for group in groups])
    drawn = np.random.default_rng(0).choice(len(groups), (steps, _BATCH), p=chances / chances.sum())
    taught = [model.encode(text) for text in teacher_vectors.texts] if teacher_vectors else []
    targets = _targets(teacher_vectors) if teacher_vectors else None
    optimizer = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.98), fused=True)
    for step, items in enumerate(drawn.tolist()):
        progress.advance(step / steps)
        optimizer.param_groups[0]["lr"] = learning_rate * (1 - step / steps)
        pairs = [_two_views(encoded[item], generator) for item in set(items)]
        rows = generator.sample(range(len(taught)), min(len(taught), 2 * _BATCH))
        texts = [pair[0] for pair in pairs] + [pair[1] for pair in pairs]
        loss = torch.zeros(())
        for vectors in model(texts + [taught[row] for row in rows]):
            first, second, pupils = vectors.split([len(pairs), len(pairs), len(rows)])
            loss += _same_item_loss(first, second)
            if targets is not None:
                loss += _TEACHER_WEIGHT * (1 - (pupils * targets[rows]).sum(dim=1)).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
