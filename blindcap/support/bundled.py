"""The scripts at the top of the repository, found in a clone or in an installed wheel."""

from __future__ import annotations

import importlib.util
import sys
from pathlib import Path
from types import ModuleType


def bundled_path(relative: str) -> Path:
    package = Path(__file__).resolve().parent.parent
    return (package / "_bundled" if (package / "_bundled").is_dir() else package.parent) / relative


def load_script(relative: str) -> ModuleType:
    """Import by path, so that a folder of the user's with the same name is never taken for it."""
    name = f"blindcap.{Path(relative).stem}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, bundled_path(relative))
        assert spec and spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]
