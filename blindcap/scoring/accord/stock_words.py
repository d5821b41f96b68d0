"""Words that fit any image, and so must earn nothing. The rule holds from weights of version 3."""

from __future__ import annotations

import re

_OPENING = re.compile(
    r"^(?:(?:there|this|here|it) (?:is|are|'s)|(?:the|this) (?:image|picture|photo) shows) "
    r"(?=(?:an?|some|two|three|four|several|many) )"
)
# None of these can complete "with a". They only hide that a caption was cut off there.
_FILLING = """together there here too also now again alone nearby indoors outdoors today is are
    not shown seen visible"""
_PHRASE = "can be|in (?:the|this) (?:background|foreground|distance|picture|image|photo|scene)"
_AFTER_LOOSE_END = re.compile(
    rf"(?<!\S)(an?|the|and|with|of)(?: (?:{_PHRASE}|{'|'.join(_FILLING.split())})){{1,6}}$"
    r"|(?<!\S)(an?) (?:outside|inside|it|them)$"
)


def without_stock_words(tokens: str) -> str:
    """The caption without a stock opening, and without filling after a loose end.

    >>> without_stock_words("there is a dog with a together")
    'a dog with a'
    """
    return _AFTER_LOOSE_END.sub(r"\1\2", _OPENING.sub("", tokens))
