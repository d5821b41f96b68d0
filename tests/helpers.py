"""Files, processes and loopback servers for the tests."""

import io
import json
import os
import subprocess
import sys
import threading
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from blindcap.scoring.corpus import Vocabulary
from blindcap.scoring.inputs import References, Texts
from blindcap.scoring.registry import load_metrics
from blindcap.scoring.statistics import Prepared

ROOT = Path(__file__).resolve().parent.parent
NASTY = "=1+1 </script><b>$\\frac{$ 5% a_b|c"  # A name that breaks careless output in any form.
OFFLINE = """
import socket
def refuse(*args, **kwargs):
    raise SystemExit("a host was looked up")
socket.getaddrinfo = refuse
"""


def write(name, content):
    """Text, bytes, or anything else as JSON."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return str(path)


def load(path):
    return json.loads(Path(path).read_text())


def statistics_of(references, predictions, metrics):
    """What the metrics count for captions that are tokenized already."""
    tokens = [reference for group in references for reference in group]
    ids, counts = list(map(str, range(len(references)))), np.array(list(map(len, references)))
    truth = References(ids, Texts(tokens, Vocabulary(), tokens=tokens), counts)
    prepared = Prepared(load_metrics(metrics), truth)
    return prepared.measure(truth.predicted(predictions, are_tokens=True))


def python(*arguments, status=0, interpreter=sys.executable, **environment):
    command = [str(interpreter), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == status, done.stderr[-3000:]
    return done


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=partial(server.serve_forever, 0.02), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


def serving_folder(folder):
    return serving(partial(_Quiet, directory=str(folder)))


def assert_still_there(old, new, path="results", tolerance=1e-9):
    """Every value of `old` is in `new`, which may have more keys."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert key in new, f"{path} lost {key}"
            if key != "signature":
                assert_still_there(value, new[key], f"{path}.{key}", tolerance)
    elif isinstance(old, list):
        assert len(old) == len(new), path
        for index, pair in enumerate(zip(old, new, strict=True)):
            assert_still_there(*pair, f"{path}[{index}]", tolerance)
    else:
        assert new == (pytest.approx(old, abs=tolerance) if isinstance(old, float) else old), path


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, str) else json.dumps(content))
    return buffer.getvalue()


def assert_same_findings(old, new, tolerance=1e-9):
    """Intervals and p-values come from random draws, which a release may change. Each interval
    must still be there, and overlap the stored one."""
    assert_still_there(without_draws(old, new), new, tolerance=tolerance)


def without_draws(old, new, key=""):
    if key in ("intervals", "interval", "points_interval"):
        assert_overlap(old, new)
    if "interval" in key or "p_value" in key or key in ("warnings", "clear"):
        return new
    if isinstance(old, dict):
        return {k: without_draws(v, new[k], k) if k in new else v for k, v in old.items()}
    if isinstance(old, list) and len(old) == len(new):
        return list(map(without_draws, old, new))
    return old


def assert_overlap(old, new):
    if isinstance(old, dict):
        for key in old:
            assert_overlap(old[key], new[key])
    elif old and isinstance(old[0], float):
        assert max(old[0], new[0]) <= min(old[1], new[1]) + 1e-5
    else:
        for both in zip(old or [], new or [], strict=True):
            assert_overlap(*both)
