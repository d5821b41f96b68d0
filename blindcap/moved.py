"""The paths under which earlier releases had their modules.

Users have copied train_seq2seq.py, the dataset script and the `evaluate` modules, and checkpoints
name their classes by path. Each old path gives the very module that now has the job.
"""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

# The first that is the start of a path counts.
MOVED = {
    "blindcap.dataset": "blindcap.translator.pairs",
    "blindcap.fitting.errors": "blindcap.scoring.accord.fitting.planted_errors",
    "blindcap.fitting": "blindcap.scoring.accord.fitting",
    "blindcap.sample": "blindcap.translator.sample",
    "blindcap.tagging": "blindcap.text.tagging",
    "blindcap.training": "blindcap.translator.training",
    "blindcap.translation.decoding": "blindcap.translator.decoding.settings",
    "blindcap.translation": "blindcap.translator.decoding",
}


class OldPaths:
    """A finder for `sys.meta_path`, and its own loader."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        for old, new in MOVED.items():
            if name == old or name.startswith(f"{old}."):
                moved_to = new + name.removeprefix(old)
                loader: Any = self
                return (
                    ModuleSpec(name, loader, loader_state=moved_to) if find_spec(moved_to) else None
                )
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """The usual empty module will do, since `exec_module` replaces it."""

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        sys.modules[module.__name__] = import_module(module.__spec__.loader_state)
