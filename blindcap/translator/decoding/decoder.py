"""What searches for captions: CTranslate2 for a compact model on a CPU, or torch for any."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from blindcap.translator.decoding.settings import Decoding


class Search(NamedTuple):
    num_beams: int
    length_penalty: float
    max_new_tokens: int

    @classmethod
    def of(cls, saved: Mapping[str, Any], asked: Decoding) -> Search:
        """What was asked for, or else what a model's generation config holds."""
        penalties = (asked.length_penalty, saved.get("length_penalty"), 1.0)
        return cls(
            asked.num_beams or saved.get("num_beams") or 3,
            next(value for value in penalties if value is not None),
            saved.get("max_new_tokens") or 64,
        )


class Decoded(NamedTuple):
    source: str
    candidates: list[tuple[str, float]]  # Captions with their log probabilities, the best first.
    has_ended: bool  # Otherwise the best one ran into the length limit.


class Decoder(Protocol):
    name: str  # What --engine calls it, and the signature.

    @property
    def search(self) -> Search: ...

    def lengths(self, texts: Sequence[str], with_special_tokens: bool = True) -> list[int]:
        """Each text's number of tokens."""

    def batches(self, lengths: Mapping[str, int]) -> list[list[str]]:
        """The sources in groups that suit this decoder, from each one's number of tokens."""

    def decode(self, batches: Iterable[list[str]], candidates: int) -> Iterator[list[Decoded]]:
        """The results, part by part, with up to so many candidates each."""
