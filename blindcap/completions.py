"""Rewards for a language model's completions, in the form that TRL's trainers take."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from blindcap.support.errors import BlindcapError, excerpt


def answer_in(completion: Any) -> str:
    """The last <answer>, or else all but the reasoning. A completion is text or chat messages."""
    if isinstance(completion, list) and all(isinstance(part, Mapping) for part in completion):
        replies = [part for part in completion if part.get("role", "assistant") == "assistant"]
        completion = (replies[-1].get("content") if replies else "") or ""
    if isinstance(completion, list) and all(isinstance(part, Mapping) for part in completion):
        completion = " ".join(part.get("text", "") for part in completion)
    if not isinstance(completion, str):
        raise BlindcapError(f"The completion {excerpt(completion)} is neither text nor messages.")
    # A chat template may have opened the reasoning, and the length limit may have cut it off.
    spoken = re.split("(?i)<think>", re.split("(?i)</think>", completion)[-1])[0]
    return re.split("(?i)</answer>", re.split("(?i)<answer>", spoken)[-1])[0].strip()


class RewardFunction:
    """It pickles, and TRL logs its rewards under its name."""

    def __init__(self, rewards: Callable[[Any, Any], Any], id_column: str, name: str) -> None:
        self._rewards, self._id_column, self.__name__ = rewards, id_column, name

    def __call__(
        self, prompts: Any = None, completions: Sequence[Any] = (), **columns: Any
    ) -> list[float]:
        if self._id_column not in columns:
            raise BlindcapError(
                f"The dataset has no column {self._id_column!r}. Name the one with the image ids, "
                "as in reward_function(id_column=...)."
            )
        return list(
            self._rewards(columns[self._id_column], list(map(answer_in, completions))).tolist()
        )
