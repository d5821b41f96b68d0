"""Finding and running users' own code."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from blindcap.support.errors import BlindcapError, first_line

# Users' code may not be safe in threads, and each plug-in has the import system to itself.
_ONE_AT_A_TIME = threading.RLock()


class PlugIn:
    """A user's function, class or object: given as it is, or as `module:name` or `file.py:name`."""

    def __init__(self, item: Any) -> None:
        self._item, self._folder = item, Path()
        self._modules: dict[str, ModuleType] = {}
        self._has_own_modules = False
        self.code: Any = self._load(item) if isinstance(item, str) else item

    def __reduce__(self) -> tuple[Any, ...]:
        return PlugIn, (self._item,)

    def _load(self, spec: str) -> Any:
        module, _, name = spec.rpartition(":")
        path = Path(module if module.endswith(".py") else f"{module}.py").expanduser().resolve()
        if module.endswith(".py") and not path.is_file():
            raise BlindcapError(f"The metric {spec} cannot be imported: there is no file {module}.")
        if path.is_file():
            self._item, self._folder, self._has_own_modules = f"{path}:{name}", path.parent, True
        elif os.getcwd() not in sys.path:
            sys.path.append(os.getcwd())  # Last, so that no file of the user's shadows a library.
        importlib.invalidate_caches()
        with self.running(spec, "cannot be imported"):
            found = _from_file(path) if path.is_file() else importlib.import_module(module)
            return reduce(getattr, name.split("."), found)

    @contextmanager
    def running(self, name: str, doing: str = "failed") -> Iterator[None]:
        """The code may fail in any way, and may print, which would break --json."""
        try:
            with _ONE_AT_A_TIME, redirect_stdout(sys.stderr), self._with_own_modules():
                yield
        except (Exception, SystemExit) as error:
            raise BlindcapError(
                f"The metric {name} {doing} ({type(error).__name__}: {first_line(error)})."
            ) from error

    @contextmanager
    def _with_own_modules(self) -> Iterator[None]:
        """A file's neighbours can be imported only while it runs, so that v1/mine.py and
        v2/mine.py each get their own `helper`."""
        if not self._has_own_modules:
            yield
            return
        before = set(sys.modules)
        sys.modules.update({name: m for name, m in self._modules.items() if name not in before})
        sys.path.append(str(self._folder))
        try:
            yield
        finally:
            sys.path.remove(str(self._folder))
            new = set(sys.modules) - before
            own = {name for name in new if "." not in name and self._holds(sys.modules[name])}
            self._modules |= {n: sys.modules.pop(n) for n in new if n.partition(".")[0] in own}

    def _holds(self, module: ModuleType) -> bool:
        spec = getattr(module, "__spec__", None)
        places = spec and (spec.submodule_search_locations or [spec.origin or ""])
        return any(Path(place).parent == self._folder for place in places or [])


def _from_file(path: Path) -> ModuleType:
    """This very file, even if a library or another plug-in has its name."""
    loaded = sys.modules.get(path.stem)
    if (
        loaded
        and getattr(loaded, "__file__", None)
        and Path(str(loaded.__file__)).resolve() == path
    ):
        return loaded
    name = f"{path.stem.replace('.', '_')}_{zlib.crc32(os.fsencode(path)):08x}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
