"""Drawing many figures at once. Matplotlib holds Python's lock, so helpers are processes."""

from __future__ import annotations

import gc
import os
import pickle
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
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


def _draw(
    results: Results, orders: Sequence[Order], folder: Path, claims: Path
) -> dict[int, bytes | None]:
    """Draw, from the largest down, each order that no other process has claimed."""
    from blindcap.reporting.drawing import render
    from blindcap.reporting.figures import Figures

    figures, svgs = Figures(results), {}
    by_size = sorted(enumerate(orders), key=lambda pair: -pair[1].panels * len(pair[1].formats))
    for place, (number, order) in enumerate(by_size):
        try:
            (claims / str(number)).touch(exist_ok=False)
        except FileExistsError:
            continue
        progress.advance(place / len(orders))
        figure = getattr(figures, order.method)(*order.arguments)
        drawn = {suffix: render(figure, suffix) for suffix in order.formats}
        svgs[number] = drawn.pop("svg", None)
        for suffix, content in drawn.items():
            (folder / f"{order.stem}.{suffix}").write_bytes(content)
        figure.clear()  # Its parts refer to each other, and would wait for the garbage collector.
    return svgs


@contextmanager
def _helper(*arguments: object) -> Iterator[Callable[[], dict[int, bytes | None]]]:
    """Start `_draw` in another process. This gives the function that waits for its answer."""
    command = [sys.executable, "-P", "-m", __name__]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    with TemporaryFile() as given, TemporaryFile() as answer, TemporaryFile() as errors:
        pickle.dump(arguments, given)
        given.seek(0)

        def finish() -> Any:
            if process.wait():
                errors.seek(0)
                cause = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise BlindcapError(f"Drawing the figures failed ({cause or 'it was killed'}).")
            answer.seek(0)
            return pickle.load(answer)

        with subprocess.Popen(
            command, stdin=given, stdout=answer, stderr=errors, env=environment
        ) as process:
            try:
                yield finish
            finally:
                process.kill()


@contextmanager
def drawing(
    results: Results, orders: Sequence[Order], folder: Path
) -> Iterator[Callable[[], dict[str, list[bytes]]]]:
    """The helpers start on the files at once. The function given joins in, waits for the last
    one, and returns the SVG panels of each stem."""
    folder.mkdir(exist_ok=True)
    worth_it = sum(order.panels for order in orders) // _FEWEST_PANELS_FOR_HELPER
    others = min(usable_cores(), _MOST_PROCESSES, worth_it) - 1
    with TemporaryDirectory() as claims, ExitStack() as stack:
        arguments = results, orders, folder, Path(claims)
        helpers = [stack.enter_context(_helper(*arguments)) for _ in range(others)]

        def finish() -> dict[str, list[bytes]]:
            svgs, panels = _draw(*arguments), defaultdict(list)
            for wait in helpers:
                svgs |= wait()
            for number, order in enumerate(orders):
                if svg := svgs[number]:
                    panels[order.stem].append(svg)
            return dict(panels)

        yield finish


if __name__ == "__main__":
    gc.set_threshold(200_000)
    pickle.dump(_draw(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
