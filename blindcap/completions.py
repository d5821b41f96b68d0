"""Rewards for a language model's completions, in the forms that TRL and ms-swift take."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from blindcap.reading.cleaning import clean_caption
from blindcap.reading.reasoning import (
    REASONING_CLOSES,
    REASONING_OPENS,
    closes_unopened_reasoning,
    has_unmarked_reasoning,
)
from blindcap.reading.replies import is_thought
from blindcap.support.errors import BlindcapError, excerpt
from blindcap.support.notices import warn

# What a chat template writes where the model's own turn begins.
_MODELS_TURN = re.compile(r"(?i)(?:assistant|model|response|/inst|end_header_id)\W*$")
# Where TRL's response templates put the reasoning that they took out of the content.
_REASONING_FIELDS = {"reasoning_content", "reasoning", "thinking"}


def _is_messages(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(part, Mapping) for part in value)


def _text_of(completion: Any) -> str:
    """A completion is text, or chat messages of which the assistant's last one counts."""
    if _is_messages(completion):
        replies = [part for part in completion if part.get("role", "assistant") == "assistant"]
        completion = (replies[-1].get("content") if replies else "") or ""
    if _is_messages(completion):
        said = [part for part in completion if not is_thought(part)]
        completion = " ".join(part.get("text") or "" for part in said)
    if not isinstance(completion, str):
        raise BlindcapError(f"The completion {excerpt(completion)} is neither text nor messages.")
    return completion


def leaves_reasoning_open(prompt: Any) -> bool:
    """Whether the prompt ends inside the model's reasoning, and does not merely speak of tags."""
    if _is_messages(prompt):
        is_begun = bool(prompt) and prompt[-1].get("role") == "assistant"
        prompt = f"assistant: {_text_of(prompt)}" if is_begun else ""
    if not isinstance(prompt, str):
        return False
    *before, reasoning = REASONING_OPENS.split(REASONING_CLOSES.split(prompt)[-1])
    return bool(before) and (not reasoning.strip() or bool(_MODELS_TURN.search(before[-1])))


def _has_reasoning_apart(completion: Any) -> bool:
    """Whether the reasoning is already parsed out, so that the content is the answer."""
    if not (_is_messages(completion) and completion):
        return False
    content = completion[-1].get("content")
    has_field = any(completion[-1].get(name) is not None for name in _REASONING_FIELDS)
    return has_field or (_is_messages(content) and any(map(is_thought, content)))


def answer_in(completion: Any, starts_in_reasoning: bool = False) -> str:
    """The caption, cleaned as a file's would be. Reasoning that the length limit cut off gave no
    answer, whoever opened it."""
    text = _text_of(completion)
    is_open = starts_in_reasoning and not _has_reasoning_apart(completion)
    if (is_open and not REASONING_CLOSES.search(text)) or has_unmarked_reasoning(text):
        return ""
    return clean_caption(text).strip()


class RewardFunction:
    """It pickles, and TRL logs its rewards under its name."""

    def __init__(
        self,
        rewards: Callable[[Any, Any], Any],
        column: str,
        name: str,
        starts_in_reasoning: bool | None = None,
    ) -> None:
        self._rewards = rewards
        self._column = column  # Of the dataset. It holds the images' ids, or their references.
        self._starts_in_reasoning = starts_in_reasoning
        self._has_warned = False
        self.__name__ = name

    def __call__(
        self, prompts: Any = None, completions: Sequence[Any] | None = None, **columns: Any
    ) -> list[float | None]:
        """None stands for a caption that got no score. TRL leaves those out."""
        if completions is None:  # ms-swift passes the completions first, and no prompts.
            completions = prompts or []
            prompts = None
        if self._column not in columns:
            raise BlindcapError(
                f"The dataset has no column {self._column!r}. Name the one with the image ids, as "
                "in reward_function(id_column=...), or give its reference_column instead."
            )
        answers = list(map(answer_in, completions, self._openings(prompts, completions)))
        rewards = self._rewards(columns[self._column], answers).tolist()
        return [None if math.isnan(reward) else reward for reward in rewards]

    def _openings(self, prompts: Any, completions: Sequence[Any]) -> list[bool]:
        """For each completion, whether it starts inside reasoning."""
        if self._starts_in_reasoning is not None:
            return [self._starts_in_reasoning] * len(completions)
        if prompts is None or len(prompts) != len(completions):
            prompts = [None] * len(completions)
        are_open = list(map(leaves_reasoning_open, prompts))
        for completion, is_open in zip(completions, are_open, strict=True):
            if not (is_open or self._has_warned) and closes_unopened_reasoning(
                _text_of(completion)
            ):
                self._has_warned = True
                warn(
                    "A completion ends reasoning that it did not open, so the chat template "
                    "probably opens it. Reasoning that is cut off would then be rewarded as a "
                    "caption. If so, use reward_function(starts_in_reasoning=True)."
                )
        return are_open
