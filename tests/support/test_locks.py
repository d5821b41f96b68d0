"""Runs that share a folder, also on file systems without `flock`."""

import errno
import os
from pathlib import Path

import pytest

from blindcap.support.locks import holding
from blindcap.support.staging import recover, write_json

fcntl = pytest.importorskip("fcntl")


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_lock_holds_without_flock(code, monkeypatch):
    def flock(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", flock)
    for _ in range(2):
        with holding(Path("run.lock")), pytest.raises(TimeoutError), holding(Path("run.lock")):
            pass
    write_json("result.json", 1)
    assert os.listdir() == ["result.json"]


def test_the_lock_file_of_a_run_that_is_just_starting_is_left_alone():
    starting = Path(".blindcap-partial-aa.lock")
    abandoned = Path(".blindcap-partial-bb.lock")
    starting.touch()
    abandoned.touch()
    os.utime(abandoned, (0, 0))
    recover(Path())
    assert os.listdir() == [starting.name]
