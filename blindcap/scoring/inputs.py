"""What a metric is given. Tokens, word ids, tags and pictures are each made on first use."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from blindcap.reading.pictures import Pictures
from blindcap.scoring.corpus import Flags, Ints, Vocabulary, WordIds, spans
from blindcap.support.errors import BlindcapError
from blindcap.text.language import ENGLISH, Language

if TYPE_CHECKING:
    from blindcap.text.tagging.categories import Category

Item = TypeVar("Item")
# From captions and their tokens to each one's tags, joined by spaces.
TagSource = Callable[[Sequence[str], Sequence[str]], list[str]]


def _default_tags(language: Language, text: Sequence[str], tokens: Sequence[str]) -> list[str]:
    from blindcap.text.tagging.tagger import Tagger

    return Tagger(None, language=language).tag(text, tokens)


class Texts:
    """A list of captions. Predictions have a vocabulary that extends their references'."""

    def __init__(
        self,
        text: Sequence[str],
        vocabulary: Vocabulary,
        tag_source: TagSource | None = None,
        tokens: Sequence[str] | None = None,
        language: Language = ENGLISH,
    ) -> None:
        self._text, self._tokens, self.language = text, tokens, language
        self.vocabulary = vocabulary
        self.tag_source: TagSource = tag_source or partial(_default_tags, language)
        self._members: dict[Category, Flags] = {}

    @cached_property
    def text(self) -> Sequence[str]:
        """As typed."""
        return self._text

    @cached_property
    def tokens(self) -> Sequence[str]:
        """In English coco-caption's tokens, joined by spaces."""
        if self._tokens is not None:
            return self._tokens
        return list(map(self.language.tokens, self.text))

    @cached_property
    def words(self) -> WordIds:
        return self.vocabulary.encode(self.tokens)

    @cached_property
    def tags(self) -> Sequence[str]:
        return self.tag_source(self.text, self.tokens)

    @cached_property
    def with_unbroken_tokens(self) -> Ints:
        """The few captions that have a token with a no-break space in it, such as `1 1/2`."""
        return np.flatnonzero(["\u00a0" in text for text in self.tokens])

    @cached_property
    def _tag_ids(self) -> tuple[Vocabulary, WordIds]:
        """Each word has one tag, so the tags share the words' other arrays."""
        tag_set = Vocabulary()
        return tag_set, replace(self.words, words=tag_set.encode(self.tags).words)

    def members(self, category: Category) -> Flags:
        """For each word, whether it is in the category."""
        if category not in self._members:
            tag_set, tags = self._tag_ids
            found = tag_set.among(tags, category.tags)
            found |= self.vocabulary.among(self.words, category.words)
            for phrase in category.phrases:
                found |= self.vocabulary.in_phrase(self.words, phrase.split())
            self._members[category] = found
        return self._members[category]

    def category_numbers(self, categories: Sequence[Category]) -> Ints:
        """For each word the index of its category, or -1. Where it has several, a list of words
        wins over the wider tags, and an earlier category over a later."""
        numbers = np.full(len(self.words.words), -1)
        for index in sorted(range(len(categories)), key=lambda i: (not categories[i].tags, -i)):
            numbers[self.members(categories[index])] = index
        return numbers

    def take(self, indices: Ints) -> Part:
        return Part(self, indices)


class Composed(Texts):
    """Captions that were put together from word ids."""

    def __init__(self, words: WordIds, vocabulary: Vocabulary) -> None:
        super().__init__((), vocabulary)
        self.words, self.with_unbroken_tokens = words, np.zeros(0, dtype=np.int64)

    @cached_property
    def text(self) -> Sequence[str]:
        return self.tokens

    @cached_property
    def tokens(self) -> Sequence[str]:
        spelled = iter(self.vocabulary.words(self.words.words.tolist()))
        return [" ".join(islice(spelled, length)) for length in self.words.lengths.tolist()]


