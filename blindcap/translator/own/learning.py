"""Having lessons learned, by one process that runs `fine_tuning.py`."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import asdict

from blindcap.support import progress
from blindcap.support.errors import BlindcapError
from blindcap.support.files import dump_json, temporary_folder
from blindcap.support.machine import return_freed_memory, usable_cores
from blindcap.translator.own.lesson import Lesson

PACKAGES = ("torch", "transformers", "accelerate", "datasets")
# With these, the trainer would wait for the other processes of the caller's own training run.
_OF_LAUNCHERS = ("RANK", "LOCAL_", "WORLD_SIZE", "ACCELERATE_", "PMI_", "OMPI_", "MV2_")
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


def learn(lessons: Sequence[Lesson], device: str | None) -> None:
    """Each model goes into the cache as soon as it is done, so Ctrl-C keeps the finished ones."""
    waiting = {lesson.folder: lesson for lesson in lessons if not lesson.is_learned}
    if not waiting:
        return
    return_freed_memory()
    with temporary_folder() as folder:
        dump_json(folder / "lessons.json", list(map(asdict, waiting.values())), None)
        program = [sys.executable, "-P", "-m", "blindcap.translator.own.fine_tuning"]
        command = [*program, str(folder / "lessons.json"), *filter(None, [device])]
        with open(folder / "messages", "w+", errors="replace") as messages:
            status = _run(command, messages.fileno())
            messages.seek(0)
            last_message = messages.read().strip().rpartition("\n")[2].removeprefix("error: ")
    if status < 0:
        raise BlindcapError(
            f"Fine-tuning the translator was killed by signal {-status}. If the machine ran out "
            "of memory, free some and run again; the finished models are kept."
        )
    if status:
        raise BlindcapError(f"Fine-tuning the translator failed: {last_message}")


def _run(command: list[str], error_file: int) -> int:
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(_OF_LAUNCHERS)
    }
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=error_file, env=environment, text=True
    ) as process:
        assert process.stdout
        try:
            for line in process.stdout:
                if line.startswith("done "):
                    progress.advance(float(line.split()[1]))
        except BaseException:
            process.kill()
            raise
    return process.returncode
