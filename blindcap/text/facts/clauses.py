"""A description's words with their tags, in stretches that are read one at a time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from blindcap.text.facts.vocabulary import AMOUNTS, HEDGES
from blindcap.text.language import ENGLISH
from blindcap.text.tagging.backends import NetworkBackend

_HEADING = re.compile(
    r"""^[ \t]*(?:[-*•][ \t]+|\d+[.)][ \t]+)?
    (?:\#+[ \t].* | \*\*[^*\n]{1,60}(?::\*\*|\*\*:|\*\*[ \t]*$) | (?:\S+[ ]){0,3}\S+:[ \t]*$
    # Once it is cleaned of its marks, a heading is a line of capitalised words above a sentence.
    | [A-Z][\w-]*(?:[ ](?:[A-Z][\w-]*|and|of|the|&)){0,4}(?=[ \t]*\n\s*\S.*[.:]))""",
    re.MULTILINE | re.VERBOSE,
)
_LIST_NUMBER = re.compile(r"^[ \t]*\d+[.)](?=\s)", re.MULTILINE)
_QUOTED = re.compile(r"""["“]([^"“”\n]{1,80})["”]|(?<!\w)['‘]([^'‘’\n]{1,40})['’](?!\w)""")
_BREAK = re.compile(r"[.!?;:]|\n\s*\n|\n\s*[-*•\d]")
_BRACKET = re.compile(r"-[lr][rsc]b-")
_SUBJECTS = ("there", "it", "they", "he", "she")
_WIDEST_GAP = 80  # In characters, between two tokens.


class Word(NamedTuple):
    text: str
    tag: str
    place: int  # Among the tokens of the whole description.
    follows_comma: bool


class Quotation(NamedTuple):
    text: str
    places: list[int]


class Reading(NamedTuple):
    clauses: list[list[Word]]
    quotations: list[Quotation]


@cache
def shipped_tagger() -> NetworkBackend:
    return NetworkBackend(None)


def _located(text: str) -> Iterator[tuple[str, int, str]]:
    """Each token, where it starts in the text, and what stands between it and the one before."""
    end = 0
    for token in ENGLISH.tokens(text).split():
        typed = re.compile(re.escape(token), re.IGNORECASE)
        found = typed.search(text, end, end + _WIDEST_GAP + len(token))
        if found:
            yield token, found.start(), text[end : found.start()]
            end = found.end()
        else:  # The tokenizer has respelled it.
            yield token, end, ""


def _tagged(words: list[Word]) -> list[Word]:
    line = " ".join(word.text for word in words)
    tags = next(shipped_tagger().tag([line]))[line].split()
    for place in range(2, len(words)):
        # The tagger sees no period, and may take "a dog sleeps" for two nouns.
        if words[place - 2].text in ("a", "an") and tags[place - 1 : place + 1] == ["NN", "NNS"]:
            tags[place] = "NNS" if words[place - 1].text in AMOUNTS else "VBZ"
    return [word._replace(tag=tag) for word, tag in zip(words, tags, strict=True)]


def _joins_sentences(words: list[Word], following: str) -> bool:
    """Whether the last word is such an "and". That of "red, white, and blue" ends a list."""
    may_end_list = following != "the" and any(word.follows_comma for word in words[-5:-1])
    is_parting = following in _SUBJECTS or (words[-1].follows_comma and not may_end_list)
    return words[-1].text == "and" and is_parting


def read_clauses(text: str) -> Reading:
    """Headings, hedges and quoted words are taken out. Sentences that were only joined by "and"
    are parted again, so that they are tagged as they would be alone."""
    skipped = [found.span() for sign in (_HEADING, _LIST_NUMBER) for found in sign.finditer(text)]
    quoted = {
        found.span(): Quotation((found[1] or found[2]).strip(" ,."), [])
        for found in _QUOTED.finditer(text)
        if len(found[0]) < len(text.strip()) - 1  # Not a whole caption in quotation marks.
    }
    clauses: list[list[Word]] = [[]]
    for place, (token, start, gap) in enumerate(_located(text)):
        current = clauses[-1]
        if _BREAK.search(gap):
            clauses.append([])
        elif current and _joins_sentences(current, token):
            current.pop()
            clauses.append([])
        if _BRACKET.fullmatch(token):
            continue
        if any(first <= start < last for first, last in skipped):
            clauses.append([])
        elif span := next((span for span in quoted if span[0] <= start < span[1]), None):
            quoted[span].places.append(place)
        elif token == "up" and clauses[-1] and clauses[-1][-1].text == "close":
            clauses[-1][-1] = clauses[-1][-1]._replace(text="close-up")
        elif token not in HEDGES and any(map(str.isalnum, token)):
            clauses[-1].append(Word(token, "", place, "," in gap))
    quotations = [quotation for quotation in quoted.values() if quotation.places]
    return Reading([_tagged(clause) for clause in clauses if clause], quotations)
