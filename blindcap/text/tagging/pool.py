"""Tagging in batches on all cores."""

from __future__ import annotations

import json
import math
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

from tqdm import tqdm

from blindcap.support.errors import BlindcapError
from blindcap.support.machine import usable_cores
from blindcap.text.tagging.pipeline import Pipeline

_CHUNK_CHARACTERS = 40_000
_CHUNKS_A_WORKER = 3  # With less to do, a worker does not earn its start-up.


def _start(pipeline: Pipeline) -> subprocess.Popen[str]:
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    # Run by path with -P, so that nothing in the working folder is imported by accident.
    command = [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))]
    command += [
        pipeline.location,
        str(pipeline.folder),
        "universal" if pipeline.is_universal else "own",
    ]
    pipe = subprocess.PIPE
    return subprocess.Popen(
        command, stdin=pipe, stdout=pipe, text=True, env=os.environ | one_thread
    )


def _ask(worker: subprocess.Popen[str], pipeline: Pipeline, captions: Sequence[str]) -> list[str]:
    assert worker.stdin and worker.stdout
    with suppress(OSError):  # A worker that failed to load has still left its reason.
        print(json.dumps(captions), file=worker.stdin, flush=True)
    line = worker.stdout.readline()
    reply = json.loads(line) if line.endswith("\n") else {"error": "its process ended"}
    if isinstance(reply, dict):
        raise BlindcapError(
            f"The tagger at {pipeline.location} failed: {reply['error'].strip()}. "
            "Reinstall it, or name a pipeline with a tagger component in --tagger."
        )
    return list(reply)


def tag_in_parallel(
    pipeline: Pipeline, captions: Sequence[str], on_chunk: Callable[[dict[str, str]], None]
) -> None:
    """Tag tokenized captions, and hand each finished chunk to `on_chunk` as {caption: tags}."""
    size = math.ceil(_CHUNK_CHARACTERS * len(captions) / sum(map(len, captions)))
    chunks = [captions[start : start + size] for start in range(0, len(captions), size)]
    count = min(usable_cores(), math.ceil(len(chunks) / _CHUNKS_A_WORKER))
    workers = [_start(pipeline) for _ in range(count)]
    idle: SimpleQueue[subprocess.Popen[str]] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def tag(chunk: Sequence[str]) -> dict[str, str]:
        worker = idle.get()
        try:
            return dict(zip(chunk, _ask(worker, pipeline, chunk), strict=True))
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(count)
    try:
        with tqdm(total=len(captions), desc="Tagging", unit=" captions", delay=1) as progress:
            for tagged in threads.map(tag, chunks):
                on_chunk(tagged)
                progress.update(len(tagged))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.kill()
        threads.shutdown()
        for worker in workers:
            with suppress(OSError):
                worker.__exit__(None, None, None)
