"""The processes that help to draw the figures."""

import os
import pickle
import select
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from blindcap.rendering.studio import _helper

PARENT = """
import sys
from pathlib import Path
from blindcap.rendering.studio import _helper
with _helper(Path(sys.argv[1])) as finish:
    print(flush=True)
    finish()
"""


class Call:
    """Unpickling it makes the call."""

    def __init__(self, function, *arguments):
        self._call = function, arguments

    def __reduce__(self):
        return self._call


def task_that_calls(function, *arguments):
    Path("task").write_bytes(pickle.dumps(Call(function, *arguments)))
    return Path("task").resolve()


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can wait for any process.")
def test_a_helper_ends_when_its_parent_is_killed():
    task = task_that_calls(time.sleep, 600)
    with subprocess.Popen([sys.executable, "-c", PARENT, task], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        [helper] = psutil.Process(parent.pid).children()
        ending = os.pidfd_open(helper.pid)
        parent.kill()
    has_ended = select.select([ending], [], [], 60)[0]
    os.close(ending)
    if not has_ended:
        helper.kill()
    assert has_ended


def test_a_helpers_failed_write_reaches_the_parent_as_it_is():
    task = task_that_calls(open, "no/such/folder", "w")
    with _helper(task) as finish, pytest.raises(FileNotFoundError):
        finish()
