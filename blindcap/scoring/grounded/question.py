"""What a checker is asked, and what it must be able to do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Protocol

# The statement comes last, so that all before it is read once for a picture.
QUESTION = "Answer yes or no. Is this statement true of the image? {statement}"


class Checker(Protocol):
    identity: object  # All that decides its answers.
    signature: Mapping[str, str]

    def log_odds(self, picture: bytes, statements: Sequence[str]) -> list[float | None]:
        """For each statement, the log of the odds of "Yes" against "No". None for no answer."""
