"""coco-caption's tokens: Penn Treebank, lower-cased, punctuation dropped."""

from __future__ import annotations

import re
import unicodedata

from blindcap.text import lexicon
from blindcap.text.lexer import next_token

# Raised whenever any caption's tokens change.
TOKENIZER = "ptb-2"

_MOST_KEPT_WORDS = 65_536
_LINE_BREAKS = re.compile("[\n\r\x0b\x0c\x85\u2028\u2029]")
# Words of ASCII letters with nothing attached but a hyphen, "'s", a comma or a period. Nearly
# every caption is one such run, and its tokens can be had without the rules.
_PLAIN_RUN = re.compile(r"(?:[A-Za-z ]*[ \n]|[A-Za-z]+(?:-[A-Za-z]+|'s)?[,.]?[ \n])+")
_NOT_PLAIN = frozenset(
    [f"{word.lower()}." for word in lexicon.CAPITALIZED_ABBREVIATIONS]
    + [f"{word}." for word in lexicon.CLOSING_ABBREVIATIONS + lexicon.OPENING_ABBREVIATIONS]
    + [f"{word}." for word in [*lexicon.NUMBER_ABBREVIATIONS, *"abcdefghijklmnopqrstuvwxyz"]]
    + [word + tail for word in lexicon.FUSED_WORDS for tail in ("", ",", ".")]
    + ["y's"]
)


def tokenize(caption: str) -> list[str]:
    """The tokens that coco-caption gives a caption.

    >>> tokenize("A man's dog (brown) can't swim.")
    ['a', 'man', "'s", 'dog', '-lrb-', 'brown', '-rrb-', 'ca', "n't", 'swim']

    The few tokens that span a space, such as `1 1/2`, hold a no-break space there.
    """
    caption = unicodedata.normalize("NFC", caption)  # An accent typed apart joins its letter.
    text = (caption if caption.isprintable() else _LINE_BREAKS.sub(" ", caption)) + "\n"
    tokens: list[str] = []
    position = careful_until = 0
    while position < len(text):
        if position >= careful_until and (run := _PLAIN_RUN.match(text, position)):
            words = run.group().lower()
            if _NOT_PLAIN.isdisjoint(words.split()):
                tokens += words.replace(",", "").replace(".", "").replace("'", " '").split()
                position = run.end()
                continue
            careful_until = run.end()
        if text[position] in " \n":
            position += 1
            continue
        token, position = next_token(text, position)
        if token and token not in lexicon.DROPPED:
            tokens.append(token.lower())
    return tokens


def tokenized(caption: str) -> str:
    """The tokens joined by spaces: the form in which captions are tagged, trained on and scored."""
    if caption.isascii() and caption.isprintable():
        words = list(map(_plain_words.__getitem__, caption.split()))
        if all(words):
            return " ".join(words)
    return " ".join(tokenize(caption))


class _PlainWords(dict[str, str]):
    """For a word that no neighbour can change its tokens, and for any other nothing. A dictionary
    answers twice as fast as `lru_cache`."""

    def __missing__(self, word: str) -> str:
        if len(self) > _MOST_KEPT_WORDS:
            self.clear()
        is_plain = _PLAIN_RUN.fullmatch(f"{word} ") and word.lower() not in _NOT_PLAIN
        tokens = word.lower().rstrip(",.").replace("'", " '") if is_plain else ""
        self[word] = tokens
        return tokens


_plain_words = _PlainWords()
