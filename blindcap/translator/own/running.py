"""Running the fine-tunings, one after another in one child process."""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import wait

from blindcap.support import progress
from blindcap.support.errors import BlindcapError, first_line
from blindcap.support.machine import return_freed_memory, usable_cores
from blindcap.support.processes import process_pool
from blindcap.translator.own.job import FineTuningJob

PACKAGES = ("torch", "transformers", "accelerate", "datasets")
# Measured on one core of a 2 GHz Xeon. Translating a word takes about as long as learning it once.
_WORDS_A_SECOND = 1500
_SECONDS_TO_START = 15
_MOST_USEFUL_CORES = 4
_GAIN_OF_A_FURTHER_CORE = 0.6


def seconds_on_a_cpu(words: int) -> float:
    """A rough estimate for learning and translating so many words."""
    further_cores = min(usable_cores(), _MOST_USEFUL_CORES) - 1
    speed = _WORDS_A_SECOND * (1 + _GAIN_OF_A_FURTHER_CORE * further_cores)
    return _SECONDS_TO_START + words / speed


def run_jobs(jobs: Sequence[FineTuningJob], device: str | None) -> None:
    """Each model goes into the cache as soon as it is done, so Ctrl-C keeps the finished ones."""
    waiting = {job.folder: job for job in jobs if not job.is_done}
    if not waiting:
        return
    return_freed_memory()
    total = sum(job.words_read for job in waiting.values())
    done = 0
    with process_pool("Fine-tuning the translator", 1, only_gpu(device)) as pool:
        for job in waiting.values():
            call = pool.submit(_fine_tune_in_child, job, device)
            while wait([call], timeout=1).not_done:
                progress.advance(done / total)
            call.result()
            done += job.words_read
            progress.advance(done / total)


def only_gpu(device: str | None) -> dict[str, str]:
    """The trainer always takes the first GPU that it sees, so it may see only the chosen one."""
    kind, _, number = (device or "").partition(":")
    if kind != "cuda" or not number.isdecimal():
        return {}
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        number = dict(enumerate(visible.split(","))).get(int(number), "")
    return {"CUDA_VISIBLE_DEVICES": number.strip()}


def _fine_tune_in_child(job: FineTuningJob, device: str | None) -> None:
    try:
        from blindcap.translator.own.fine_tuning import fine_tune

        fine_tune(job, device and device.partition(":")[0])
    except Exception as error:  # The caller may go on with the shipped translator.
        raise BlindcapError(f"Fine-tuning the translator failed: {first_line(error)}") from None
