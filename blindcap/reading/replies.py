"""A model's answer inside what a server or library returns: batch results, chats, errors."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

# The way in, from a line of OpenAI's, Anthropic's or Gemini's batch results or from a pipeline.
_INNER_KEYS = (
    *("body", "message", "choices", "candidates", "generated_text"),
    *("content", "parts", "output", "text", "value"),
)
_REPLY_KEYS = {"status_code", "generated_text", "promptFeedback", "finish_reason", "stop_reason"}
_REPLY_TYPES = ("succeeded", "errored", "expired", "canceled", "message", "text", "thinking")
_THOUGHT_TYPES = ("thinking", "redacted_thinking", "reasoning", "reasoning_text")
_MODELS_ROLES = ("assistant", "model", "gpt")
_FINISH_KEYS = ("finish_reason", "finishReason", "stop_reason", "done_reason")
LIMIT_REASONS = ("length", "max_tokens", "max_output_tokens")

_FAILURE = re.compile(
    r"""(?ix) \W* (?:
      failed\ to\ (?:obtain|get|generate|process|fetch|load|call|connect|parse)\b
    | (?:api\ |http\ |request\ |server\ |connection\ )? (?:error|exception)
      (?:\ code)? \ ? (?:[:\]>]|-\ |\d{3}\ ?[:(-]|(?:\d{3})?\W*$)
    | error\ (?:generating|processing|calling|during|while|occurred|communicating)\b
    | an?\ (?:unexpected\ |internal\ )?error\ (?:has\ )?occurred\b
    | (?-i:[\w.]*[a-zI](?:Error|Exception)) (?:[:(]|$)
    | (?:no|empty)\ (?:response|reply)\b(?:\ from|\ received|\W*$)
    | max\w*\ retries\ (?:exceeded|reached)
    | connection\ (?:refused|reset|aborted|timed\ out)\b
    | traceback\ \(most\ recent | cuda\ out\ of\ memory
    | (?:api\ |the\ )?(?:request|call|generation)\ (?:has\ )?(?:failed|timed\ out|was\ blocked)\b
    | rate\ limit\ (?:reached|exceeded) | you\ exceeded\ your\ current\ quota
    | (?:http\ )?[45]\d\d\ (?:client\ error|server\ error|(?-i:[A-Z]+_[A-Z]+))
    | (?:[45]\d\d:?\ )? (?:internal\ server\ error|too\ many\ requests|bad\ gateway
      |service\ unavailable|gateway\ time-?out|time-?out|failed) \W*$
    | https?connectionpool\( | errno\ \d | upstream\ (?:connect|request)\b | cannot\ identify\ image
    | \w+['"]\ object\ (?:is\ not|has\ no)\b | (?:!doctype\ )?html\b[^<>]*>
    | (?:n/a|none|null|nan)\W*$
    | (?:type["']:\ ?["'])?error["']\ ?[:,]
    )"""
)


def is_error_message(text: str) -> bool:
    """What a script saved in place of a caption when its request failed.

    >>> is_error_message("Error code: 429"), is_error_message("Error message on a screen")
    (True, False)
    """
    return bool(_FAILURE.match(text))


def is_thought(part: Any) -> bool:
    return isinstance(part, dict) and (
        part.get("thought") is True or part.get("type") in _THOUGHT_TYPES
    )


def is_reply(cell: Any) -> bool:
    first = cell[0] if isinstance(cell, list) and cell else cell
    if not isinstance(first, Mapping) or "caption" in first:
        return False
    lists = (first.get(key) for key in ("choices", "candidates", "output"))
    return (
        bool(_REPLY_KEYS & first.keys() or _role(first))
        or first.get("type") in _REPLY_TYPES
        or any(isinstance(one, list) and one and isinstance(one[0], Mapping) for one in lists)
        or any(is_reply(first.get(key)) for key in ("message", "body"))
        or isinstance(first.get("error"), Mapping)
    )


def _role(message: Any) -> Any:
    return message.get("role", message.get("from")) if isinstance(message, Mapping) else None


def answers_in(reply: Any) -> list[str]:
    """One for each choice, and none if the request failed.

    >>> parts = [{"text": "Hm.", "thought": True}, {"text": "A dog."}]
    >>> answers_in({"candidates": [{"content": {"parts": parts}}]})
    ['A dog.']
    """
    if isinstance(reply, str):
        return [reply]
    if isinstance(reply, list):
        return _answers_among([item for item in reply if not is_thought(item)])
    if not isinstance(reply, Mapping) or reply.get("error"):
        return []
    if isinstance(refusal := reply.get("refusal"), str) and refusal:
        return [refusal]
    inner = next((reply[key] for key in _INNER_KEYS if reply.get(key) is not None), None)
    # A model that only reasoned or declined has answered, though with nothing.
    is_models_fault = _finish(reply) in (*LIMIT_REASONS, "refusal")
    return answers_in(inner) or ([""] if is_models_fault else [])


def _answers_among(items: Sequence[Any]) -> list[str]:
    """The items are the messages of a chat, several choices, or the parts of one text."""
    if any(map(_role, items)):
        spoken = [item for item in items if _role(item) in _MODELS_ROLES]
        return answers_in(spoken[-1]) if spoken else []
    texts = [text for item in items for text in answers_in(item)]
    are_parts = all(isinstance(item, Mapping) and "index" not in item for item in items) and any(
        "text" in item for item in items
    )
    return [" ".join(texts)] if are_parts and texts else texts


def _finish(reply: Mapping[str, Any]) -> str:
    details = reply.get("incomplete_details")
    if isinstance(details, Mapping):
        return str(details.get("reason"))
    return next((str(reply[key]).lower() for key in _FINISH_KEYS if reply.get(key)), "")


def reached_limit(reply: Any) -> bool:
    """Whether the server says that the answer used up its tokens."""
    if isinstance(reply, list):
        return any(map(reached_limit, reply))
    if not isinstance(reply, Mapping):
        return False
    return _finish(reply) in LIMIT_REASONS or any(reached_limit(reply.get(k)) for k in _INNER_KEYS)
