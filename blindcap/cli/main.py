"""The entry point."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from collections.abc import Sequence

from blindcap.cli.options import build_parser
from blindcap.support.console import run_command


def _dashed(argument: str) -> str:
    flag, equals, value = argument.partition("=")
    return flag.replace("_", "-") + equals + value if flag.startswith("--") else argument


def _tune_process() -> None:
    """For an audit. A library may not do this to its host, so only the command does."""
    from blindcap.support.machine import share_memory_among_threads

    share_memory_among_threads()
    gc.set_threshold(200_000)  # Captions make many small objects and no cycles.
    atexit.register(gc.freeze)  # So Python need not look for any as it ends, either.
    # An audit has threads of its own, with which BLAS's would fight for the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _dispatch(argv: list[str]) -> int | None:
    if argv[:1] == ["train"] and not {"-h", "--help"} & set(argv):
        from blindcap.cli.commands import train

        return train(["--help"] if "--help-all" in map(_dashed, argv) else argv[1:])
    options = vars(build_parser().parse_args(list(map(_dashed, argv)) or ["--help"]))
    if "numpy" not in sys.modules:  # Otherwise another program has called `main`.
        _tune_process()
    from blindcap.cli.commands import COMMANDS

    return COMMANDS[options.pop("command")](**options)


def main(argv: Sequence[str] | None = None) -> int:
    return run_command(lambda: _dispatch(list(sys.argv[1:] if argv is None else argv)))
