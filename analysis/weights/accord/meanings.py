"""Word meanings: vectors whose sums are close for captions of one image.

With a teacher, the sums are also drawn toward its sentence vectors. That is where rare words get
their meaning. No weight is copied from it.
"""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from analysis.weights.accord.data import TrainingCaptions
from blindcap.training.devices import native_precision

WIDTH = 256
_HIDDEN = 512
_BATCH = 512
_STEPS = 1500
_TEMPERATURE = 0.1


def vocabulary(captions: TrainingCaptions, has_teacher: bool) -> list[str]:
    """Without a teacher, a word that is seen once cannot be learned."""
    texts = [*(text for group in captions.groups for text in group), *captions.sentences]
    counts = Counter(word for text in texts for word in text.split())
    return [w for w, count in counts.most_common() if count > 1 or (has_teacher and w.isalpha())]


@torch.no_grad()
def teacher_vectors(teacher: str, texts: Sequence[str], store: Path) -> Tensor:
    if not store.exists():
        from transformers import AutoModel, AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(teacher)
        model = AutoModel.from_pretrained(teacher, attn_implementation="eager")
        if native_precision(use_cpu=True) == "bf16":
            model.to(torch.bfloat16)
        lengths = torch.tensor([len(ids) for ids in tokenizer(list(texts)).input_ids])
        vectors = torch.empty(len(texts), model.config.hidden_size)
        for rows in lengths.argsort().split(128):
            batch = tokenizer([texts[row] for row in rows], padding=True, return_tensors="pt")
            states = model(**batch).last_hidden_state.float() * batch.attention_mask[..., None]
            vectors[rows] = functional.normalize(states.sum(dim=1))
        np.save(store, vectors.half().numpy())
    return torch.from_numpy(np.load(store)).float()


class Meanings(nn.Module):
    def __init__(self, words: int) -> None:
        super().__init__()
        self.words = nn.EmbeddingBag(words, WIDTH, mode="sum")
        nn.init.normal_(self.words.weight, std=0.02)
        self.gist_in, self.gist_out = nn.Linear(WIDTH, _HIDDEN), nn.Linear(_HIDDEN, WIDTH, False)
        nn.init.zeros_(self.gist_out.weight)

    def forward(self, captions: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """The direction of each caption's sum of words, and its gist."""
        starts = np.cumsum([0, *map(len, captions[:-1])])
        words = torch.tensor([word for caption in captions for word in caption])
        kept = (torch.rand(len(words)) > 0.1).float()
        pooled = functional.normalize(self.words(words, torch.from_numpy(starts), kept))
        return pooled, functional.normalize(pooled + self.gist_out(self.gist_in(pooled).relu()))


def _same_image_loss(first: Tensor, second: Tensor) -> Tensor:
    logits, own = first @ second.T / _TEMPERATURE, torch.arange(len(first))
    return (functional.cross_entropy(logits, own) + functional.cross_entropy(logits.T, own)) / 2


def train_meanings(
    captions: TrainingCaptions, teacher: str | None, work: Path, teacher_weight: float = 4.0
) -> tuple[list[str], dict[str, Any]]:
    """The vocabulary, and the arrays that accord reads."""
    torch.manual_seed(0)
    generator, words = random.Random(0), vocabulary(captions, teacher is not None)
    row_of = {word: row for row, word in enumerate(words)}
    texts = [*(text for group in captions.groups for text in group), *captions.sentences, *words]
    encoded = [[row_of[word] for word in text.split() if word in row_of] for text in texts]
    ends = np.cumsum(list(map(len, captions.groups))).tolist()
    groups = [range(a, b) for a, b in zip([0, *ends], ends, strict=False) if b - a > 1]
    model, targets = Meanings(len(words)), None
    if teacher:
        targets = teacher_vectors(teacher, texts, work / f"{Path(teacher).name}-{len(texts)}.npy")
        centred = targets - targets[: ends[-1]].mean(dim=0)
        axes = torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -WIDTH:]
        targets = functional.normalize(centred @ axes)
    optimizer = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.98), fused=True)
    for step in range(_STEPS):
        optimizer.param_groups[0]["lr"] = 6e-3 * (1 - step / _STEPS)
        pairs = [generator.sample(group, 2) for group in generator.sample(groups, _BATCH)]
        rows = [pair[0] for pair in pairs] + [pair[1] for pair in pairs]
        rows += generator.sample(range(ends[-1], len(texts)), _BATCH if teacher else 0)
        loss = torch.zeros(())
        for vectors in model([encoded[row] for row in rows]):
            loss += _same_image_loss(vectors[:_BATCH], vectors[_BATCH : 2 * _BATCH])
            if targets is not None:
                loss += teacher_weight * (1 - (vectors * targets[rows]).sum(dim=1)).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return words, _arrays(model)


def _arrays(model: Meanings) -> dict[str, Any]:
    """Row 0 is for unknown words, which weigh as much as a typical common word: 1."""
    state = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    vectors = state["words.weight"]
    lengths = np.linalg.norm(vectors, axis=1)
    # Only the direction is stored, so each row can use the whole range of a byte.
    directions = np.rint(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True))
    return {
        "meanings": np.vstack([np.zeros(WIDTH), directions]).astype(np.int8),
        "weights": np.append(1, lengths / np.median(lengths[:2000])).astype(np.float32),
        "gist_in": state["gist_in.weight"].T,
        "gist_bias": state["gist_in.bias"],
        "gist_out": state["gist_out.weight"].T,
    }
