"""Drawing many figures at once. Matplotlib holds Python's lock, so helpers are processes."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

from blindcap.results import Results
from blindcap.support import progress
from blindcap.support.errors import BlindcapError
from blindcap.support.machine import usable_cores

_MOST_PROCESSES = 4
_FEWEST_PANELS_FOR_HELPER = 6  # It needs a second to start.


class Order(NamedTuple):
    """One figure, as a method of `Figures` and its arguments."""

    stem: str
    method: str
    arguments: tuple[Any, ...]
    formats: tuple[str, ...]  # A PNG or PDF becomes a file, and an SVG is a panel of the page.
    panels: int = 1


def _draw(results: Results, orders: Sequence[Order], folder: Path) -> list[bytes | None]:
    from blindcap.reporting.drawing import render
    from blindcap.reporting.figures import Figures

    figures, svgs = Figures(results), []
    for order in orders:
        figure = getattr(figures, order.method)(*order.arguments)
        drawn = {suffix: render(figure, suffix) for suffix in order.formats}
        svgs.append(drawn.pop("svg", None))
        for suffix, content in drawn.items():
            (folder / f"{order.stem}.{suffix}").write_bytes(content)
        figure.clear()  # Its parts refer to each other, and would wait for the garbage collector.
        progress.advance(len(svgs) / len(orders))
    return svgs


def _shared_out(orders: Sequence[Order]) -> list[list[int]]:
    """The orders' numbers for each process: the largest first, to whoever has the least."""
    costs = [order.panels * (1 + len(order.formats)) for order in orders]
    worth_it = sum(order.panels for order in orders) // _FEWEST_PANELS_FOR_HELPER
    shares: list[list[int]] = [
        [] for _ in range(max(1, min(usable_cores(), _MOST_PROCESSES, worth_it)))
    ]
    for number in sorted(range(len(orders)), key=lambda number: -costs[number]):
        min(shares, key=lambda share: sum(costs[n] for n in share)).append(number)
    return shares


def draw(results: Results, orders: Sequence[Order], folder: Path) -> dict[str, list[bytes]]:
    """Write the files, and return the SVG panels of each stem."""
    folder.mkdir(exist_ok=True)
    own, *others = _shared_out(orders)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    with ExitStack() as stack:
        helpers = []
        for share in others:
            given, answer, errors = (stack.enter_context(TemporaryFile()) for _ in range(3))
            pickle.dump((results, [orders[number] for number in share], folder), given)
            given.seek(0)
            command = [sys.executable, "-P", "-m", __name__]
            process = stack.enter_context(
                subprocess.Popen(
                    command, stdin=given, stdout=answer, stderr=errors, env=environment
                )
            )
            stack.callback(process.kill)
            helpers.append((share, process, answer, errors))
        svgs = dict(zip(own, _draw(results, [orders[n] for n in own], folder), strict=True))
        for share, process, answer, errors in helpers:
            if process.wait():
                errors.seek(0)
                cause = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise BlindcapError(f"Drawing the figures failed ({cause or 'it was killed'}).")
            answer.seek(0)
            svgs.update(zip(share, pickle.load(answer), strict=True))
    panels: dict[str, list[bytes]] = {}
    for number, order in enumerate(orders):
        if svg := svgs[number]:
            panels.setdefault(order.stem, []).append(svg)
    return panels


if __name__ == "__main__":
    pickle.dump(_draw(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
