"""A model's answer, without the reasoning that comes before it."""

from __future__ import annotations

import re

_WORD = "think(?:ing)?|thoughts?|reason(?:ing)?|analysis|scratchpad|reflection|inner_monologue"
# Most families name the channel in a tag: <think>, <seed:think>, [THINK], <|begin_of_thought|>.
REASONING_OPENS = re.compile(
    rf"(?i:[<◁][|｜]?(?:\w+:|(?:begin|start)_(?:of_)?)?(?:{_WORD})(?:_start|_begin)?[|｜]?[>▷])"
    r"|\[(?i:think|thinking)\]|\[(?:THOUGHT|REASONING)\]"
    r"|<\|channel\|?>\s*(?:thought|analysis|commentary)|<unused94>|<\|inner_prefix\|>"
    # The same channels, once the special tokens are skipped or a program has printed them.
    r"|^\s*(?:assistant)?analysis(?=[A-Z]|\n)|^\s*Thinking\.\.\.\n|^\s*#+ Thinking\s*\n"
    r"|^\s*Here (?:is my thought process|are my reasoning steps):"
)
REASONING_CLOSES = re.compile(
    rf"(?i:[<◁][|｜]?(?:/[|｜]?(?:\w+:)?(?:{_WORD})|end_(?:of_)?(?:{_WORD})|(?:{_WORD})_end)[|｜]?[>▷]"
    rf"|\[/(?:{_WORD})\])"
    r"|<channel\|>|<\|channel\|>final(?:<\|message\|>)?|<unused95>|<\|inner_suffix\|>"
    r"|assistantfinal|^\s*final(?=[A-Z])|\.\.\.done thinking\.|#{1,6} Final Response\s*\n"
    r"|Here is my response:|\[BEGIN FINAL RESPONSE\]"
)
# Reasoning under a heading of plain words, or folded away as a chat's page does it.
_LABELLED = re.compile(
    rf"(?is)\A[\s*#]*(?:{_WORD})\**:.*\n[\s*#]*(?:final )?(?:answer|caption|description|response)"
    r"\**:\**"
    r"|<details[^<>]*(?:reasoning|>\s*<summary>\s*(?:thought|think|reason)).*?(?:</details>|\Z)"
)
# Every text that these patterns change has one of these.
MARKS = ("<", "◁", "[", "#", "analysis", "final", "hinking", "thought", "Here ", ":")
_ANSWER_OPENS = re.compile(r"(?i:<(?:final_)?answer>)|<CONCLUSION>|<\|begin_of_solution\|>")
_ANSWER_CLOSES = re.compile(
    r"(?i:</(?:final_)?answer>)|</CONCLUSION>|<\|end_of_solution\|>|\[END FINAL RESPONSE\]"
)
_CHANNEL_NAME = re.compile(r"\s*thought *\n")  # All that is left of Gemma's tokens.
_MUSING = re.compile(
    r"(?i)[\s*#]*(?:(?:okay|ok|alright|so|hmm|got it|first),? )*"
    r"(?:(?:here['’]s a )?thinking process\b"
    r"|the user (?:wants|asks|asked|is asking|has asked|would like) (?:me|for|an?|to|us)\b"
    r"|(?:I|we) (?:need to|should|must) (?:describe|write|caption|produce|provide|answer|look))"
)
_SUGGESTS_REASONING = re.compile(r"(?i)\b(?:the user|I (?:need|should|will|must)|let me|let's)\b")


def answer_after_reasoning(text: str) -> str:
    """The last <answer>, or else all but the reasoning. Reasoning that never ends is no answer.

    >>> answer_after_reasoning("<think>A cat?</think>A dog."), answer_after_reasoning("<think>A")
    ('A dog.', '')
    """
    text = _LABELLED.sub("", text)
    spoken = REASONING_OPENS.split(REASONING_CLOSES.split(text)[-1])[0]
    answer = _ANSWER_CLOSES.split(_ANSWER_OPENS.split(spoken)[-1])[0]
    name = _CHANNEL_NAME.match(answer)
    return answer[name.end() :] if name else answer


def closes_unopened_reasoning(text: str) -> bool:
    """As where a chat template writes the opening tag into the prompt."""
    closed = REASONING_CLOSES.search(text)
    if not closed or not closed[0].startswith(("<", "◁", "[/")) or "final" in closed[0]:
        return False
    return not REASONING_OPENS.search(text[: closed.start()])


def has_unmarked_reasoning(text: str) -> bool:
    """Whether it starts with reasoning, and nothing shows where that ends."""
    name = _CHANNEL_NAME.match(text)
    is_musing = _SUGGESTS_REASONING.search(text) if name else _MUSING.match(text)
    return bool(is_musing) and not (REASONING_CLOSES.search(text) or _ANSWER_OPENS.search(text))
