"""A sentence encoder's vectors, toward which word meanings are drawn. No weight is copied."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Sequence

import torch
from torch.nn import functional

from blindcap.scoring.accord.fitting.meanings import TeacherVectors

_CAPTIONS_OF_A_WORD = 8


def texts_to_teach(captions: Sequence[str], words: Sequence[str], most: int) -> list[str]:
    """Each word alone, and `most` captions. Those with rare words come first, since the captions
    alone cannot teach these."""
    seen: Counter[str] = Counter()
    needed: list[str] = []
    others: list[str] = []
    for caption in random.Random(0).sample(captions, len(captions)):
        is_needed = min(seen[word] for word in caption.split()) < _CAPTIONS_OF_A_WORD
        (needed if is_needed else others).append(caption)
        seen.update(caption.split() if is_needed else [])
    return [*words, *(needed + others)[:most]]


@torch.no_grad()
def ask_teacher(teacher: str, texts: list[str]) -> TeacherVectors:
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(teacher)
    model = AutoModel.from_pretrained(teacher)
    lengths = torch.tensor([len(ids) for ids in tokenizer(texts, truncation=True).input_ids])
    vectors = torch.empty(len(texts), model.config.hidden_size)
    for rows in lengths.argsort().split(64):
        chosen = [texts[row] for row in rows]
        batch = tokenizer(chosen, padding=True, truncation=True, return_tensors="pt")
        states = model(**batch).last_hidden_state * batch.attention_mask[..., None]
        vectors[rows] = functional.normalize(states.sum(dim=1))
    return TeacherVectors(texts, vectors)
