"""--clean: taking away what a chat model wrote around its captions."""

from __future__ import annotations

import json
import logging
import re
from collections.abc import Callable, Sequence

from blindcap.reading.captions import Captions
from blindcap.reading.prompts import OPENING, echoed_prompt
from blindcap.support.errors import counted

logger = logging.getLogger(__name__)

VERSION = 1  # For the signature. Raised whenever a rule changes.

_REASONING = "(?:think|thinking|thought|reasoning)"
REASONING_OPENS = re.compile(rf"(?i)[<◁\[]{_REASONING}[>▷\]]")
REASONING_CLOSES = re.compile(rf"(?i)[<◁\[]/{_REASONING}[>▷\]]")
_MODELS_TURN = re.compile(
    r"<\|im_start\|>assistant|<[|｜]assistant[|｜]>|<start_of_turn>model|\[/INST\]"
    r"|<\|start_header_id\|>assistant<\|end_header_id\|>|### ?(?:Response|Assistant):"
    r"|(?-i:\bASSISTANT:|\bAssistant:)|(?:^|\n|(?<=[.?!]))(?:assistant|model) *\n",
    re.IGNORECASE,
)
_USERS_TURN = re.compile(
    r"\bUSER:|\b(?:User|Human):|<\|im_start\|>user|<start_of_turn>user|\[INST\]"
)
_END_OF_TURN = re.compile(r"</s>|<\|(?:im_end|eot_id|endoftext|end)\|>|<end_of_turn>|<eos>")
_CHAT_TOKEN = re.compile(
    r"(?!(?i:<unk(?:nown)?>|\[unk\]))"
    r"(?:[<◁][/|｜]{0,2}[^\W\d][\w▁:-]*[/|｜]?[>▷]|\[/?[A-Z_]{3,}\]"
    r"|(?i:\[(?:cls|sep|pad|mask|eos|/?inst)\]|\b(?:start|end)seq\b))"
    r"|(?:\x1b|\\x1b|\\033|\\u001b)\[[0-9;]*[A-Za-z]"
)
# Each pattern of Markdown, and what stays of it.
_MARKDOWN = [
    (re.compile(pattern), kept)
    for pattern, kept in (
        (r"(?m)^\s*```\w*\s*$|^\s*([-*_=] ?){3,}\s*$|^[\s|:-]*\|[\s|:-]*$", ""),
        (r"(?m)^[ \t]*(?:#{1,6} +|> +|[-*+•] +|\d{1,2}[.)] +(?=\S))+", ""),
        (r"!?\[([^\[\]]+)\]\([^()\s]+\)", r"\1"),
        (r"\*{2,3}|`+|(?<!\w)__|__(?!\w)", ""),
        (r"(?<![\w*])([*_])(?=\S)([^*_\n]+?)(?<=\S)\1(?![\w*])", r"\2"),
        (r"(?m)(?<!\S)\|(?!\S)", " "),
        (r"\\(?:boxed|text|textbf)\{([^{}]*)\}", r"\1"),
    )
]
_MOST_PROMPT_SENTENCES = 8


def answer_after_reasoning(text: str) -> str:
    """The last <answer>, or else all but the reasoning. Reasoning that never ends is no answer."""
    spoken = REASONING_OPENS.split(REASONING_CLOSES.split(text)[-1])[0]
    return re.split("(?i)</answer>", re.split("(?i)<answer>", spoken)[-1])[0]


def _models_turn(text: str) -> str:
    """Of a whole chat, the model's first reply."""
    begun = _MODELS_TURN.search(text)
    if not begun:
        return text
    asked = _USERS_TURN.search(text)
    # A model may answer without an echo, and then go on to invent the next turn.
    before = text[: asked.start()] if asked and asked.start() < begun.start() else ""
    if _END_OF_TURN.search(before) and not re.match(r"\s*(<|system\b)", before):
        return before
    return _USERS_TURN.split(text[begun.end() :])[0]


def _without_chat_tokens(text: str) -> str:
    """What follows the end of the model's turn is not its answer."""
    parts = (_CHAT_TOKEN.sub(" ", part) for part in _END_OF_TURN.split(text))
    return next((part for part in parts if part.strip()), "")


def _without_markdown(text: str) -> str:
    for pattern, kept in _MARKDOWN:
        text = pattern.sub(kept, text)
    try:
        wrapped = json.loads(text) if text.lstrip().startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return text
    values = list(wrapped.values()) if isinstance(wrapped, dict) else wrapped or []
    return values[0] if len(values) == 1 and isinstance(values[0], str) else text


def without_markup(text: str) -> str:
    """One caption under the rules that need no other caption."""
    return _without_markdown(_without_chat_tokens(answer_after_reasoning(_models_turn(text))))


def _without_shared_prompt(texts: Sequence[str], is_english: bool) -> list[str]:
    """A prompt is taken off sentence by sentence, while the captions' opening reads as one."""
    texts = list(texts)
    for _ in range(_MOST_PROMPT_SENTENCES):
        distinct = list(dict.fromkeys(texts))
        prompt = echoed_prompt(distinct, is_english)
        if not prompt:
            break
        spelled = re.compile(r"\s*" + r"\s+".join(map(re.escape, prompt.split())) + r"(?!\w)\s*")
        for index, text in enumerate(texts):
            opening = OPENING.match(text)
            if prompt.endswith("?") and opening and opening[1].endswith("?"):
                texts[index] = text[opening.end(1) :].lstrip()
            elif echo := spelled.match(text):
                texts[index] = text[echo.end() :]
    return texts


def clean(captions: Captions, language: str) -> None:
    """In place. It says how many captions each rule changed, and notes that in `cleaned`."""

    def each(rule: Callable[[str], str]) -> Callable[[Sequence[str]], list[str]]:
        return lambda texts: list(map(rule, texts))

    steps = [
        ("echoed_prompt", each(_models_turn)),
        ("reasoning", each(answer_after_reasoning)),
        ("chat_tokens", each(_without_chat_tokens)),
        ("markdown", each(_without_markdown)),
        ("echoed_prompt", lambda texts: _without_shared_prompt(texts, language == "en")),
    ]
    texts = list(captions.texts())
    changed: dict[str, set[int]] = {name: set() for name, _ in steps}
    for name, step in steps:
        for index, text in enumerate(step(texts)):
            if text.strip() != texts[index].strip():
                changed[name].add(index)
                texts[index] = text.strip()
    remaining = iter(texts)
    for group in captions.by_image.values():
        group[:] = [next(remaining) for _ in group]
    captions.cleaned = {name: len(indices) for name, indices in changed.items()}
    logger.info("%s: %s", captions.source, cleaning_in_words(captions.cleaned))


def cleaning_in_words(counts: dict[str, int]) -> str:
    return (
        f"--clean removed an echoed prompt from {counted(counts['echoed_prompt'], 'caption')}, "
        f"reasoning from {counts['reasoning']:,}, chat tokens from {counts['chat_tokens']:,} and "
        f"Markdown from {counts['markdown']:,}."
    )
