"""Marks that a model writes among its words: special tokens, boxes and Markdown."""

from __future__ import annotations

import re
from ast import literal_eval
from contextlib import suppress

from blindcap.reading.cells import parse_literal

END_OF_TURN = re.compile(
    r"</s>|<eos>|<end_of_(?:turn|utterance)>|<turn\|>|<｜end▁of▁sentence｜>"
    r"|<\|(?:im_end|eot_id|eot|endoftext|end_of_text|end|return)\|>"
)
# A lone <STOP> or [EXIT] may be what a sign says, and <unk> is the system's own error.
_TOKEN = re.compile(
    r"<[|｜][^<>\s]{1,40}>|<[^<>\s]{1,40}[|｜]>"
    r"|</[^\W\d][\w:-]*>|<[A-Za-z]+(?:[_-][^\W_]+)+>|<[a-z]+ ?/>"
    r"|(?i:<(?:s|pad|[bes]os|start|end|cls|sep|mask|image\d*|img|br|grounding|caption)>)"
    r"|\[/?(?:CLS|SEP|PAD|MASK|[BES]OS|INST|IMG|SEG)\]|\b(?:start|end)seq\b"
    r"|\A[bs]os (?=.* eos\Z)| eos\Z|(?:\\n)+\Z"
    r"|(?:\x1b|\\x1b|\\033|\\u001b)\[[0-9;]*[A-Za-z]"
)
_CLOSING_TAG = re.compile(r"[<\[]/([^\W\d][\w:-]{0,40})[>\]]")

_NUMBER = r"\d+(?:\.\d+)?"
_POINT = rf"[\[(]\s*{_NUMBER}\s*,\s*{_NUMBER}\s*[\])]"
_FOUR = rf"\s*{_NUMBER}(?:(?:\s*,\s*|\s+){_NUMBER}){{3}}\s*"
_BOX = re.compile(
    # Tags that hold nothing but numbers, as Qwen's, InternVL's, DeepSeek's and Kosmos's do.
    r"<\|?(?:b?box|quad|det|points?|loc|region|coords?|roi)(?:_start)?\|?>[\d\s.,;()\[\]]*"
    r"(?:<\|?/\w+\|?>|<\|\w+_end\|>|$)"
    # A token for each coordinate, as PaliGemma's, Florence's and MiniGPT's.
    r"|\{?(?:<(?:loc|seg|bin|patch_index|[xy])_?\d[\d.]*>)+\}?|\{?(?:\|?<\d{1,4}>){2,}\}?|<delim>"
    # Bare numbers, as CogVLM's, Shikra's and LLaVA's.
    rf"|\[\[{_FOUR}(?:(?:;|\]\s*,?\s*\[){_FOUR})*\]\]"
    rf"|\[{_FOUR}(?:;{_FOUR})+\]"
    rf"|\[?{_POINT}\s*,\s*{_POINT}\]?"
    rf"|\[\s*0\.\d+\s*,\s*0\.\d+\s*\]|\[\[\s*{_NUMBER}\s*,\s*{_NUMBER}\s*\]\]"
    rf"|[\[(]\s*(?:(?:[xy]_?(?:\d|min|max)?)\s*[=:]\s*{_NUMBER}[\s,]*){{2,4}}[\])]"
    # Objects of JSON, as Qwen's and Gemini's.
    r'|\[?(?:\s{0,9}\{[^{}]*"(?:b?box|point)(?:_2d)?":[^{}]*\},?)+(?:\s*\])?'
)
_FOUR_IN_BRACKETS = re.compile(rf" ?[\[(]{_FOUR}[\])]")

