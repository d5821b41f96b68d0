"""The rules of Penn Treebank tokenization, for text that is more than plain words.

At each position the rule that reads furthest wins, counting the context that it looks at after its
token. Ties go to the earlier rule.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from blindcap.text import lexicon

# No rule reads further than this, which keeps the time linear on any input.
LONGEST_TOKEN = 400


class Rule(NamedTuple):
    first: str  # Matches the characters that the token can start with.
    token: str
    context: str = ""
    spell: Callable[[str], str] = str


def _any_of(words: Iterable[str]) -> str:
    return "(?:" + "|".join(map(re.escape, sorted(words, key=len, reverse=True))) + ")"


def _caseless(words: Iterable[str]) -> str:
    return f"(?i:{_any_of(words)})"


def _capitalized(words: Iterable[str]) -> str:
    return "(?:" + "|".join(f"{word[0]}(?i:{re.escape(word[1:])})" for word in words) + ")"


def _ascii_quotes(token: str) -> str:
    return "".join(lexicon.QUOTES.get(char, char) for char in token.replace("&apos;", "'"))


def _without_soft_hyphens(token: str) -> str:
    return token.replace("\u00ad", "") or "-"


def _unbroken(token: str) -> str:
    return token.replace(" ", "\u00a0")


def _named_parentheses(token: str) -> str:
    return _unbroken(token).replace("(", "-lrb-").replace(")", "-rrb-")


def _plain_ampersands(token: str) -> str:
    return re.sub("(?i)&amp;", "&", token)


# Python counts fractions, superscripts and numerals such as Ⅳ as word characters.
_NO_LETTER = (
    "\u00b2\u00b3\u00b9\u00bc-\u00be\u2070\u2074-\u2089\u2150-\u2182\u2460-\u2793\u3007"
    "\U00010000-\U0010ffff"
)
_ALPHA = rf"[^\W\d_{_NO_LETTER}]"
_ALNUM = rf"[^\W_{_NO_LETTER}]"
_EXTRA = rf"[{lexicon.MARKS}]|&[aeiouAEIOU](?:acute|grave|uml);"
_LETTER = f"(?:{_ALPHA}|{_EXTRA})"
_LETTER_OR_DIGIT = f"(?:{_ALNUM}|{_EXTRA})"
_WORD_START = rf"[\w&{lexicon.MARKS}]"
_SPACE = r"[ \t\n\u00a0\u2000-\u200a\u3000]"
_APOSTROPHE = "(?:['\u0092\u2019]|&apos;)"
_APOSTROPHE_START = "['\u0092\u2019&]"
_APOSTROPHE_LIKE = "(?:['\u0092\u2019`\u0091\u2018\u201b]|&apos;)"
_WORD = f"{_LETTER}{_LETTER_OR_DIGIT}*(?:[.!?]{_LETTER}{_LETTER_OR_DIGIT}*)*"
_CLITIC = f"{_APOSTROPHE}(?i:[msd]|re|ve|ll)"
_NEGATION = f"[nN]{_APOSTROPHE_LIKE}[tT]"
_INITIALS = r"[A-Za-z](?:\.[A-Za-z])+"
_ACRONYM = rf"(?:(?i:(?:canada|sino|korean|eu|japan|non)-u\.s|u\.s\.-u\.(?:k|s\.s\.r))|{_INITIALS})"
_PART = f"(?:[dDoOlL]{_APOSTROPHE_LIKE}{_ALNUM})?{_ALNUM}+"
_COMPOUND = f"{_PART}(?:[-_\u058a\u2010\u2011]{_PART})*"
_DOTTED_COMPOUND = rf"[A-Za-z0-9][A-Za-z0-9.,\u00ad]*(?:-(?:{_INITIALS}\.|[A-Za-z0-9\u00ad]+))+"
_COMPANY = r"[A-Z]+(?:(?:&(?i:amp);|[+&])[A-Z]+)+"
_SLASH_PART = "[A-Za-z0-9]+(?:-[A-Za-z]+){0,2}"
_MID_SENTENCE = "[,;:\u3001]"
_NAME = "[A-Za-z][A-Za-z0-9_:.-]*"
_MARKUP = (
    rf"<(?:[!?][A-Za-z-][^>\n]*|{_NAME}(?: +{_NAME}(?: *= *(?:'[^']*'|\"[^\"]*\"))?)* */?"
    rf"|/{_NAME}) *>"
)
_URL_END = r"[^ \t\n\"<>|.!?(){},-]"
_URL_PATH = rf"(?:/[^ \t\n\"<>|()]+{_URL_END})?"
_MAIL_HOST = r"[^ \t\n\"<>|(){}.\u00a0]+"
_CLOSING = (
    f"(?:{_caseless(lexicon.CLOSING_ABBREVIATIONS)}"
    f"|{_capitalized(lexicon.CAPITALIZED_ABBREVIATIONS)})"
)
_STARTER = f"(?:{_capitalized(lexicon.SENTENCE_STARTERS)}|{_MARKUP})"
_NEXT_SENTENCE = rf"(?:{_SPACE}*\n|{_SPACE}+{_STARTER}{_SPACE})"
_QUOTE = "[`\u2018-\u201f\u0091-\u0094\u2039\u203a\u00ab\u00bb]"
_EYE = "[-^x=~<>']"
_RAISED, _LOWERED = "[\u2070\u00b9\u00b2\u00b3\u2074-\u2079]", "[\u2080-\u2089]"

_RULES = (
    Rule("[cCfF]", r"[cC]\+\+|[cCfF]#"),
    *(Rule("[cCgGlLwW]", f"(?i:{w[:3]})", f"(?i:{w[3:]})") for w in lexicon.FUSED_WORDS),
    Rule("'", "'[tT]", "(?i:is|was)"),
    Rule("<", _MARKUP, spell=_unbroken),
    Rule(r"[&\W]", "&(?i:md|mdash|ndash);|[\u0096\u0097\u2013-\u2015]", spell=lambda _: "--"),
    Rule("&", "&(?i:amp);", spell=_plain_ampersands),
    Rule("&", "&(?i:ht|tl|ur|lr|qc|ql|qr|odq|cdq|#[0-9]+);"),
    # Words, and what is split off them.
    Rule(_WORD_START, _WORD, _CLITIC, _without_soft_hyphens),
    Rule("[A-Za-z]", "[A-Za-z\u00ad]*[A-MO-Za-mo-z]\u00ad*", _NEGATION, _without_soft_hyphens),
    Rule(_WORD_START, _WORD, spell=_without_soft_hyphens),
    # Words that keep their apostrophe.
    Rule(_APOSTROPHE_START, f"{_APOSTROPHE}(?i:n{_APOSTROPHE}|em|till?|cause|[2-9]0s)"),
    Rule(_APOSTROPHE_START, "(?:[\u0092\u2019]|&apos;)[nN]"),
    Rule("'", "'[nN](?=[ \t\n\u00a0])"),
    Rule(_APOSTROPHE_START, f"{_APOSTROPHE}[0-9][0-9]", _SPACE),
    Rule("[A-Za-z]", f"(?i:[ldj]|dunkin|somethin|ol){_APOSTROPHE}"),
    Rule("[A-Zn]", f"[A-HJ-XZn]{_APOSTROPHE_LIKE}{_ALPHA}{{2,}}"),
    Rule(r"\w", f"{_ALPHA}+[aeiouyAEIOUY]{_APOSTROPHE_LIKE}[aeiouA-Z]{_ALPHA}*"),
    Rule("[A-Za-z]", _caseless("cont'd. nor'easter c'mon e'er s'mores ev'ry li'l nat'l".split())),
    Rule("[oO]", f"[oO]{_APOSTROPHE_LIKE}[oO]"),
    Rule("[yY]", f"[yY]{_APOSTROPHE}", _ALPHA),
    # Addresses.
    Rule("[hH]", rf"(?i:https?)://[^ \t\n\"<>|(){{}}]+{_URL_END}"),
    Rule("[wW]", rf"(?i:www)\.(?:[^ \t\n\"<>|.!?(){{}},]+\.)+[a-zA-Z]{{2,4}}{_URL_PATH}"),
    Rule(".", rf"(?:[^ \t\n\"`'<>|.!?(){{}},-_$]+\.)+(?i:com|net|org|edu){_URL_PATH}"),
    Rule(
        "[<A-Za-z0-9]",
        rf"<?[A-Za-z0-9][^ \t\n\"<>|(){{}}\u00a0]*@(?:{_MAIL_HOST}\.)*{_MAIL_HOST}>?",
    ),
    Rule("[@#]", f"@[A-Za-z_][A-Za-z_0-9]*|#{_LETTER}+"),
    Rule(_APOSTROPHE_START, _CLITIC, "[^A-Za-z]", _ascii_quotes),
    Rule("[nN]", _NEGATION, "[^A-Za-z]", _ascii_quotes),
    # Numbers.
    Rule(r"\d", r"\d{1,2}[-/]\d{1,2}[-/]\d{2,4}"),
    Rule(
        r"[-+.:,\d]",
        r"[-+]?(?:\d*(?:[.:,\u00ad\u066b\u066c]\d+)+|\d+)",
        spell=_without_soft_hyphens,
    ),
    Rule("[^ -~]", f"[\u207a\u207b\u208a\u208b]?(?:{_RAISED}+|{_LOWERED}+)"),
    Rule(r"\d", r"(?:\d{1,4}[- \u00a0])?\d{1,4}(?:\\?/|\u2044)\d{1,4}", spell=_unbroken),
    Rule(
        "[-A-Za-z]",
        rf"(?i:-[lr][rcs]b-|c\.d\.s|pro-|anti-|s&(?:amp;)?(?:p-500|ls)"
        rf"|cap{_APOSTROPHE}n|c{_APOSTROPHE}est)",
        spell=_plain_ampersands,
    ),
    Rule("[A-Za-z0-9]", rf"{_SLASH_PART}(?:\\?/{_SLASH_PART}){{1,2}}"),
    Rule("[A-Z$]", r"[A-Z]*\$"),
    # Periods that stay.
    Rule("[A-Za-z]", "[A-Za-z]", rf"\.{_NEXT_SENTENCE}"),
    Rule("[A-Za-z]", rf"{_caseless(lexicon.NUMBER_ABBREVIATIONS)}\.", rf"{_SPACE}?\d"),
    Rule("[A-Za-z]", rf"{_CLOSING}\.", "(?s:..?)"),
    Rule("[A-Za-z]", rf"(?:{_ACRONYM}|{_caseless(lexicon.OPENING_ABBREVIATIONS)}|[A-Za-z])\."),
    Rule("[A-Za-z]", _ACRONYM, _SPACE),
    Rule(
        _WORD_START,
        rf"{_LETTER_OR_DIGIT}+(?:\.{_LETTER_OR_DIGIT}+)*\.{_caseless(lexicon.FILE_EXTENSIONS)}",
        f"(?:{_SPACE}|[.?!,])",
    ),
    Rule(_WORD_START, rf"{_WORD}\.", _MID_SENTENCE, _without_soft_hyphens),
    Rule(
        "[(+0-9]",
        r"(?:\([0-9]{2,3}\)[ \u00a0]?|\+{0,2}(?:[0-9]{2,4}[- \u00a0])?[0-9]{2,4}[- \u00a0])"
        r"[0-9]{3,4}[- \u00a0]?[0-9]{3,5}"
        r"|(?:\+{0,2}[0-9]{2,4}\.)?[0-9]{2,4}\.[0-9]{3,4}\.[0-9]{3,5}",
        spell=_named_parentheses,
    ),
    # Punctuation.
    Rule('["&]', '"|&(?i:quot);', spell=lambda _: "''"),
    Rule("&", "&(?i:lt);", spell=lambda _: "<"),
    Rule("&", "&(?i:gt);", spell=lambda _: ">"),
    Rule("&", "&(?i:nbsp);", spell=lambda _: ""),
    Rule("[<>:;=]", r"[<>]?[:;=][-o*']?[()DPdpO\\{@|\[\]]", "[^A-Za-z0-9]", _named_parentheses),
    Rule(
        r"[-^x=~<>'(]",
        rf"{_EYE}_{_EYE}|\({_EYE}[_.]?{_EYE}\)|\([\^x=~<>']-[\^x=~<>'`]\)",
        spell=_named_parentheses,
    ),
    Rule("-", "-+", spell=lambda token: "--" if len(token) in (3, 4) else token),
    Rule("[.\u2026]", r"\.{3,5}|(?:\.[ \u00a0]){2,4}\.|\u2026", spell=lambda _: "..."),
    Rule(r"[@#_*?!\\]", r"@+|#+|_+|\*+|(?:\\\*){1,3}|[?!]+"),
    # Hyphenated words.
    Rule("[A-Za-z0-9]", rf"{_DOTTED_COMPOUND}\.", _MID_SENTENCE, _without_soft_hyphens),
    Rule("[A-Za-z0-9]", _DOTTED_COMPOUND, spell=_without_soft_hyphens),
    Rule(r"\w", rf"{_COMPOUND}\.", _MID_SENTENCE),
    Rule(r"\w", _COMPOUND),
    Rule("[A-Z]", rf"{_COMPANY}\.", _MID_SENTENCE, _plain_ampersands),
    Rule("[A-Z]", _COMPANY, spell=_plain_ampersands),
    # Quotation marks and single characters.
    Rule("'", "'", "[A-Za-z][^ \t\n\u00a0]"),
    Rule(_APOSTROPHE_START, _CLITIC, spell=_ascii_quotes),
    Rule("[nN]", _NEGATION, spell=_ascii_quotes),
    Rule(r"\W", f"''|{_QUOTE}{{1,2}}|{_APOSTROPHE}", spell=_ascii_quotes),
    Rule("[<>]", "<<|>>"),
    Rule(".", _any_of(lexicon.RESPELLED), spell=lexicon.RESPELLED.__getitem__),
    Rule(r"[^A-Za-z0-9]", f"[{lexicon.SYMBOLS}]"),
)


@cache
def _rules_starting_with(char: str) -> list[tuple[re.Pattern[str], Callable[[str], str]]]:
    return [
        (re.compile(f"({rule.token}){rule.context}"), rule.spell)
        for rule in _RULES
        if re.match(rule.first, char)
    ]


def next_token(text: str, start: int) -> tuple[str, int]:
    """The token at `start` and the position after it. A deleted character gives "".

    `text` is one caption, closed by a newline.
    """
    best, furthest, spelling = None, start, _RULES[0].spell
    for pattern, spell in _rules_starting_with(text[start]):
        match = pattern.match(text, start, start + LONGEST_TOKEN)
        if match and match.end() > furthest:
            best, furthest, spelling = match, match.end(), spell
    if best is None:
        return "", start + 1
    return spelling(best.group(1)), best.end(1)
