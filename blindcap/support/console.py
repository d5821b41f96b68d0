"""What every command shares: notices on standard error, and one message for bad input."""

from __future__ import annotations

import errno
import io
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from blindcap.support.errors import BlindcapError
from blindcap.support.progress import print_above_bar


class Terminated(BaseException):
    """SIGTERM came, and the command has put its work in order."""


def printable(text: str) -> str:
    """No line breaks or terminal escapes from a caption or a name."""
    return "".join(char if char.isprintable() else " " for char in text)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        summary, lines = getattr(record, "summary", None), [record.getMessage()]
        if summary and summary.table:
            lines = [summary.sentence, *summary.table_as_text]
        print_above_bar(prefix + "\n".join(map(printable, lines)))


@contextmanager
def _notices() -> Iterator[None]:
    logger = logging.getLogger("blindcap")
    if any(isinstance(handler, _Notices) for handler in logger.handlers):
        yield
        return
    handler, level = _Notices(), logger.level
    logger.addHandler(handler)
    # Of several training processes, the first speaks for all.
    logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def output_kept_clean() -> Iterator[None]:
    """Whatever a plug-in's subprocess or C library prints goes to standard error meanwhile."""
    sys.stdout.flush()
    output = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(output, 1)
        os.close(output)


def run_command(command: Callable[[], int | None]) -> int:
    """The exit status: 0, 2 for bad input, 130 after Ctrl-C, or 143 after SIGTERM."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For terminals that know only ASCII.
    try:
        if sys.stdout is None:
            raise BlindcapError("Standard output is closed. Send it to a file or to /dev/null.")
        with _notices():
            status = command() or 0
            sys.stdout.flush()
            return status
    except BlindcapError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        return 130
    except Terminated as stop:
        print(f"\n{stop}", file=sys.stderr)
        return 143
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC, errno.EDQUOT):
            raise
        # Python would try the unwritten output once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if error.errno == errno.EPIPE:
            return 141
        print("error: The disk is full. Free some space and run again.", file=sys.stderr)
        return 2
