"""A metric's flags. This file and the registry are light, so that `--help` answers at once."""

from __future__ import annotations

import ast
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple


class Flag(NamedTuple):
    """One setting of a metric, as a flag of the commands and a keyword of the functions."""

    keyword: str  # `accord_weights` is also the flag `--accord-weights`.
    parameter: str  # That of the metric's constructor which gets the value.
    metavar: str
    help: str
    takes: Literal["one", "several", "off"] = "one"  # An "off" flag is `--no-...`, and gives False.
    needs_metric: bool = False  # Giving it without asking for the metric is an error.


def declared_in(module: str) -> list[Flag]:
    """The flags that a module's metric declares, read from its source without running it."""
    package, *inner = module.split(".")
    spec = find_spec(package)
    assert spec and spec.origin
    path = Path(spec.origin).parent.joinpath(*inner).with_suffix(".py") if inner else spec.origin
    source = Path(path).read_text(encoding="utf-8")
    classes = ast.parse(source).body if "Flag(" in source else []
    return [
        Flag(
            *map(ast.literal_eval, call.args),
            **{str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords},
        )
        for definition in classes
        for statement in getattr(definition, "body", [])
        if isinstance(statement, ast.Assign)
        for call in ast.walk(statement)
        if isinstance(call, ast.Call) and getattr(call.func, "id", None) == "Flag"
    ]
