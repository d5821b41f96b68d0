"""Distil en_core_web_trf into blindcap's tagger, and measure both it and en_core_web_sm.

The teacher is slow, so it labels a random start and then the captions that a first student is
least sure of. A second output layer learns en_core_web_sm's tags of all the other captions and is
then thrown away. That gives a vector to the words which the teacher never saw.
"""

from __future__ import annotations

import logging
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from analysis.weights.tagger_data import held_out, training_pools
from analysis.weights.tagger_teacher import teacher_tags
from blindcap.rendering.cells import Number, count
from blindcap.rendering.table import Table
from blindcap.scoring.accord.fitting.convolution import Context
from blindcap.support.weights import save_weights
from blindcap.text.tagging.categories import STANDARD
from blindcap.text.tagging.network import SPELLING_ROWS, spelling_rows
from blindcap.text.tagging.tagger import Tagger

logger = logging.getLogger("blindcap.weights")

_WIDTH = 64
_BATCH_WORDS = 700
_CATEGORY_OF = {tag: name for name, category in STANDARD.items() for tag in category.tags}
# Captions of each pool that the teacher labels: people's, short systems', long ones.
_AT_RANDOM = (6000, 1500, 500)
_LEAST_SURE = (10_000, 1200, 250)


class Student(nn.Module):
    """The network of blindcap/text/tagging/network.py, with dropout and the second output layer."""

    def __init__(self, captions: Sequence[str], labels: Sequence[str]) -> None:
        super().__init__()
        counts = Counter(word for caption in captions for word in caption.split())
        self.every_word, self.labels = [word for word, _ in counts.most_common()], list(labels)
        self.known = [word for word in self.every_word if counts[word] > 1]
        self.index_of = {word: index for index, word in enumerate(self.every_word)}
        self.spellings = torch.tensor(list(map(spelling_rows, self.every_word)))
        # Rare words are often hidden, which teaches the network to tag by spelling and context.
        self.hiding = 0.02 + 1 / (1.0 + torch.tensor([counts[word] for word in self.every_word]))
        self.words = nn.Embedding(len(self.known) + 1, _WIDTH)
        self.spelling = nn.EmbeddingBag(SPELLING_ROWS, _WIDTH, mode="sum")
        for table in (self.words, self.spelling):
            nn.init.normal_(table.weight, std=0.05)
        self.context = Context(_WIDTH)
        self.teacher_head = nn.Linear(_WIDTH, len(labels))
        self.helper_head = nn.Linear(_WIDTH, len(labels))

    def encode(self, captions: Sequence[str]) -> Tensor:
        return torch.tensor([[self.index_of[word] for word in text.split()] for text in captions])

    def forward(self, words: Tensor) -> Tensor:
        is_known = words < len(self.known)
        if self.training:
            is_known &= torch.rand(words.shape) > self.hiding[words]
        states = self.words((words + 1) * is_known)
        states = states + self.spelling(self.spellings[words.flatten()]).view_as(states)
        states = self.context(functional.dropout(states, 0.2, self.training))
        return functional.dropout(states, 0.1, self.training)

    def save(self, path: Path) -> None:
        tensors = {
            "words": self.words.weight,
            "spelling": self.spelling.weight,
            **self.context.tensors(),
            "labels": self.teacher_head.weight.T,
            "label_bias": self.teacher_head.bias,
        }
        arrays = {name: tensor.detach().numpy() for name, tensor in tensors.items()}
        save_weights(path, arrays, {"words": " ".join(self.known), "labels": " ".join(self.labels)})


