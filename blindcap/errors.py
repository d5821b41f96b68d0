"""The path under which release 0.1.0's tracebacks and pickles name blindcap's exception."""

from blindcap.support.errors import BlindcapError

__all__ = ["BlindcapError"]
