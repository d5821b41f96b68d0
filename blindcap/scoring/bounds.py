"""The paper's bounds: BLEU with one word category masked.

lower: masked in the predictions only, so none of its words matches.
upper: masked in the references too, so any of its words matches any other.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from blindcap.categories import Category
from blindcap.scoring.corpus import Corpus, Flags, Floats, Vocabulary
from blindcap.scoring.scorer import Scorer


class BoundCounts(NamedTuple):
    lower: Floats
    upper: Floats


class TaggedCorpus:
    """A corpus that can tell which of its words are in a category."""

    def __init__(self, corpus: Corpus, vocabulary: Vocabulary, tags: Sequence[str]) -> None:
        self.corpus, self._vocabulary = corpus, vocabulary
        self._tag_set = Vocabulary()
        self._tags = self._tag_set.encode(tags)

    def members(self, category: Category) -> Flags:
        by_tag = self._tag_set.among(self._tags, category.tags)
        return by_tag | self._vocabulary.among(self.corpus, category.words)

    def masked(self, category: Category) -> Corpus:
        return self.corpus.masked(self.members(category))


def bound_counts(
    scorer: Scorer, references: TaggedCorpus, systems: Sequence[TaggedCorpus], category: Category
) -> list[BoundCounts]:
    """Each system's BLEU counts under both bounds. The masked references are counted once."""
    masked = [system.masked(category) for system in systems]
    upper = scorer.clipping_table(references.masked(category), masked)
    return [BoundCounts(scorer.bleu_counts(m), scorer.bleu_counts(m, upper)) for m in masked]
