"""Word categories: the paper's nine, single tags, and those that users define."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

from blindcap.reading.decoding import read_text
from blindcap.support.errors import BlindcapError
from blindcap.text.tokenizer import tokenized
from blindcap.text.whole_words import whole_words

_NINE = {
    "noun": "NN NNS NNP NNPS",
    "verb": "VB VBD VBG VBN VBP VBZ MD",
    "adjective": "JJ JJR JJS",
    "adverb": "RB RBR RBS WRB",
    "preposition": "IN TO",
    "determiner": "DT PDT WDT",
    "pronoun": "PRP PRP$ WP WP$",
    "conjunction": "CC",
    "numeral": "CD",
}
PENN_TAGS = frozenset(" ".join([*_NINE.values(), "EX FW LS POS RP SYM UH"]).split())
_TAG = re.compile(r"[A-Z][A-Z$_]*")


@dataclass(frozen=True)
class Category:
    """The words that have one of `tags`, are among `words`, or are part of one of `phrases`."""

    name: str
    tags: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()
    phrases: frozenset[str] = frozenset()

    def members(self, words: list[str], tags: list[str]) -> list[bool]:
        """For each word of one caption, whether it is in the category."""
        found = [tag in self.tags or w in self.words for w, tag in zip(words, tags, strict=True)]
        for phrase in map(str.split, self.phrases):
            for start in range(len(words)):
                if words[start : start + len(phrase)] == phrase:
                    found[start : start + len(phrase)] = [True] * len(phrase)
        return found

    @property
    def definition(self) -> str:
        """The text that `parse_categories` turns back into this category."""
        if self in (STANDARD.get(self.name), Category(self.name, frozenset([self.name]))):
            return self.name
        return f"{self.name}={','.join(sorted(self.tags) + sorted(self.words | self.phrases))}"


STANDARD = {name: Category(name, frozenset(tags.split())) for name, tags in _NINE.items()}


def parse_categories(definitions: str | Iterable[str] | None) -> list[Category]:
    """Categories from their definitions; the paper's nine from None.

    `noun`, `noun,verb` and `standard` name built-in ones, and `NNS` a single tag.
    `plural=NNS,NNPS` defines one by tags, `colour=red,green` by words or phrases,
    and `colour=@file` by a file.
    """
    if definitions is None:
        return list(STANDARD.values())
    found: dict[str, Category] = {}
    for text in [definitions] if isinstance(definitions, str) else definitions:
        for category in [_define(text)] if "=" in text else _look_up(text):
            if found.setdefault(category.name, category) != category:
                raise BlindcapError(f"Two categories are named {category.name!r}. Rename one.")
    if not found:
        raise BlindcapError("No category is named. Give at least one, such as noun.")
    return list(found.values())


def _look_up(text: str) -> Iterable[Category]:
    for name in text.replace(",", " ").split():
        if name == "standard":
            yield from STANDARD.values()
        elif name.removesuffix("s") in STANDARD:
            yield STANDARD[name.removesuffix("s")]
        elif _TAG.fullmatch(name):
            yield Category(name, frozenset([name]))
        else:
            raise BlindcapError(
                f"Unknown category {name!r}. Use {', '.join(STANDARD)}, a tag such as NNS, "
                f"or define it: {name}=word,word or {name}=TAG,TAG."
            )


def _define(text: str) -> Category:
    name, _, body = (part.strip() for part in text.partition("="))
    from_file = body.startswith("@")
    if from_file:
        path = os.path.expanduser(body[1:])
        body = read_text(path).lower()
    members = [member.strip() for member in re.split("[,\r\n]", body) if member.strip()]
    if not name or not members:
        raise BlindcapError(f"The category {text!r} is incomplete. Write it like colour=red,green.")
    tags = {member for member in members if _TAG.fullmatch(member)}
    entries = set()
    for member in set(members) - tags:
        tokens = tokenized(member) if member.isascii() else whole_words(member)
        entry = " ".join(tokens.split())
        if not entry:
            raise BlindcapError(
                f"Category {name!r}: {member!r} is punctuation, which is dropped and could never "
                "match. List words or phrases, with commas between them."
            )
        entries.add(entry)
    phrases = {entry for entry in entries if " " in entry}
    return Category(name, frozenset(tags), frozenset(entries - phrases), frozenset(phrases))


def kept_words(tokens: str, tags: str, categories: Sequence[Category]) -> list[str]:
    """The words of a tokenized caption that are in any of the categories, repeats kept."""
    words, word_tags = tokens.split(), tags.split()
    members = [category.members(words, word_tags) for category in categories]
    kept = compress(words, map(any, zip(*members, strict=True)))
    return list(map(sys.intern, kept))  # Many captions' words are held at once, and most repeat.