class Part(Texts):
    """Some captions of other texts, which are tokenized and tagged once for all their parts."""

    def __init__(self, whole: Texts, indices: Ints) -> None:
        super().__init__((), whole.vocabulary, whole.tag_source, language=whole.language)
        self.whole, self.indices = whole, indices

    def _chosen(self, items: Sequence[str]) -> list[str]:
        return list(map(items.__getitem__, self.indices.tolist()))

    @cached_property
    def text(self) -> Sequence[str]:
        return self._chosen(self.whole.text)

    @cached_property
    def tokens(self) -> Sequence[str]:
        return self._chosen(self.whole.tokens)

    @cached_property
    def tags(self) -> Sequence[str]:
        return self._chosen(self.whole.tags)

    @cached_property
    def positions(self) -> Ints:
        """For each word, its position among the whole's."""
        words = self.whole.words
        return spans(words.starts[self.indices], words.lengths[self.indices])

    @cached_property
    def words(self) -> WordIds:
        words = self.whole.words
        return WordIds.of(words.words[self.positions], words.lengths[self.indices])

    @cached_property
    def with_unbroken_tokens(self) -> Ints:
        return np.flatnonzero(np.isin(self.indices, self.whole.with_unbroken_tokens))

    def members(self, category: Category) -> Flags:
        return self.whole.members(category)[self.positions]


@dataclass(frozen=True, eq=False)
class References:
    """Each image's references, end to end."""

    image_ids: Sequence[str]
    texts: Texts
    counts: Ints  # For each image, its number of references.
    pictures: Pictures | None = None
    taken_from: tuple[References, Ints] | None = None  # Other references, and the rows of those.

    @classmethod
    def of(
        cls,
        image_ids: Sequence[str],
        groups: Sequence[Sequence[str]],
        tag_source: TagSource | None = None,
        pictures: Pictures | None = None,
        language: Language = ENGLISH,
    ) -> References:
        texts = Texts(
            list(chain.from_iterable(groups)), Vocabulary(), tag_source, language=language
        )
        counts = np.fromiter(map(len, groups), np.int64, len(groups))
        return cls(image_ids, texts, counts, pictures)

    @cached_property
    def picture_paths(self) -> list[Path | None]:
        """For each image its file, or None if the folder has none."""
        if self.pictures is None:
            raise BlindcapError("A metric needs the pictures. Name their folder with --images.")
        return self.pictures.paths(self.image_ids)

    @cached_property
    def image(self) -> Ints:
        """For each reference, the row of its image."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def first(self) -> Ints:
        """For each image, the index of its first reference."""
        return np.cumsum(self.counts) - self.counts

    def grouped(self, items: Sequence[Item]) -> list[list[Item]]:
        """An item for each reference, as a list for each image."""
        remaining = iter(items)
        return [list(islice(remaining, count)) for count in self.counts.tolist()]

    def take(self, rows: Ints) -> References:
        """The references of these images, which may repeat."""
        if np.array_equal(rows, np.arange(len(self.counts))):
            return self
        indices = spans(self.first[rows], self.counts[rows])
        image_ids = [self.image_ids[row] for row in rows.tolist()]
        texts = self.texts.take(indices)
        return References(image_ids, texts, self.counts[rows], self.pictures, (self, rows))

    def rows_in(self, whole: References) -> Ints | None:
        """Where these images are among those of `whole`, if they were taken from it."""
        if self is whole:
            return np.arange(len(self.counts))
        if self.taken_from is None:
            return None
        parent, rows = self.taken_from
        of_parent = parent.rows_in(whole)
        return None if of_parent is None else of_parent[rows]

    def predicted(self, captions: Sequence[str], are_tokens: bool = False) -> Predictions:
        """These captions as the predictions for these images."""
        tokens = captions if are_tokens else None
        _ = self.texts.words  # The references' words are numbered first.
        vocabulary = Vocabulary(self.texts.vocabulary)
        return Predictions(
            Texts(captions, vocabulary, self.texts.tag_source, tokens, self.texts.language), self
        )


@dataclass(frozen=True, eq=False)
class Predictions:
    """One caption for each image of `references`."""

    texts: Texts
    references: References
    # For bounds: the category that `words` hides, and whether `reference_words` hides it too.
    mask: Category | None = None
    masks_references: bool = False

    @property
    def image_ids(self) -> Sequence[str]:
        return self.references.image_ids

    @cached_property
    def words(self) -> WordIds:
        return _masked(self.texts, self.mask)

    @property
    def reference_mask(self) -> Category | None:
        return self.mask if self.masks_references else None

    @cached_property
    def reference_words(self) -> WordIds:
        return _masked(self.references.texts, self.reference_mask)

    def masked(self, category: Category, in_references: bool) -> Predictions:
        return replace(self, mask=category, masks_references=in_references)

    def take(self, rows: Ints) -> Predictions:
        return replace(self, texts=self.texts.take(rows), references=self.references.take(rows))


def _masked(texts: Texts, category: Category | None) -> WordIds:
    return texts.words if category is None else texts.words.masked(texts.members(category))
