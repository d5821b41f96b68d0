"""Train the parser, set its thresholds, and write spice.safetensors."""

from __future__ import annotations

import json
import logging
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

import blindcap
from analysis.annotations import train2014
from analysis.weights.spice.data import (
    Parse,
    aligned,
    base_forms,
    in_our_order,
    read_rows,
    set_aside_images,
    word_vectors,
)
from analysis.weights.spice.model import Batch, Network
from blindcap.scoring.meteor.language import English, find_data
from blindcap.scoring.spice.matching import Words, scene_graph, senses_in
from blindcap.scoring.spice.network import ending_rows
from blindcap.scoring.spice.parser import Parser
from blindcap.support.weights import Weights, save_weights
from blindcap.text.tagging.tagger import Tagger
from blindcap.text.tokenizer import tokenized

logger = logging.getLogger("blindcap.weights")

_EPOCHS, _BATCH_WORDS, _WIDTH = 36, 350, 64
_LEMMATIZED_SHARE = 0.35  # Of those parses in each epoch. They teach words more than grammar.


class _Batches:
    def __init__(self, parses: Sequence[Parse], words: Sequence[str]) -> None:
        texts = [" ".join(parse.words) for parse in parses]
        self._parses, self._tagged = parses, [t.split() for t in Tagger(None).tag(texts, texts)]
        self._rows = {word: row for row, word in enumerate(words, 1)}
        self.tags = sorted({tag for row in self._tagged for tag in row})
        seen = Counter(preposition for p in parses for _, preposition in p.relations.values())
        self.prepositions = sorted(name for name, count in seen.items() if count > 1)

    def epoch(self, generator: random.Random) -> list[Batch]:
        by_length = defaultdict(list)
        for row in generator.sample(range(len(self._parses)), len(self._parses)):
            if not self._parses[row].is_lemmatized or generator.random() < _LEMMATIZED_SHARE:
                by_length[len(self._parses[row].words)].append(row)
        batches = [
            self._batch(rows[start : start + _BATCH_WORDS // length])
            for length, rows in by_length.items()
            for start in range(0, len(rows), _BATCH_WORDS // length)
        ]
        return generator.sample(batches, len(batches))

    def _batch(self, rows: Sequence[int]) -> Batch:
        parses = [self._parses[row] for row in rows]
        shape = len(parses), len(parses[0].words)
        is_object, is_inflected = np.zeros(shape, "f"), np.full(shape, -1, "f")
        attributes, relations = np.zeros((*shape, shape[1]), "f"), []
        for caption, parse in enumerate(parses):
            is_object[caption, list(parse.objects)] = 1
            for place, lemma in parse.lemmas.items():
                is_inflected[caption, place] = lemma != parse.words[place]
            for pair in parse.attributes:
                attributes[caption][pair] = 1
            for pair, (verb, preposition) in parse.relations.items():
                if preposition in self.prepositions:
                    relations.append([caption, *pair, verb, self.prepositions.index(preposition)])
        return Batch(
            torch.tensor([[self._rows.get(word, 0) for word in parse.words] for parse in parses]),
            torch.tensor([list(map(ending_rows, parse.words)) for parse in parses]),
            torch.tensor([[1 + self.tags.index(tag) for tag in self._tagged[row]] for row in rows]),
            torch.tensor([float(parse.is_lemmatized) for parse in parses]),
            torch.from_numpy(is_object),
            torch.from_numpy(is_inflected),
            torch.from_numpy(attributes),
            torch.tensor(relations, dtype=torch.long).view(-1, 5),
        )


def _trained(batches: _Batches, vectors: torch.Tensor) -> Network:
    network, generator = (
        Network(vectors, len(batches.tags) + 1, len(batches.prepositions)),
        random.Random(0),
    )
    optimizer = torch.optim.AdamW(
        network.parameters(), betas=(0.9, 0.95), weight_decay=0.05, fused=True
    )
    for epoch in range(_EPOCHS):
        todo, total = batches.epoch(generator), 0.0
        for step, batch in enumerate(todo):
            done = (epoch + step / len(todo)) / _EPOCHS
            optimizer.param_groups[0]["lr"] = 5e-3 * min(done * 50 + 0.01, 1 - done)
            (loss := network.loss(batch) / _BATCH_WORDS).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            total += loss.item()
        logger.info("Epoch %d: loss %.3f", epoch + 1, total / len(todo))
    return network


def set_thresholds(weights: Weights, english: English, truth: dict[str, list[Words]]) -> None:
    """Such that the parser gives as many tuples of each size as the original. At even odds it would
    keep only the sure ones, which match more often, and the score would be too high."""
    senses, thresholds = senses_in(english), weights.arrays["thresholds"]

    def sizes(parses: dict[str, list[Words]]) -> np.ndarray:
        graphs = (scene_graph(tuples, senses) for tuples in parses.values())
        return np.bincount([len(merged) for graph in graphs for merged in graph])[1:]

    wanted = sizes(truth)
    for step in 0.5 ** np.arange(7):
        thresholds += step * np.sign(sizes(Parser(weights, english).parse(list(truth))) - wanted)


def build(data: Path, folder: Path) -> None:
    torch.manual_seed(0)
    english, rows = English(find_data(None)[0]), read_rows(data / "spice/parses.jsonl.gz")
    aside = {
        c for image in set_aside_images(data) for c in (image["candidate"], *image["references"])
    }
    parses = [aligned(row, english) for row in rows if row["caption"] not in aside]
    corpus = blindcap.read_captions(train2014(data))
    words, vectors = word_vectors(
        [tokenized(c) for group in corpus.values() for c in group], _WIDTH
    )
    batches = _Batches([parse for parse in parses if parse.words], words)
    arrays = _trained(batches, vectors).arrays() | {"thresholds": np.zeros(3, dtype=np.float32)}
    facts = {
        "words": " ".join(words),
        "tags": " ".join(batches.tags),
        "prepositions": ",".join(batches.prepositions),
        "base_forms": json.dumps(base_forms(parses)),
    }
    truth = {row["caption"]: in_our_order(row["tuples"]) for row in rows if row["caption"] in aside}
    set_thresholds(Weights("", arrays, facts), english, truth)
    save_weights(folder / "spice.safetensors", arrays, facts)
