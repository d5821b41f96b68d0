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


def printable(text: str) -> str:
    """No line breaks or terminal escapes from a caption or a name."""
    return "".join(char if char.isprintable() else " " for char in text)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + printable(record.getMessage()), file=sys.stderr)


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


def run_command(command: Callable[[], int | None]) -> int:
    """The exit status: 0, 2 for bad input, or 130 after Ctrl-C."""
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
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC, errno.EDQUOT):
            raise
        # Python would try the unwritten output once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if error.errno == errno.EPIPE:
            return 141
        print("error: The disk is full. Free some space and run again.", file=sys.stderr)
        return 2
