"""The decoding flags, checked before a model is loaded."""

from __future__ import annotations

from dataclasses import dataclass

from blindcap.support.errors import check_range

MOST_BEAMS = 100
MOST_NOUN_ORDERS = 100
LARGEST_LENGTH_PENALTY = 10


@dataclass(frozen=True)
class Decoding:
    """Overrides of the settings saved with a model."""

    num_beams: int | None = None
    length_penalty: float | None = None
    noun_orders: int | None = None
    device: str | None = None

    def __post_init__(self) -> None:
        check_range("--num-beams", self.num_beams, 1, MOST_BEAMS)
        check_range("--noun-orders", self.noun_orders, 1, MOST_NOUN_ORDERS)
        largest = LARGEST_LENGTH_PENALTY
        check_range("--length-penalty", self.length_penalty, -largest, largest)