# Plain text has numbered lines and stars too, so only one of these shows that it is Markdown.
_IS_MARKDOWN = re.compile(
    r"(?<![\w*])\*{2,3}[^\s*]|```|\]\(\S+\)|\\(?:boxed|text|textbf)\{"
    r"|^ *#{1,6} +\S|^[ |:]*-{3}[ |:-]*\|"
    r"|\A> |^ *[*•] +\S|^[*_`][^\n*_`]+[*_`]$",
    re.MULTILINE,
)
# Each pattern of Markdown, and what stays of it.
_MARKDOWN = [
    (re.compile(pattern), kept)
    for pattern, kept in (
        (r"(?m)^ *```\w* *$|^ *([-*_=] ?){3,} *$|^[ :-]*\|[ |:-]*$", ""),
        (r"(?m)^[ \t]*(?:#{1,6} +|> +|[-*+•] +|\d{1,2}[.)] +(?=\S))+", ""),
        (r"!?\[([^\[\]]+)\]\([^()\s]+\)", r"\1"),
        (r"\*{2,3}|`+|(?<!\w)__|__(?!\w)", ""),
        (r"(?<![\w*])([*_])(?=\S)([^*_\n]+?)(?<=\S)\1(?![\w*])", r"\2"),
        (r"(?<!\S)\|(?!\S)", " "),
        (r"\\(?:text|textbf)\{([^{}]*)\}", r"\1"),
        (r"\\boxed\{([^{}]*)\}", r"\1"),
    )
]
_FENCE = re.compile(r"^\s*```\w*|```\s*$")
_STRING = r"""(?P<string>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
# As Python prints bytes, or a client's message.
_PRINTED = re.compile(rf"(?P<bytes>b(?=['\"].*['\"]\Z))?(?(bytes)|(?:\w+\()?content=){_STRING}")


def out_of_print(text: str) -> str:
    """
    >>> out_of_print("AIMessage(content='A dog.', id=7)"), out_of_print("▁a ▁pup py")
    ('A dog.', ' a puppy')
    """
    if text.startswith("▁"):  # SentencePiece's pieces.
        return text.replace(" ", "").replace("▁", " ")
    if printed := _PRINTED.match(text):
        with suppress(ValueError, SyntaxError):
            value = literal_eval((printed["bytes"] or "") + printed["string"])
            return value.decode() if isinstance(value, bytes) else str(value)
    return text


def without_boxes(text: str) -> str:
    """
    >>> without_boxes("A cat [[40,110,520,690]] sleeps<loc_12><loc_7>.")
    'A cat sleeps.'
    """
    text = _without(_BOX, text)
    return _FOUR_IN_BRACKETS.sub(lambda found: "" if _is_box(found[0]) else found[0], text)


def _is_box(listing: str) -> bool:
    """Four numbers may also be the keys of a keypad, banknotes, prices or years."""
    numbers = list(map(float, re.findall(_NUMBER, listing)))
    is_series = numbers == sorted(numbers) and (1 < numbers[-1] <= 100 or numbers[0] > 1000)
    return not is_series and not 1 < max(numbers) < 10


def without_tokens(text: str) -> str:
    """Special tokens and pairs of tags. What follows the end of the turn is no answer."""
    for name in set(_CLOSING_TAG.findall(text)) - {"s"}:
        pair = re.compile(rf"</?{re.escape(name)}(?: [^<>]*)?>|\[/?{re.escape(name)}\]")
        text = _without(pair, text)
    turns = (_without(_TOKEN, turn) for turn in END_OF_TURN.split(text))
    return next((turn for turn in turns if turn.strip()), "")


def _without(pattern: re.Pattern[str], text: str) -> str:
    """A space stays where the mark stood between words."""
    first, *others = pattern.split(text)
    parts = [first.rstrip(" ")] if others else [first]
    for part in filter(None, (other.strip(" ") for other in others)):
        parts.append(part if part[0] in ".,;:!?'’\n" else f" {part}")
    return "".join(parts)


def without_markdown(text: str) -> str:
    """The words stay."""
    if _IS_MARKDOWN.search(text):
        for pattern, kept in _MARKDOWN:
            text = pattern.sub(kept, text)
    return text


def out_of_json(text: str) -> str:
    """The one text that a list or an object holds, or the one that it calls its caption."""
    inside = _FENCE.sub("", text).strip() if "```" in text else text.strip()
    value = parse_literal(inside) if inside.startswith(("{", "[")) else None
    while isinstance(value, list | dict):
        if isinstance(value, dict):
            named = [value[key] for key in value if str(key).lower() in ("caption", "description")]
            value = named or list(value.values())
        value = value[0] if len(value) == 1 else None
    return value if isinstance(value, str) else text
