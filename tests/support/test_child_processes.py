"""Child processes start wherever users' programs run, and never outlive them."""

import os
import signal

import psutil
import pytest
from helpers import python, write

from blindcap import BlindcapError
from blindcap.support.processes import process_pool

START = """
import multiprocessing, os, sys
from blindcap.support.processes import process_pool
def child(_=None):
    with process_pool("It") as pool:
        return pool.submit(os.getpid).result()
"""


def test_a_script_needs_no_guard_and_the_working_folder_shadows_nothing():
    for name in ("random", "signal", "loky"):
        write(f"{name}.py", "raise SystemExit('shadowed')")
    done = python(write("scripts/mine.py", START + "print('once', child() > 0)"))
    assert (done.stdout, done.stderr) == ("once True\n", "")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="There is no fork here.")
def test_a_data_loaders_worker_may_have_children():
    script = START + "child()\nwith multiprocessing.get_context('fork').Pool(1) as workers:\n"
    assert python("-c", script + "    print(workers.map(child, [0])[0] > 0)").stdout == "True\n"


def test_a_killed_child_is_one_clear_error():
    with pytest.raises(BlindcapError, match="It was killed"), process_pool("It") as pool:
        pool.submit(os._exit, 9).result()


@pytest.mark.skipif(os.name == "nt", reason="A child cannot tell there.")
def test_a_child_ends_when_its_parent_is_killed():
    script = START + "with process_pool('It') as pool:\n"
    script += "    print(pool.submit(os.getpid).result(), flush=True); os.kill(os.getpid(), 9)"
    child = int(python("-c", script, status=-signal.SIGKILL).stdout)  # Its pipes have closed.
    assert not psutil.pid_exists(child) or psutil.Process(child).status() in ("zombie", "dead")
