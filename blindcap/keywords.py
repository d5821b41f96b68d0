"""Errors are worded for the command line. In Python they name keywords in place of flags."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar, cast

from blindcap.options import Options, options_of
from blindcap.scoring.flags import BUILT_IN_FLAGS
from blindcap.support.errors import BlindcapError

Function = TypeVar("Function", bound=Callable[..., Any])

_OF_FUNCTIONS = """references predictions judgments output system dataset validation test keep
    validation_split test_split num_pairs credit""".split()
# Messages quote users' text as `repr` does, and whole commands in backticks.
_QUOTED = r"""(?<!\w)'(?:[^'\\]|\\.)*(?:'|\.\.\.)|"(?:[^"\\]|\\.)*(?:"|\.\.\.)|`[^`]*`"""
_FLAG = r"(?<![^\s(])(?P<flag>--[a-z][a-z-]*)(?![\w/=-]|\.\w)"


@functools.cache
def _keywords() -> dict[str, str]:
    found = {name: f"{name}=" for name in _OF_FUNCTIONS}
    for name, option in options_of([Options]).items():
        found[name] = (
            f"{name}=True" if option.metadata.get("action") == "store_true" else f"{name}="
        )
        found[f"no_{name}"] = f"{name}=False"
    for flag in (flag for flags in BUILT_IN_FLAGS.values() for flag in flags):
        found |= {flag.keyword: f"{flag.keyword}=", f"no_{flag.keyword}": f"{flag.keyword}=False"}
    return {"--" + name.replace("_", "-"): keyword for name, keyword in found.items()}


def in_keywords(message: str, users_texts: Iterable[str] = ()) -> str:
    """
    >>> in_keywords("my --split.csv: '--seed' is odd. Add --output-dir, or --no-clean.")
    "my --split.csv: '--seed' is odd. Add output_dir=, or clean=False."
    """
    kept = [re.escape(text) for text in sorted(users_texts, key=len, reverse=True)]
    pattern = "|".join([*kept, _QUOTED, _FLAG])
    return re.sub(pattern, lambda found: _keywords().get(found["flag"], found[0]), message)


def _texts_with_dashes(value: object) -> Iterator[str]:
    """Among the arguments: paths, names and ids that could be taken for flags."""
    if isinstance(value, Mapping):
        yield from _texts_with_dashes([*value, *value.values()])
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts_with_dashes(item)
    elif isinstance(value, str | os.PathLike) and "--" in (text := str(value)):
        yield from (part for part in (text, os.path.basename(text)) if "--" in part)


def naming_keywords(function: Function) -> Function:
    @functools.wraps(function)
    def public(*arguments: Any, **keywords: Any) -> Any:
        try:
            return function(*arguments, **keywords)
        except BlindcapError as error:
            error.args = (in_keywords(str(error), _texts_with_dashes([arguments, keywords])),)
            raise

    return cast(Function, public)
