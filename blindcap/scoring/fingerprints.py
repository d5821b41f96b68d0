"""What decides the answers of a user's function, as far as that can be read off it."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType
from typing import Any

_PLAIN = (str, bytes, int, float, PurePath, type(None))


def fingerprint(function: Any) -> object:
    """Its code, the plain settings that it uses, and the same for its neighbours that it calls.

    What it reads from elsewhere, such as a file or a server, is not seen. For that, a function can
    have a `version`.
    """
    return _of(function, set()), repr(getattr(function, "version", None))


def _of_code(code: CodeType) -> object:
    constants = [_of_code(c) if isinstance(c, CodeType) else _of(c, set()) for c in code.co_consts]
    return code.co_code, code.co_names, constants


def _names_in(code: CodeType) -> list[str]:
    inner = (n for c in code.co_consts if isinstance(c, CodeType) for n in _names_in(c))
    return [*code.co_names, *inner]


def _of_function(function: FunctionType, seen: set[int]) -> object:
    used = [function.__globals__.get(name) for name in _names_in(function.__code__)]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # It is still empty.
            used.append(cell.cell_contents)
    # A list or a dict here is more often a log or a cache than a setting.
    settings = [
        value
        for value in used
        if isinstance(value, (*_PLAIN, tuple))
        or (isinstance(value, FunctionType) and value.__module__ == function.__module__)
    ]
    given = function.__defaults__, function.__kwdefaults__, settings
    return function.__qualname__, _of_code(function.__code__), _of(given, seen)


def _of(value: Any, seen: set[int]) -> object:
    if isinstance(value, _PLAIN):
        return repr(value)
    if isinstance(value, frozenset | set):
        return sorted(repr(_of(item, seen)) for item in value)
    if isinstance(value, tuple | list):
        return [_of(item, seen) for item in value]
    if isinstance(value, Mapping):
        return [_of(item, seen) for item in value.items()]
    if id(value) in seen or not callable(value):
        return type(value).__qualname__
    seen.add(id(value))
    if isinstance(value, FunctionType):
        return _of_function(value, seen)
    if isinstance(value, partial):
        return _of((value.func, value.args, value.keywords), seen)
    owner = value.__self__ if isinstance(value, MethodType) else value
    methods = [member for member in vars(type(owner)).values() if isinstance(member, FunctionType)]
    attributes = getattr(owner, "__dict__", {}).items()
    settings = [(name, item) for name, item in attributes if isinstance(item, (*_PLAIN, tuple))]
    return getattr(value, "__qualname__", ""), _of((methods, settings), seen)
