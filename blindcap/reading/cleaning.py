"""Taking away what a chat model wrote around its captions. An ordinary caption stays as it is."""

from __future__ import annotations

import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from blindcap.reading import markup, prompts, reasoning
from blindcap.reading.captions import Captions
from blindcap.reading.formats.tagged import TaggedCaption
from blindcap.support.errors import BlindcapError, counted, excerpt, listed

logger = logging.getLogger(__name__)

VERSION = 2  # For the signature. Raised whenever a rule changes.

# In their order: the name that counts a rule, the rule, and marks of which it needs one, if any.
# Looking for those is many times faster than the rule.
_RULES = (
    ("chat_tokens", markup.out_of_print, ("b'", 'b"', "content=", "▁")),
    ("echoed_prompt", prompts.models_turn, ("<", "[", ":", "assistant", "\nmodel")),
    ("reasoning", reasoning.answer_after_reasoning, reasoning.MARKS),
    ("markdown", markup.out_of_json, ("{", "[")),
    ("boxes", markup.without_boxes, ("<", "[", "(", "{")),
    ("chat_tokens", markup.without_tokens, ("<", "[", "seq", "eos", "\\n")),
    ("echoed_prompt", prompts.without_request, ()),
    ("lead_in", prompts.without_pleasantries, ()),
    ("markdown", markup.out_of_json, ("{", "[")),
    ("markdown", markup.without_markdown, ("*", "#", "`", "_", "|", "•", "> ", "](", "\\")),
)
_IN_WORDS = {
    "echoed_prompt": "an echoed prompt",
    "reasoning": "reasoning",
    "lead_in": "a lead-in or closing remark",
    "boxes": "box coordinates",
    "chat_tokens": "special tokens",
    "markdown": "Markdown",
}
# No rule changes a text that has none of these marks, and none of these openings.
_MARKS = re.compile(r"[\n<>◁▁=\[({*•#`_\\:：?!\x1b]")
_WORDS = ("seq", " eos", "assistantfinal", " know ", "ope th")
_OPENINGS = re.compile(
    r"(?i)\s*(?:analysis|assistant|final|sure|certainly|of course|absolutely|ok|alright|no problem"
    r"|got it|here|I\b|a photography|please|can you|could you|\w+ly |describe|caption|write"
    r"|generate|provide|give|summari|explain|tell|b['\"])"
)
_MOST_PROMPT_SENTENCES = 8


def _is_ordinary(text: str) -> bool:
    is_suspect = _MARKS.search(text) or _OPENINGS.match(text) or any(w in text for w in _WORDS)
    return not is_suspect or isinstance(text, TaggedCaption)


def _by_rules(text: str) -> tuple[str, set[str]]:
    """The caption, and the rules that changed it."""
    used = set()
    for name, rule, marks in () if _is_ordinary(text) else _RULES:
        may_apply = not marks or any(mark in text for mark in marks)
        if may_apply and (shorter := rule(text).strip()) != text.strip():
            used.add(name)
            text = shorter
    return text, used


def clean_caption(text: str) -> str:
    """One caption, under the rules that need no other.

    >>> clean_caption("<think>A cat?</think>Here is a caption: **A dog** [[1,2,30,40]] runs.")
    'A dog runs.'
    """
    return _by_rules(text)[0]


def cleaned(captions: Captions, prompt_of: Mapping[str, object]) -> Captions:
    """`prompt_of` has the prompt of each caption whose record gives one."""
    typed = list(dict.fromkeys(captions.texts()))
    starts_in_reasoning = _starts_in_reasoning(typed)
    texts, rules = {}, {}
    for text in typed:
        prompt = prompt_of.get(text)
        is_echo = isinstance(prompt, str) and len(prompt.split()) > 1 and text.startswith(prompt)
        texts[text], rules[text] = _by_rules(text[len(str(prompt)) :].strip() if is_echo else text)
        if is_echo:
            rules[text].add("echoed_prompt")
        if starts_in_reasoning and text.strip() and "reasoning" not in rules[text]:
            texts[text], rules[text] = "", {"reasoning"}
        elif reasoning.has_unmarked_reasoning(text) and texts[text]:
            raise BlindcapError(
                f"{captions.source}: {excerpt(text)} begins with a model's reasoning, and nothing "
                "marks where that ends. Decode the output with its special tokens, or keep only "
                "the answers. To score the text as it is, add --no-clean."
            )
    for _ in range(_MOST_PROMPT_SENTENCES):
        if not (shared := prompts.shared_prompt(list(texts.values()))):
            break
        for text in (text for text in typed if texts[text].lstrip().startswith(shared)):
            texts[text] = clean_caption(texts[text].lstrip().removeprefix(shared).strip())
            rules[text].add("echoed_prompt")
    return _with_texts(captions, texts, rules) if any(rules.values()) else captions


def _starts_in_reasoning(texts: Sequence[str]) -> bool:
    """If the chat template opened the reasoning, a text that never closes it was cut off."""
    marked = (text for text in texts if "<" in text or "◁" in text or "[/" in text)
    return 2 * sum(map(reasoning.closes_unopened_reasoning, marked)) > len(texts)


def _with_texts(
    captions: Captions, texts: Mapping[str, str], rules: Mapping[str, set[str]]
) -> Captions:
    used = Counter(name for text in captions.texts() for name in rules[text])
    counts = {name: used[name] for name in _IN_WORDS}
    logger.info("%s: %s", captions.source, cleaning_in_words(counts))
    return replace(
        captions,
        by_image={image: [texts[t] for t in group] for image, group in captions.by_image.items()},
        cleaned=counts,
        reached_limit=frozenset(texts[text] for text in captions.reached_limit),
    )


def cleaning_in_words(counts: Mapping[str, int]) -> str:
    """
    >>> cleaning_in_words({"reasoning": 1200, "boxes": 0, "markdown": 1})
    'Cleaning removed reasoning from 1,200 captions and Markdown from 1 caption.'
    """
    removed = [f"{_IN_WORDS[k]} from {counted(n, 'caption')}" for k, n in counts.items() if n]
    return f"Cleaning removed {listed(removed) or 'nothing'}."
