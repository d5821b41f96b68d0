"""Training the two networks on made examples."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from blindcap.scoring.accord.fitting.networks import Checker, DenialFinder
from blindcap.scoring.accord.fitting.words import CONTRADICTED, NOT_KNOWN, TRUE, Caption, Example
from blindcap.scoring.accord.lexicon import Lexicon
from blindcap.scoring.accord.matching import PADDING, batches, compare
from blindcap.scoring.accord.pairing import Side
from blindcap.scoring.accord.sentences import denied_words, mean_gists
from blindcap.scoring.corpus import Ints, Vocabulary, WordIds, spans
from blindcap.support import progress

_BATCH_WORDS = 2000
_EXAMPLES_AT_A_TIME = 50_000
_summed_loss = nn.BCEWithLogitsLoss(reduction="sum")

TrainingBatch = list[Tensor]


def _encoded(vocabulary: Vocabulary, captions: Iterable[Caption]) -> WordIds:
    return vocabulary.encode([" ".join([word.text for word in caption]) for caption in captions])


def _rows(lexicon: Lexicon, vocabulary: Vocabulary) -> Ints:
    return np.array([lexicon.row_of(word) for word in vocabulary.words()])


def _shuffled_batches(parts: Iterable[Sequence[Any]]) -> list[TrainingBatch]:
    """Each part holds arrays for some captions of one length, the first with their words' rows."""
    by_length: dict[int, list[Sequence[Any]]] = {}
    for part in parts:
        by_length.setdefault(part[0].shape[1], []).append(part)
    found = []
    while by_length:
        length, group = by_length.popitem()
        columns = [torch.from_numpy(np.concatenate(column)) for column in zip(*group, strict=True)]
        for chosen in torch.randperm(len(columns[0])).split(max(1, _BATCH_WORDS // length)):
            found.append([column[chosen] for column in columns])
    return found


def _with_clues(
    examples: Sequence[Example], lexicon: Lexicon, arrays: Mapping[str, Any]
) -> Iterator[list[Any]]:
    """The clues come from the very code that accord scores with."""
    vocabulary = Vocabulary()
    captions = _encoded(vocabulary, (example.caption for example in examples))
    # Many examples share their references, which are read once.
    shared = {id(example.references): example.references for example in examples}
    number = {key: index for index, key in enumerate(shared)}
    set_of = np.array([number[id(example.references)] for example in examples])
    sizes = np.array(list(map(len, shared.values())))
    references = _encoded(vocabulary, (text for group in shared.values() for text in group))
    table, rows = lexicon.look_up(vocabulary.words()), _rows(lexicon, vocabulary)
    denied, reference_denied = (denied_words(table, c, arrays) for c in (captions, references))
    owner = np.repeat(np.arange(len(sizes)), sizes)
    gists = mean_gists(table, references, reference_denied, owner, arrays)

    chosen = spans((np.cumsum(sizes) - sizes)[set_of], sizes[set_of])
    copied = spans(references.starts[chosen], references.lengths[chosen])
    each = WordIds.of(references.words[copied], references.lengths[chosen])
    words = np.append(each.words, PADDING)
    words_denied = np.append(reference_denied[copied], np.float32(0))
    labels = np.array([word.label for example in examples for word in example.caption], np.int8)
    ill_formed = np.array([not example.well_formed for example in examples])
    image = np.repeat(np.arange(len(examples)), sizes[set_of])
    for images, positions, other_positions in batches(captions, each, image):
        own = Side(captions.words[positions], denied[positions])
        other = Side(words[other_positions], words_denied[other_positions])
        clues = compare(table, own, other, gists[set_of[images]], arrays).clues
        yield [rows[own.rows], clues.astype(np.float16), labels[positions], ill_formed[images]]


def checker_batches(
    examples: Iterator[Example], lexicon: Lexicon, arrays: Mapping[str, Any]
) -> list[TrainingBatch]:
    chunks = iter(lambda: list(islice(examples, _EXAMPLES_AT_A_TIME)), [])
    return _shuffled_batches(part for c in chunks for part in _with_clues(c, lexicon, arrays))


def _train(
    model: nn.Module,
    loss_of: Callable[..., Tensor],
    found: list[TrainingBatch],
    epochs: int,
    learning_rate: float,
) -> None:
    generator = random.Random(0)
    steps = [batch for _ in range(epochs) for batch in generator.sample(found, len(found))]
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    for step, batch in enumerate(steps):
        progress.advance(done := step / len(steps))
        optimizer.param_groups[0]["lr"] = learning_rate * min(1 - done, 0.01 + 50 * done)
        optimizer.zero_grad()
        (loss_of(*batch) / _BATCH_WORDS).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()


def train_denial_finder(
    model: DenialFinder, captions: Sequence[Caption], lexicon: Lexicon, learning_rate: float
) -> None:
    vocabulary = Vocabulary()
    texts = _encoded(vocabulary, captions)
    rows = _rows(lexicon, vocabulary)[texts.words]
    denied = np.array([word.is_denied for caption in captions for word in caption], np.float32)
    positions = (
        texts.starts[texts.lengths == length, None] + np.arange(length)
        for length in np.unique(texts.lengths)
    )
    found = _shuffled_batches([rows[part], denied[part]] for part in positions)
    _train(model, lambda rows, labels: _summed_loss(model(rows), labels), found, 2, learning_rate)


def train_checker(
    model: Checker, found: list[TrainingBatch], epochs: int, learning_rate: float
) -> None:
    def loss_of(rows: Tensor, clues: Tensor, labels: Tensor, ill_formed: Tensor) -> Tensor:
        doubt, disorder, conflict = model(rows, clues.float()).unbind(dim=-1)
        known = labels != NOT_KNOWN
        total: Tensor = _summed_loss(doubt[known], (labels[known] != TRUE).float())
        total += _summed_loss(disorder.logsumexp(dim=1), ill_formed.float())
        total += _summed_loss(conflict, (labels == CONTRADICTED).float())
        return total

    _train(model, loss_of, found, epochs, learning_rate)
