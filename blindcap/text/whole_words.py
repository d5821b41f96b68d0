"""Whole words for the languages, other than English, that put spaces between them.

coco-caption's tokenizer knows the vowel signs of only a few scripts, and cuts a word at any other.
It also keeps their punctuation as tokens. So before it runs, that punctuation is removed, and an
ordinary letter stands in for each character at which it would cut.
"""

from __future__ import annotations

import re
import unicodedata
from functools import cache

from blindcap.text.tokenizer import tokenized

# Raised whenever any caption's tokens change.
WHOLE_WORDS = "words-1"

_STAND_IN = "\ua000"  # A letter that has no capital.
_JOINERS = "\u200c\u200d\u180e"
_HEBREW_APOSTROPHES = "\u05f3\u05f4"
# Soft hyphens, marks of writing direction, and the Armenian tone marks that stand inside a word.
_SILENT = re.compile("[\u00ad\u061c\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\u055b\u055c\u055e]")
# The apostrophe, hyphens, and the signs in Arabic numbers are treated as their ASCII kin are.
_LEFT_TO_THE_TOKENIZER = "\u2019\u2010\u2011\u066a\u066b\u066c"
# People type a bar, or Bengali's sign for four, in place of the danda.
_TYPED_DANDA = re.compile(r"\u09f7|(?<=[\u0900-\u0dff]) ?\|+")
_NON_LATIN_LETTER = r"[^\W\d_A-Za-z\u00c0-\u024f\u1e00-\u1eff]"
# In these an apostrophe belongs to its word. In French or Italian it stands between two words.
_WITH_APOSTROPHES = frozenset("az br gn ha om qu so sw tr uz".split())
_WITH_DOTLESS_I = frozenset(["az", "tr"])
_END_OF_SCRIPTS = 0x1F000  # Above it lie only symbols and Chinese characters.


def whole_words(caption: str, code: str = "") -> str:
    """The words in lower case, joined by spaces. `code` is the language's.

    >>> whole_words("बच्चे एक-दूसरे को देखते हैं।")
    'बच्चे एक-दूसरे को देखते हैं'
    """
    text = unicodedata.normalize("NFC", _SILENT.sub("", caption))
    text = _TYPED_DANDA.sub(" ", text)
    if code in _WITH_DOTLESS_I:
        text = text.replace("I", "ı").replace("İ", "i")
    word_parts = _word_parts(code in _WITH_APOSTROPHES)
    hidden = iter(word_parts.findall(text))
    text = _punctuation().sub(" ", word_parts.sub(_STAND_IN, text))
    restored = re.sub(_STAND_IN, lambda _: next(hidden), tokenized(text))
    return restored.replace("\u2019", "'").lower()


def is_cut_by_coco(caption: str) -> bool:
    """Whether coco-caption's tokens break a word at a vowel sign or a joiner."""
    if caption.isascii():
        return False
    return _letter_runs(tokenized(caption)) > _letter_runs(whole_words(caption))


def _letter_runs(tokens: str) -> int:
    return sum(any(map(str.isalpha, token)) for token in tokens.split())


@cache
def _characters_of(category: str) -> str:
    """Those beyond ASCII whose Unicode category starts so: M for marks, P for punctuation."""
    characters = map(chr, range(0x80, _END_OF_SCRIPTS))
    return "".join(char for char in characters if unicodedata.category(char)[0] == category)


@cache
def _punctuation() -> re.Pattern[str]:
    signs = set(_characters_of("P")) - set(_LEFT_TO_THE_TOKENIZER)
    return re.compile(f"[{''.join(sorted(signs))}]")


@cache
def _word_parts(has_latin_apostrophes: bool) -> re.Pattern[str]:
    """What belongs to a word, though coco-caption's tokenizer may not take it for a letter."""
    marks = f"[{_characters_of('M')}{_JOINERS}{_HEBREW_APOSTROPHES}]"
    letter = r"[^\W\d_]" if has_latin_apostrophes else _NON_LATIN_LETTER
    patterns = [
        rf"(?=\w)[{_STAND_IN}\U00010000-\U0010ffff]{marks}*",  # Letters of the later planes.
        rf"(?<=[^\W_]){marks}+(?:['’](?={letter}))?",
        rf"(?<={letter})['’](?={letter})",
        '(?<=[א-ת])"(?=[א-ת])',  # Hebrew's abbreviations.
        "(?<=[lL])·(?=[lL])",  # Catalan's double l.
    ]
    return re.compile("|".join(patterns))
