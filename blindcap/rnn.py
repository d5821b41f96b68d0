"""The paper's RNN. Importing this module registers it with Transformers' Auto classes."""

from blindcap.translator.rnn import (
    BahdanauConfig,
    BahdanauEncoder,
    BahdanauForConditionalGeneration,
)

__all__ = ["BahdanauConfig", "BahdanauEncoder", "BahdanauForConditionalGeneration"]
