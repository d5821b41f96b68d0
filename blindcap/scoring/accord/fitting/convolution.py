"""The trainable form of blindcap/text/tagging/convolution.py."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from blindcap.text.tagging.convolution import DISTANCES


class Context(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.ends = nn.Parameter(torch.zeros(2, width))
        self.layers = nn.ModuleList(
            nn.Conv1d(width, width, 3, padding=step, dilation=step) for step in DISTANCES
        )

    def forward(self, states: Tensor) -> Tensor:
        states = states.clone()
        states[:, 0] += self.ends[0]
        states[:, -1] += self.ends[1]
        states = states.transpose(1, 2)
        for layer in self.layers:
            states = states + layer(states).relu()
        return states.transpose(1, 2)

    def tensors(self) -> dict[str, Tensor]:
        """The weights by the names that the NumPy code reads."""
        state = self.state_dict()
        tensors = {"first": state["ends"][0], "last": state["ends"][1]}
        for layer in range(len(DISTANCES)):
            tensors[f"bias.{layer}"] = state[f"layers.{layer}.bias"]
            for place, side in enumerate(("left", "own", "right")):
                tensors[f"{side}.{layer}"] = state[f"layers.{layer}.weight"][:, :, place].T
        return tensors
