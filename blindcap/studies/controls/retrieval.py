"""The control that needs no model: look up the training caption with the most similar nouns."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from blindcap.reading.captions import Captions
from blindcap.reading.ids import sort_key
from blindcap.studies.core.inputs import Corpus
from blindcap.support.errors import BlindcapError
from blindcap.support.notices import warn
from blindcap.text.tagging.categories import Category, kept_words
from blindcap.text.tagging.tagger import Tagger
from blindcap.translator.decoding.consensus import consensus

_MOST_TIED = 16


class Retriever:
    def __init__(
        self, corpus: Corpus, training: Captions, tagger: Tagger, keep: Sequence[Category]
    ) -> None:
        scored = set(corpus.images)
        if training.line_aligned:
            warn("it has no image ids, so leaks cannot be ruled out.", about=training.source)
            scored = set()
        images = sorted(training.by_image.keys() - scored, key=sort_key)
        if leaked := len(training.by_image) - len(images):
            warn("Retrieval leaves out {leaked:training image} being scored.", leaked=leaked)
        texts = [text for image in images for text in training.by_image[image]]
        if not texts:
            raise BlindcapError(f"{training.source} has only images being scored. Give others.")
        self._captions = list(map(corpus.language.tokens, texts))
        tags = tagger.tag(texts, self._captions)
        sets = [set(kept_words(*pair, keep)) for pair in zip(self._captions, tags, strict=True)]
        postings = defaultdict(list)
        for row, words in enumerate(sets):
            for word in words:
                postings[word].append(row)
        self._postings = {word: np.array(rows) for word, rows in postings.items()}
        self._sizes = np.array(list(map(len, sets)))
        self._found: dict[frozenset[str], str] = {}

    def best_caption(self, nouns: Sequence[str]) -> str:
        """Best by Jaccard overlap of the noun sets; among ties, the most typical one."""
        wanted = frozenset(nouns)
        if wanted not in self._found:
            lists = [self._postings[word] for word in wanted if word in self._postings]
            if lists:
                rows, shared = np.unique(np.concatenate(lists), return_counts=True)
                overlap = shared / (self._sizes[rows] + len(wanted) - shared)
                tied = rows[overlap == overlap.max()]
            else:
                tied = np.flatnonzero(self._sizes == self._sizes.min())
            self._found[wanted] = consensus((self._captions[row], 0.0) for row in tied[:_MOST_TIED])
        return self._found[wanted]
