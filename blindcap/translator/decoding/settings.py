"""The decoding flags, checked before a model is loaded."""

from __future__ import annotations

from dataclasses import dataclass

from blindcap.support.errors import BlindcapError, check_range

MOST_BEAMS = 100
MOST_NOUN_ORDERS = 100
LARGEST_LENGTH_PENALTY = 10
ENGINES = ("ctranslate2", "torch")
# Generation settings that a plain beam search honours, or that cannot change what it finds.
PLAIN_SETTINGS = frozenset(
    """num_beams length_penalty max_new_tokens max_length decoder_start_token_id eos_token_id
    bos_token_id pad_token_id use_cache transformers_version _from_model_config""".split()
)


@dataclass(frozen=True)
class Decoding:
    """Overrides of the settings saved with a model."""

    num_beams: int | None = None
    length_penalty: float | None = None
    noun_orders: int | None = None
    device: str | None = None
    engine: str | None = None

    def __post_init__(self) -> None:
        check_range("--num-beams", self.num_beams, 1, MOST_BEAMS)
        check_range("--noun-orders", self.noun_orders, 1, MOST_NOUN_ORDERS)
        largest = LARGEST_LENGTH_PENALTY
        check_range("--length-penalty", self.length_penalty, -largest, largest)
        if self.engine not in (None, *ENGINES):
            raise BlindcapError(f"There is no engine {self.engine!r}. Use {' or '.join(ENGINES)}.")
        if self.engine == "ctranslate2" and self.device not in (None, "cpu"):
            raise BlindcapError(f"--engine ctranslate2 is for a CPU. On {self.device}, use torch.")
