"""The checker: which words of a caption are false, and is it a sentence at all?"""

from __future__ import annotations

import logging
import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from analysis.weights.accord.data import TrainingCaptions
from analysis.weights.accord.errors import NOT_KNOWN, Caption, ErrorMaker, Example, Word
from analysis.weights.convolution import Context
from blindcap.scoring.accord.lexicon import Lexicon, WordTable, unit
from blindcap.scoring.accord.matching import CLUES, PADDING, batches, compare, mean_gists
from blindcap.scoring.corpus import Vocabulary
from blindcap.tagging.tagger import Tagger
from blindcap.training.devices import native_precision

logger = logging.getLogger("blindcap.weights")

_WIDTH = 96
_INPUT = 64
_SLOT_WIDTH = 32
_NEIGHBOURS = 500
_BATCH_WORDS = 2000


class TrainingBatch(NamedTuple):
    rows: Tensor
    clues: Tensor
    false: Tensor
    ill_formed: Tensor


def slot_vectors(words: Sequence[str], texts: Sequence[str]) -> Any:
    """Vectors that are close for words with the same neighbours: an SVD of their positive PMI."""
    row_of = {word: row for row, word in enumerate(words, 1)}
    rows = np.array([row_of.get(word, 0) for text in texts for word in [*text.split(), ""]])
    counts = np.zeros((len(words) + 1, 2, _NEIGHBOURS))
    for side, step in enumerate((1, -1)):
        neighbours = np.roll(rows, step)
        common = neighbours < _NEIGHBOURS
        np.add.at(counts, (rows[common], np.array(side), neighbours[common]), 1)
    table = counts.reshape(len(counts), -1) + 1e-9
    by_neighbour = table.sum(axis=0) ** 0.75
    pmi = np.log(table / table.sum(axis=1, keepdims=True) / (by_neighbour / by_neighbour.sum()))
    weighted = (np.maximum(pmi, 0) * np.minimum(table, 3)).astype(np.float32)
    axes = np.linalg.svd(unit(weighted[1:3000]), full_matrices=False).Vh[:_SLOT_WIDTH]
    slots = unit(weighted @ axes.T)
    slots[0] = 0
    return slots


class Checker(nn.Module):
    def __init__(self, fixed: Tensor, frequent: int) -> None:
        """`fixed` is what is known of each word already. Frequent words also learn a vector."""
        super().__init__()
        self.fixed, self.frequent = fixed, frequent
        self.from_fixed = nn.Linear(fixed.shape[1], _INPUT)
        self.own = nn.Embedding(frequent, _INPUT)
        nn.init.zeros_(self.own.weight)
        self.mix = nn.Linear(_INPUT + len(CLUES), _WIDTH)
        self.context = Context(_WIDTH)
        self.hidden, self.verdicts = nn.Linear(_WIDTH, _WIDTH), nn.Linear(_WIDTH, 2)

    def inputs(self, rows: Tensor) -> Tensor:
        result: Tensor = self.from_fixed(self.fixed[rows]) + self.own(rows * (rows < self.frequent))
        return result

    def forward(self, rows: Tensor, clues: Tensor) -> Tensor:
        """For each word, the logits of its being false and of its caption's being ill-formed."""
        rows = rows * (torch.rand(rows.shape) > 0.02)  # So that unknown words are no surprise.
        mixed = self.mix(torch.cat([functional.dropout(self.inputs(rows), 0.1), clues], dim=-1))
        logits: Tensor = self.verdicts(self.hidden(self.context(mixed.relu())).relu())
        return logits.float()

    def arrays(self) -> dict[str, Any]:
        tensors = {"inputs": self.inputs(torch.arange(len(self.fixed))), **self.context.tensors()}
        for name, layer in (("mix", self.mix), ("hidden", self.hidden), ("out", self.verdicts)):
            tensors |= {name: layer.weight.T, f"{name}_bias": layer.bias}
        return {name: tensor.detach().numpy() for name, tensor in tensors.items()}


def _tagged(texts: Sequence[str]) -> list[Caption]:
    rows = zip(texts, Tagger(None).tag(texts, texts), strict=True)
    return [list(map(Word, text.split(), tags.split())) for text, tags in rows]


