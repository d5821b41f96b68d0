"""Drawing many figures at once. Matplotlib holds Python's lock, so helpers are processes."""

from __future__ import annotations

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import TYPE_CHECKING, Any, NamedTuple

from blindcap.rendering.blocks import Drawing
from blindcap.support import progress
from blindcap.support.errors import BlindcapError
from blindcap.support.machine import return_freed_memory, usable_cores

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PROCESSES = 4
_FEWEST_PANELS_FOR_HELPER = 6  # It needs a second to start.


class _Order(NamedTuple):
    """One call of a drawing's functions."""

    stem: str
    draw: Callable[[], Figure]
    formats: tuple[str, ...]  # A PNG or PDF becomes a file, and an SVG is a panel of the page.
    panels: int = 1


def _orders(drawings: Sequence[Drawing], for_page: bool) -> list[_Order]:
    orders = []
    for figure in drawings:
        formats = ("png", "pdf", "svg") if for_page and not figure.panels else ("png", "pdf")
        orders.append(_Order(figure.stem, figure.draw, formats, len(figure.panels) or 1))
        if for_page:
            orders += [_Order(figure.stem, draw, ("svg",)) for draw in figure.panels]
    return orders


def _draw(orders: Sequence[_Order], folder: Path, claims: Path) -> dict[int, bytes | None]:
    """Draw, from the largest down, each order that no other process has claimed."""
    from blindcap.rendering.drawing import render

    svgs = {}
    by_size = sorted(enumerate(orders), key=lambda pair: -pair[1].panels * len(pair[1].formats))
    for place, (number, order) in enumerate(by_size):
        try:
            (claims / str(number)).touch(exist_ok=False)
        except FileExistsError:
            continue
        progress.advance(place / len(orders))
        figure = order.draw()
        drawn = {suffix: render(figure, suffix) for suffix in order.formats}
        svgs[number] = drawn.pop("svg", None)
        for suffix, content in drawn.items():
            (folder / f"{order.stem}.{suffix}").write_bytes(content)
        # Its parts refer to each other, and would wait long for the garbage collector.
        del figure
        gc.collect(1)
    return svgs


@contextmanager
def _helper(task: Path) -> Iterator[Callable[[], dict[int, bytes | None]]]:
    """Start `_draw` in another process, on the arguments that are pickled in `task`.

    This gives the function that waits for its answer.
    """
    command = [sys.executable, "-P", "-m", __name__, str(task)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    with TemporaryFile(dir=task.parent) as answer, TemporaryFile(dir=task.parent) as errors:

        def finish() -> Any:
            if process.wait():
                errors.seek(0)
                cause = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise BlindcapError(f"Drawing the figures failed ({cause or 'it was killed'}).")
            answer.seek(0)
            outcome = pickle.load(answer)
            if isinstance(outcome, OSError):
                raise outcome
            return outcome

        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=answer, stderr=errors, env=environment
        ) as process:
            try:
                yield finish
            finally:
                process.kill()


@contextmanager
def drawing(
    drawings: Sequence[Drawing], folder: Path, for_page: bool = True
) -> Iterator[Callable[[], dict[str, list[bytes]]]]:
    """The helpers start on the files at once. The function given joins in, waits for the last
    one, and returns the SVG panels of each stem."""
    folder.mkdir(exist_ok=True)
    orders = _orders(drawings, for_page)
    worth_it = sum(order.panels for order in orders) // _FEWEST_PANELS_FOR_HELPER
    others = min(usable_cores(), _MOST_PROCESSES, worth_it) - 1
    # Beside the figures, the work files need no room in the system's temporary folder.
    with TemporaryDirectory(dir=folder) as claims, ExitStack() as stack:
        arguments = orders, folder, Path(claims)
        task = Path(claims, "task")
        if others > 0:
            task.write_bytes(pickle.dumps(arguments))
            return_freed_memory()
        helpers = [stack.enter_context(_helper(task)) for _ in range(others)]

        def finish() -> dict[str, list[bytes]]:
            svgs = _draw(*arguments)
            panels = defaultdict(list)
            for wait in helpers:
                svgs |= wait()
            for number, order in enumerate(orders):
                if svg := svgs[number]:
                    panels[order.stem].append(svg)
            return dict(panels)

        yield finish


def _end_with_parent() -> None:
    """The parent writes nothing to this pipe, which closes however the parent ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _help(task: Path) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.set_threshold(200_000)
    try:
        pickle.dump(_draw(*pickle.loads(task.read_bytes())), sys.stdout.buffer)
    except OSError as error:  # The parent explains a failed write as it does its own.
        pickle.dump(error, sys.stdout.buffer)


if __name__ == "__main__":
    _help(Path(sys.argv[1]))
