"""The tagger that the rest of blindcap sees."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from blindcap.reading.formats.tagged import TaggedCaption
from blindcap.support.cache import TextCache
from blindcap.support.errors import BlindcapError, excerpt
from blindcap.text.language import ENGLISH, Language
from blindcap.text.tagging import alignment
from blindcap.text.tagging.backends import (
    OWN_TAGGER,
    Backend,
    SpacyBackend,
    find_backend,
    source_of,
)
from blindcap.text.tagging.categories import PENN_TAGS, Category

GIVEN = "given"
_CACHE_VERSION = 1


class Tagger:
    """Tags for tokenized captions: those they came with, or else a model's."""

    def __init__(
        self,
        source: str | None,
        files: Iterable[tuple[str, Iterable[str]]] = (),
        recorded: str | None = None,
        language: Language = ENGLISH,
    ) -> None:
        """`files` are the names and captions of all that will be tagged.

        Without a `source`, their own tags are used if all have them, or else the tagger whose name
        a model has `recorded`, or else the default.
        """
        self._source, self._recorded, self._language = source, recorded, language
        self._known = {"": ""}
        kinds = {isinstance(c, TaggedCaption): name for name, texts in files for c in texts if c}
        if source is None and len(kinds) == 2:
            raise BlindcapError(
                f"{kinds[True]} holds tagged text and {kinds[False]} plain text, but both need one "
                f"tagger. Tag all of it, or pass --tagger {OWN_TAGGER} to tag it all anew."
            )
        self.uses_given_tags = source is None and True in kinds

    @cached_property
    def _backend(self) -> Backend:
        source = self._source or (self._recorded and source_of(self._recorded))
        if self._language.is_english:
            return find_backend(source)
        if source == OWN_TAGGER:
            raise BlindcapError(
                f"The tagger {OWN_TAGGER} is for English alone. Leave --tagger out."
            )
        return SpacyBackend(source or self._language.pipeline, is_universal=True)

    @property
    def name(self) -> str:
        return GIVEN if self.uses_given_tags else self._backend.name

    @property
    def key(self) -> str:
        return GIVEN if self.uses_given_tags else self._backend.key

    def tag(self, captions: Sequence[str], tokens: Sequence[str]) -> list[str]:
        """For each caption, the tags of its `tokens`, joined by spaces."""
        if self.uses_given_tags:
            return list(map(self._language.given_tags, captions))
        if self._language.is_english:
            words = [text if text.isascii() else " ".join(text.split()) for text in tokens]
            return self._answers(words, _has_a_tag_for_each_word)
        texts = [alignment.text_to_tag(caption, self._language) for caption in captions]
        answers = self._answers(texts, alignment.covers)
        return [
            alignment.tags_of_tokens(words, answer, self._language)
            for words, answer in zip(tokens, answers, strict=True)
        ]

    def _answers(self, texts: Sequence[str], is_intact: Callable[[str, str], bool]) -> list[str]:
        """The backend's answer to each text, from the cache where that holds an intact one."""
        if missing := [text for text in dict.fromkeys(texts) if text not in self._known]:
            cache = TextCache("tags", _CACHE_VERSION, self._backend.key)
            cached = cache.get(missing).items()
            self._known |= {text: answer for text, answer in cached if is_intact(text, answer)}
            if missing := [text for text in missing if text not in self._known]:
                for tags in self._backend.tag(missing):
                    cache.put(tags)
                    self._known.update(tags)
        return [self._known[text] for text in texts]

    def check(self, categories: Sequence[Category], tags: Iterable[str]) -> None:
        """Refuse categories whose tags this tagger never gives: they would silently be empty."""
        labels = frozenset() if self.uses_given_tags else self._backend.labels
        seen = labels or {tag for row in set(tags) for tag in row.split()}
        known = seen | PENN_TAGS if len(seen & PENN_TAGS) * 2 >= len(seen) else seen
        for category in categories:
            # Other tag sets share a few names with Penn's, so all of a category's must be there.
            if unknown := sorted(category.tags - known):
                raise BlindcapError(
                    f"Category {category.name!r} needs the tag {unknown[0]}, which the tagger "
                    f"({self.name}) does not give; it has {excerpt(' '.join(sorted(seen)), 120)}. "
                    "Use Penn Treebank tags, or define categories in its own: name=TAG,TAG."
                )


def _has_a_tag_for_each_word(text: str, tags: str) -> bool:
    return tags.count(" ") == text.count(" ")
