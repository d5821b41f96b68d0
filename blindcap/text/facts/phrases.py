"""A clause's words, grouped into phrases by their tags."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from blindcap.text.facts import vocabulary as known
from blindcap.text.facts.clauses import Word

Role = Literal["noun", "pronoun", "verb", "preposition", "quality", "and", "which", "turn"]

# A letter for each word lets a regular expression find the phrases.
_LETTER_BY_TAG = {
    **dict.fromkeys(("NN", "NNS", "NNP", "NNPS"), "n"),
    **dict.fromkeys(("JJ", "JJR", "JJS"), "j"),
    **dict.fromkeys(("DT", "PDT", "PRP$"), "d"),
    **dict.fromkeys(("VB", "VBZ", "VBP", "VBD", "MD"), "v"),
    **dict.fromkeys(("VBG", "VBN"), "g"),
    **dict.fromkeys(("IN", "RP"), "p"),
    **dict.fromkeys(("RB", "RBR", "RBS"), "r"),
    **dict.fromkeys(("WDT", "WP"), "w"),
    **{"TO": "t", "CD": "c", "CC": "a", "PRP": "o", "EX": "x", "POS": "s"},
}
_PHRASE = re.compile(
    r"""(?P<noun> (?: (?:d+c*|c+) (?:r*[jg],?)* | (?:r*j,?)* )  # "the two parked", or "big, red"
            (?:(?<=[jg,])a(?:r*j)+)? (?:(?<=[jp])g)? (?:nj(?=n))? n+ )  # "and white striped shirts"
    | (?P<verb> [vg] (?:r*t?[vg])* )
    | (?P<preposition> [pt]+ )
    | (?P<quality> j (?:,?a?r*j(?![j,]*n))* )
    | (?P<pronoun> o | [dc](?=r*[vgp]) )
    | (?P<and> a )
    | (?P<which> w )
    | (?P<turn> x )""",
    re.VERBOSE,
)


class Phrase(NamedTuple):
    role: Role
    words: list[Word]
    follows_comma: bool
    is_denied: bool  # "Not" or "no" stands in it, or just before it.
    is_owner: bool  # "'s" follows it.

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


def _letter(word: Word, following: Word | None) -> str:
    is_before_noun = following is not None and following.tag.startswith(("NN", "JJ"))
    if word.text in known.JOINING_CLAUSES or (word.text == "that" and word.tag == "IN"):
        return "x"
    if word.text in known.DIRECTIONS and not (word.tag == "JJ" and is_before_noun):
        return "p"
    if word.text in ("left", "right") and not word.tag.startswith("VB"):
        return "j" if is_before_noun else "n"
    is_colour = word.text.rpartition("-")[2] in known.COLOURS
    if is_colour and (word.text != "orange" or is_before_noun):
        return "j"
    return _LETTER_BY_TAG.get(word.tag, "?")


def _denies(words: list[str]) -> bool:
    pairs = zip(words, [*words[1:], ""], strict=True)
    return any(word in known.DENYING and after not in known.UNDOING for word, after in pairs)


def phrases_of(clause: list[Word]) -> list[Phrase]:
    letters = ""
    words: list[Word | None] = []  # One for each letter.
    for word, following in zip(clause, [*clause[1:], None], strict=True):
        if word.follows_comma:
            letters += ","
            words.append(None)
        letters += _letter(word, following)
        words.append(word)
    phrases = []
    end = 0
    for found in _PHRASE.finditer(letters):
        own = list(filter(None, words[found.start() : found.end()]))
        after_comma = max(end, letters.rfind(",", end, found.start()))
        since_last = [word.text for word in words[after_comma : found.end()] if word]
        phrases.append(
            Phrase(
                found.lastgroup,  # type: ignore[arg-type]
                own,
                follows_comma="," in letters[end : found.start()],
                is_denied=_denies(since_last),
                is_owner=letters.startswith("s", found.end()),
            )
        )
        end = found.end()
    return phrases
