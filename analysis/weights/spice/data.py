"""The original's parses, tied to the words of their captions, and vectors for those words."""

from __future__ import annotations

import gzip
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from blindcap.scoring.corpus import Vocabulary
from blindcap.scoring.meteor.language import English
from blindcap.scoring.spice.matching import Words
from blindcap.scoring.spice.network import UNSPOKEN_VERBS

_SET_ASIDE_EVERY = 7
_CONTEXT_WORDS, _OFFSETS = 700, (-2, -1, 1, 2)
_FIRST_WORDS = frozenset("in on next out close inside up".split())  # Of longer prepositions.


def read_rows(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path) as file:
        return list(map(json.loads, file))


def in_our_order(tuples: Iterable[Sequence[str]]) -> list[Words]:
    """The original's parser puts the relation last."""
    return [(t[0], t[2], t[1]) if len(t) == 3 else tuple(t) for t in tuples]


def set_aside_images(data: Path) -> list[dict[str, Any]]:
    """The parser learns from none of their captions."""
    return read_rows(data / "spice/coco_detailed.jsonl.gz")[::_SET_ASIDE_EVERY]


@dataclass
class Parse:
    words: list[str]
    is_lemmatized: bool
    objects: set[int] = field(default_factory=set)
    lemmas: dict[int, str] = field(default_factory=dict)
    attributes: set[tuple[int, int]] = field(default_factory=set)
    # From a subject and an object to the verb's place and the preposition.
    relations: dict[tuple[int, int], tuple[int, str]] = field(default_factory=dict)


def aligned(row: dict[str, Any], english: English) -> Parse:
    """Where a word comes twice, a tuple is tied to the closest pair."""
    parse = Parse(row["caption"].split(), row["lemmatized"])
    forms = [{word, *english.base_forms(word), word.removesuffix("s")} for word in parse.words]

    def places(lemma: str) -> list[int]:
        found = [place for place, some in enumerate(forms) if lemma in some]
        parse.lemmas |= dict.fromkeys(found, lemma)
        return found

    for one in in_our_order(row["tuples"]):
        if len(one) == 1:
            parse.objects.update(places(one[0]))
            continue
        pairs = [(first, second) for first in places(one[0]) for second in places(one[-1])]
        if not pairs:
            continue
        pair = min(pairs, key=lambda pair: abs(pair[0] - pair[1]) or len(forms))
        parse.objects.update(pair[: len(one) - 1])
        if len(one) == 2:
            parse.attributes.add(pair)
        else:
            parse.relations.setdefault(pair, _link(one[1], pair[1], parse, places))
    return parse


def _link(relation: str, target: int, parse: Parse, places: Any) -> tuple[int, str]:
    """Every relation has a verb or none, and then a preposition or none."""
    verb, _, preposition = relation.partition(" ")
    if relation in PREPOSITIONS or (verb in _FIRST_WORDS and preposition):
        return len(parse.words), relation
    if found := places(verb):
        return min(found, key=lambda place: abs(place - target)), preposition
    if verb in UNSPOKEN_VERBS:
        return len(parse.words) + UNSPOKEN_VERBS.index(verb), preposition
    return len(parse.words), relation


PREPOSITIONS = frozenset(
    """about above across after against along alongside among around as at atop before behind below
    beneath beside between beyond by down during for from in inside into like near of off on onto
    out outside over past through to toward towards under underneath up upon with within
    without""".split()
)


def word_vectors(captions: Sequence[str], width: int) -> tuple[list[str], torch.Tensor]:
    """For each word seen three times, which words stand beside it, as a few numbers.

    These are the main components of positive pointwise mutual information, by position.
    """
    vocabulary = Vocabulary()
    corpus = vocabulary.encode(captions)
    frequency = np.bincount(corpus.words)
    kept = np.argsort(-frequency, kind="stable")[: (frequency >= 3).sum()]
    rank = np.full(len(frequency), len(kept))
    rank[kept] = np.arange(len(kept))
    words, blocks = rank[corpus.words], []
    for offset in _OFFSETS:
        is_inside = np.roll(corpus.caption, -offset) == corpus.caption
        beside = np.where(
            is_inside, np.minimum(np.roll(words, -offset), _CONTEXT_WORDS - 2), _CONTEXT_WORDS - 1
        )
        cells = np.bincount(
            words * _CONTEXT_WORDS + beside, minlength=(len(kept) + 1) * _CONTEXT_WORDS
        )
        table = torch.tensor(cells, dtype=torch.float32).view(-1, _CONTEXT_WORDS)[:-1]
        context = table.sum(dim=0) ** 0.75 + 1e-9
        blocks.append((table / table.sum(dim=1, keepdim=True) / (context / context.sum())).log1p())
    features = torch.nn.functional.normalize(torch.cat(blocks, dim=1))
    left, strengths, _ = torch.pca_lowrank(features, width, niter=4)
    vectors = torch.nn.functional.normalize(left * strengths.sqrt()) * width**0.5 / 2
    return vocabulary.words(kept.tolist()), vectors


def base_forms(parses: Iterable[Parse]) -> dict[str, str]:
    """For each word that the original changed, what it most often made of it."""
    seen = Counter((p.words[at], lemma) for p in parses for at, lemma in p.lemmas.items())
    return {word: lemma for (word, lemma), _ in reversed(seen.most_common()) if word != lemma}
