"""The parser's network in torch, and its weights as the NumPy network takes them."""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from blindcap.scoring.spice.network import ENDING_ROWS, FARTHEST, LAYERS, UNSPOKEN_VERBS, distances

_HIDDEN, _ROLE, _LINK, _SMALL, _DROPOUT = 112, 56, 96, 24, 0.25


class Batch(NamedTuple):
    """Captions of one length."""

    words: Tensor
    endings: Tensor
    tags: Tensor
    is_lemmatized: Tensor
    is_object: Tensor
    is_inflected: Tensor  # -1 where no tuple shows it.
    attributes: Tensor  # (captions, words, words)
    relations: Tensor  # Rows of caption, subject, object, verb and preposition.


class Network(nn.Module):
    def __init__(self, vectors: Tensor, tags: int, prepositions: int) -> None:
        super().__init__()
        self.vectors = torch.cat([torch.zeros_like(vectors[:1]), vectors])
        width = vectors.shape[1]
        self.corrections = nn.Embedding(len(self.vectors), width, _weight=0 * self.vectors)
        self.endings, self.tags = nn.Embedding(ENDING_ROWS, _SMALL), nn.Embedding(tags, _SMALL)
        self.lemmatized = nn.Parameter(torch.zeros(_SMALL))  # Added to such captions' tags.
        self.endings.weight.data *= 0.1
        self.lstm = nn.LSTM(
            width + 2 * _SMALL,
            _HIDDEN,
            LAYERS,
            batch_first=True,
            bidirectional=True,
            dropout=_DROPOUT,
        )
        self.of_words, self.roles = nn.Linear(2 * _HIDDEN, 2), nn.Linear(2 * _HIDDEN, 5 * _ROLE)
        self.attribute, self.relation = nn.Linear(_ROLE, _ROLE), nn.Linear(_ROLE, _ROLE)
        self.distances = nn.Parameter(torch.tensor([-3.0, -3, 0, 0]).repeat(2 * FARTHEST + 1, 1))
        self.link = nn.Linear(4 * _HIDDEN, _LINK)
        self._answers = [_ROLE, len(UNSPOKEN_VERBS), prepositions]
        self.answers = nn.Linear(_LINK, sum(self._answers))

    def loss(self, batch: Batch) -> Tensor:
        words = batch.words * (torch.rand(batch.words.shape) > 0.05)
        parts = [self.vectors[words] + self.corrections(words), self.endings(batch.endings).sum(2)]
        parts.append(self.tags(batch.tags) + batch.is_lemmatized[:, None, None] * self.lemmatized)
        states = self.lstm(functional.dropout(torch.cat(parts, dim=2), _DROPOUT))[0]
        states = functional.dropout(states, _DROPOUT)
        of_words = self.of_words(states)
        owner, attribute, subject, target, verb = self.roles(states).relu().chunk(5, dim=2)
        apart = self.distances[torch.from_numpy(distances(words.shape[1]))]
        caption, first, second, verbs, prepositions = batch.relations.T
        are_related = torch.zeros_like(batch.attributes)
        are_related[caption, first, second] = 1
        link = self.link(torch.cat([states[caption, first], states[caption, second]], dim=1)).relu()
        query, unspoken, of_prepositions = self.answers(link).split(self._answers, dim=1)
        spoken = (
            (verb[caption] * query[:, None]).sum(dim=2) + apart[first, :, 2] + apart[second, :, 3]
        )
        is_shown = batch.is_inflected >= 0
        binary = [
            (of_words[..., 0], batch.is_object),
            (of_words[..., 1][is_shown], batch.is_inflected[is_shown]),
            (self.attribute(owner) @ attribute.mT + apart[..., 0], batch.attributes),
            (self.relation(subject) @ target.mT + apart[..., 1], are_related),
        ]
        choices = [(torch.cat([spoken, unspoken], dim=1), verbs), (of_prepositions, prepositions)]
        losses = [functional.binary_cross_entropy_with_logits(*p, reduction="sum") for p in binary]
        losses += [functional.cross_entropy(*pair, reduction="sum") / 2 for pair in choices]
        return torch.stack(losses).sum()

    def arrays(self) -> dict[str, Any]:
        found = {"words": self.vectors + self.corrections.weight, "distances": self.distances}
        found |= {"endings": self.endings.weight, "tags": self.tags.weight}
        for name in ("of_words", "roles", "attribute", "relation", "link", "answers"):
            linear = getattr(self, name)
            found |= {name: linear.weight.T, f"{name}_bias": linear.bias}
        halved = torch.tensor([0.5, 0.5, 1, 0.5]).repeat_interleave(_HIDDEN)

        def both(name: str, layer: int) -> list[Tensor]:
            weights = (getattr(self.lstm, f"{name}_l{layer}{way}") for way in ("", "_reverse"))
            return [one.t() * halved for one in weights]

        for layer in range(LAYERS):
            found[f"forward.{layer}"], found[f"backward.{layer}"] = both("weight_hh", layer)
            found[f"input.{layer}"] = torch.cat(both("weight_ih", layer), dim=1)
            found[f"input.{layer}_bias"] = torch.cat(both("bias_ih", layer)) + torch.cat(
                both("bias_hh", layer)
            )
        first, found["input.bias"] = found.pop("input.0"), found.pop("input.0_bias")
        found["input.words"], found["input.tags"] = first[:-_SMALL], first[-_SMALL:]
        return {name: array.detach().numpy() for name, array in found.items()}
