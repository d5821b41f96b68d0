"""From captions to the tuples that SPICE's own parser would likely give, its mistakes included."""

from __future__ import annotations

import json
from collections.abc import Sequence

import numpy as np

from blindcap.scoring.meteor.language import English
from blindcap.scoring.spice.matching import Words
from blindcap.scoring.spice.network import UNSPOKEN_VERBS, Verdicts, ending_rows, verdicts
from blindcap.support.machine import in_threads
from blindcap.support.weights import Weights
from blindcap.text.tagging.convolution import Singles
from blindcap.text.tagging.network import batches_by_length
from blindcap.text.tagging.tagger import Tagger

MOST_WORDS = 40  # A longer caption is parsed in stretches.


class Parser:
    def __init__(self, weights: Weights, english: English) -> None:
        self._arrays, self._english, facts = weights.arrays, english, weights.facts
        self.rows = {word: row for row, word in enumerate(facts["words"].split(), 1)}
        self._tag_rows = {tag: row for row, tag in enumerate(facts["tags"].split(), 1)}
        self._prepositions: list[str] = facts["prepositions"].split(",")
        self._base_forms: dict[str, str] = json.loads(facts["base_forms"])

    def parse(self, captions: Sequence[str]) -> dict[str, list[Words]]:
        """For each tokenized caption, its tuples."""
        stretches = {caption: _stretches(caption) for caption in captions}
        distinct = list(dict.fromkeys(part for parts in stretches.values() for part in parts))
        tags = dict(zip(distinct, Tagger(None).tag(distinct, distinct), strict=True))
        words = sorted(set(" ".join(distinct).split()))
        inputs, index_of = self._inputs(words), {word: i for i, word in enumerate(words)}
        of_tags = self._arrays["tags"] @ self._arrays["input.tags"]

        def judge(batch: list[str]) -> Verdicts:
            rows = np.array([[index_of[word] for word in text.split()] for text in batch])
            kinds = np.array([[self._tag_rows.get(t, 0) for t in tags[c].split()] for c in batch])
            return verdicts(inputs[rows.T] + of_tags[kinds.T], self._arrays)

        batches = batches_by_length(distinct)
        found: dict[str, list[Words]] = {}
        for batch, judged in zip(batches, in_threads(judge, batches), strict=True):
            found.update(zip(batch, self._tuples(batch, judged), strict=True))
        return {c: [one for part in parts for one in found[part]] for c, parts in stretches.items()}

    def _inputs(self, words: Sequence[str]) -> Singles:
        """What each word adds to the first layer's gates."""
        known = self._arrays["words"][[self.rows.get(word, 0) for word in words]]
        rows = np.array(list(map(ending_rows, words)), dtype=np.int64).reshape(-1, 3)
        vectors = np.hstack([known, self._arrays["endings"][rows].sum(axis=1)])
        gates: Singles = vectors @ self._arrays["input.words"] + self._arrays["input.bias"]
        return gates

    def _base_form(self, word: str) -> str:
        return self._base_forms.get(word) or [*self._english.base_forms(word), word][0]

    def _tuples(self, batch: Sequence[str], judged: Verdicts) -> list[list[Words]]:
        """In the original's order, on which merging depends: objects come last."""
        lemmas = [text.split() for text in batch]
        for caption, place in np.argwhere(judged.is_inflected).tolist():
            lemmas[caption][place] = self._base_form(lemmas[caption][place])
        found: list[list[Words]] = [[] for _ in batch]
        for (caption, first, second), verb, preposition in zip(
            judged.relations.tolist(), judged.verbs, judged.prepositions, strict=True
        ):
            words = lemmas[caption]
            link = f"{[*words, *UNSPOKEN_VERBS][verb]} {self._prepositions[preposition]}".strip()
            found[caption].append((words[first], link or UNSPOKEN_VERBS[-1], words[second]))
        for caption, first, second in judged.attributes.tolist():
            found[caption].append((lemmas[caption][first], lemmas[caption][second]))
        for caption, place in np.argwhere(judged.is_object).tolist():
            found[caption].append((lemmas[caption][place],))
        return found


def _stretches(caption: str) -> list[str]:
    words = caption.split()
    return [" ".join(words[at : at + MOST_WORDS]) for at in range(0, len(words), MOST_WORDS)]
