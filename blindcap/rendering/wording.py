"""Our own sentences with another word for "image", for captions of sounds or videos."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from blindcap.rendering.blocks import Chooser, Drawing, Note, Section
from blindcap.rendering.table import Table

# Not inside a flag, a key or a path, such as --images or image_id.
_IMAGE = r"(?<![\w/.-])(?P<article>[Aa]n )?(?P<image>[Ii]mage)(?P<plural>s?)(?![\w/-])"
_QUOTED = r"(?<!\w)'[^']*'|“[^”]*”"


class Wording:
    def __init__(self, item: str, users_words: Iterable[str]) -> None:
        """`users_words`, such as the names of systems, stay as they are. So does quoted text."""
        self._item = item
        kept = [re.escape(word) for word in users_words if "image" in word.lower()]
        self._pattern = re.compile("|".join([*kept, _QUOTED, _IMAGE]))

    def _word(self, found: re.Match[str]) -> str:
        if not found["image"]:
            return found[0]
        word = self._item.capitalize() if found["image"].istitle() else self._item
        article = found["article"] or ""
        if article and word[0].lower() not in "aeiou":
            article = f"{article[0]} "
        return article + word + found["plural"]

    def of(self, block: Any) -> Any:
        """A block, or a list or dict of them. Numbers and lists of users' words pass unchanged."""
        if self._item == "image":
            return block
        if isinstance(block, str):
            return self._pattern.sub(self._word, block)
        if isinstance(block, list | tuple):
            return list(map(self.of, block))
        if isinstance(block, dict):
            return {key: self.of(value) for key, value in block.items()}
        texts = {
            Table: ("title", "header", "rows", "note"),
            Section: ("title", "blocks", "aside"),
            Chooser: ("of_one", "of_two"),
            Drawing: ("description",),
            Note: ("text",),
        }.get(type(block))
        if not texts:
            return block
        return replace(block, **{name: self.of(getattr(block, name)) for name in texts})