def _as_batches(
    examples: Sequence[Example], lexicon: Lexicon, arrays: dict[str, Any]
) -> list[TrainingBatch]:
    """The examples with their clues, computed by the very code that accord scores with."""
    vocabulary = Vocabulary()
    captions, references = (
        vocabulary.encode([" ".join(word.text for word in caption) for caption in side])
        for side in ([e.caption for e in examples], [r for e in examples for r in e.references])
    )
    owner = np.repeat(np.arange(len(examples)), [len(e.references) for e in examples])
    table: WordTable = lexicon.look_up(vocabulary.words())
    false = np.array([word.label for example in examples for word in example.caption], np.int8)
    ill_formed = np.array([not example.well_formed for example in examples])
    rows = table.inputs[:, 0].astype(np.int64)
    reference_words = np.append(references.words, PADDING)
    gists = mean_gists(table, references, owner, arrays)
    by_length: dict[int, list[list[Any]]] = {}
    for images, positions, reference_positions in batches(captions, references, owner):
        words = captions.words[positions]
        clues = compare(
            table, words, reference_words[reference_positions], gists[images], arrays
        ).clues
        parts = [rows[words], clues.astype(np.float16), false[positions], ill_formed[images]]
        by_length.setdefault(words.shape[1], []).append(parts)
    found = []
    for length, group in by_length.items():
        columns = [torch.from_numpy(np.concatenate(column)) for column in zip(*group, strict=True)]
        for chosen in torch.randperm(len(columns[0])).split(max(1, _BATCH_WORDS // length)):
            found.append(TrainingBatch(*(column[chosen] for column in columns)))
    return found


def train_checker(
    captions: TrainingCaptions, words: list[str], meanings: dict[str, Any], rounds: int = 2
) -> dict[str, Any]:
    """Each round makes new errors and goes over them twice."""
    torch.manual_seed(0)
    texts = [text for group in captions.groups for text in group]
    slots = slot_vectors(words, texts + captions.sentences)
    # Until the checker is trained, a word's input is its row number.
    arrays = {name: array.astype(np.float32) for name, array in meanings.items()}
    arrays |= {"slots": slots, "inputs": np.arange(len(slots), dtype=np.float32)[:, None]}
    lexicon, tagged = Lexicon(words, arrays), iter(_tagged(texts))
    groups = [[next(tagged) for _ in group] for group in captions.groups]
    every_word = sorted({*words, *(word for text in texts for word in text.split())})
    maker = ErrorMaker(groups, every_word, lexicon.look_up(every_word))
    fixed = torch.from_numpy(np.hstack([3 * unit(arrays["meanings"]), 2 * slots]))
    model, generator = Checker(fixed, min(3000, len(fixed))), random.Random(0)
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    for round_number in range(rounds):
        found = _as_batches(list(maker.examples(_tagged(captions.sentences))), lexicon, arrays)
        steps = [*generator.sample(found, len(found)), *generator.sample(found, len(found))]
        total = 0.0
        for step, batch in enumerate(steps):
            progress = (round_number + step / len(steps)) / rounds
            optimizer.param_groups[0]["lr"] = 3e-3 * min(1 - progress, 0.01 + 50 * progress)
            with torch.autocast("cpu", torch.bfloat16, native_precision(use_cpu=True) == "bf16"):
                logits = model(batch.rows, batch.clues.float())
            loss = _loss(logits, batch)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item()
        logger.info("Checker, round %d: loss %.4f", round_number + 1, total / len(steps))
    return {"slots": slots, **model.arrays()}


def _loss(logits: Tensor, batch: TrainingBatch) -> Tensor:
    cross_entropy = nn.BCEWithLogitsLoss(reduction="sum")
    known = batch.false != NOT_KNOWN
    of_words = cross_entropy(logits[..., 0][known], batch.false[known].float())
    of_captions = cross_entropy(logits[..., 1].mean(dim=1), batch.ill_formed.float())
    total: Tensor = (of_words + of_captions) / _BATCH_WORDS
    return total