def _equal_length_batches(captions: Iterable[str]) -> list[list[str]]:
    by_length = defaultdict(list)
    for caption in captions:
        by_length[len(caption.split())].append(caption)
    sizes = {length: max(1, _BATCH_WORDS // length) for length in by_length}
    return [
        group[start : start + sizes[length]]
        for length, group in by_length.items()
        for start in range(0, len(group), sizes[length])
    ]


def _train(taught: Mapping[str, str], helped: Mapping[str, str], epochs: int) -> Student:
    """Each epoch has all of the teacher's captions, and twice as many of the helper's."""
    torch.manual_seed(0)
    generator = random.Random(0)
    labels = sorted({tag for tags in [*taught.values(), *helped.values()] for tag in tags.split()})
    model, label_of = Student(list(helped), labels), {tag: i for i, tag in enumerate(labels)}
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    for epoch in range(epochs):
        drawn = generator.sample(list(helped), min(len(helped), 2 * len(taught)))
        batches = [(b, taught, model.teacher_head) for b in _equal_length_batches(_mixed(taught))]
        batches += [(b, helped, model.helper_head) for b in _equal_length_batches(drawn)]
        generator.shuffle(batches)
        for step, (batch, tags, head) in enumerate(batches):
            optimizer.param_groups[0]["lr"] = 4e-3 * (1 - (epoch + step / len(batches)) / epochs)
            targets = torch.tensor([label_of[tag] for text in batch for tag in tags[text].split()])
            logits = head(model(model.encode(batch))).flatten(0, 1)
            loss = functional.cross_entropy(logits, targets, reduction="sum") / _BATCH_WORDS
            optimizer.zero_grad()
            (loss if tags is taught else 0.4 * loss).backward()
            optimizer.step()
    return model.eval()


def _mixed(captions: Iterable[str]) -> list[str]:
    listed = list(captions)
    return [listed[index] for index in torch.randperm(len(listed)).tolist()]


@torch.no_grad()
def _least_sure(model: Student, captions: Iterable[str], wanted: int) -> list[str]:
    """The captions with the most doubt about a word's category, for their length."""
    names = [_CATEGORY_OF.get(tag, "other") for tag in model.labels]
    merge = torch.tensor([[float(name == kind) for kind in sorted(set(names))] for name in names])
    doubt: dict[str, float] = {}
    for batch in _equal_length_batches(captions):
        chances = model.teacher_head(model(model.encode(batch))).softmax(dim=-1) @ merge
        doubt.update(zip(batch, (1 - chances.amax(dim=-1)).mean(dim=1).tolist(), strict=True))
    return sorted(doubt, key=doubt.__getitem__, reverse=True)[:wanted]


def _tags_by(tagger: str, captions: Sequence[str]) -> dict[str, str]:
    return dict(zip(captions, Tagger(tagger).tag(captions, captions), strict=True))


def build(data: Path, work: Path, folder: Path, teacher: str) -> Table:
    store, pools = work / "teacher-tags.jsonl", training_pools(data)
    helped = _tags_by("en_core_web_sm", [caption for pool in pools for caption in pool])
    chosen = [text for pool, size in zip(pools, _AT_RANDOM, strict=True) for text in pool[:size]]
    first = _train(teacher_tags(chosen, teacher, store), helped, epochs=6)
    logger.info("The first student is trained.")
    for pool, seen, wanted in zip(pools, _AT_RANDOM, _LEAST_SURE, strict=True):
        chosen += _least_sure(first, pool[seen:], wanted)
    taught = teacher_tags(chosen, teacher, store)
    _train(taught, helped, epochs=16).save(folder / "tagger.safetensors")
    return _measure(data, folder, teacher, store)


def _measure(data: Path, folder: Path, teacher: str, store: Path) -> Table:
    table = Table(
        "Words whose category differs from en_core_web_trf's, in %",
        ["Held-out captions", "Words", "blindcap's tagger", "en_core_web_sm"],
    )
    for name, captions in held_out(data).items():
        truth, *students = (
            [_CATEGORY_OF.get(tag) for caption in captions for tag in tags[caption].split()]
            for tags in (
                teacher_tags(captions, teacher, store),
                _tags_by(str(folder), captions),
                _tags_by("en_core_web_sm", captions),
            )
        )
        rates = [sum(a != b for a, b in zip(truth, s, strict=True)) / len(truth) for s in students]
        table.rows.append([name, count(len(truth)), *(Number(rate, digits=2) for rate in rates)])
    return table
