"""--enable_jit_checkpoint: on SIGTERM, save a checkpoint and stop.

Transformers' own handler would end `train()` as if the run were finished, and might save in the
middle of a step. This one asks for an ordinary checkpoint at the end of the step.
"""

from __future__ import annotations

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from accelerate.utils import reduce
from transformers import TrainerCallback

from blindcap.support.console import Terminated


def _outlast_sigterm(is_over: torch.Tensor, worker_id: int) -> None:
    """Until training is over. Then SIGTERM is how Python ends the workers that are left."""

    def end_if_over(*_: Any) -> None:
        if is_over:
            os._exit(0)

    signal.signal(signal.SIGTERM, end_if_over)


class Termination(TrainerCallback):
    """It must come after the callback that seals checkpoints, and before the one that uploads."""

    def __init__(self, args: Any) -> None:
        self._is_wanted, args.enable_jit_checkpoint = args.enable_jit_checkpoint, False
        self._was_signalled = self._is_stopping = False
        self._is_over = torch.tensor(False)
        if self._is_wanted and args.dataloader_num_workers:
            self._is_over.share_memory_()

    def worker_setup(self) -> Callable[[int], None] | None:
        """The `worker_init_fn` for a data loader.

        A scheduler signals all processes of a job, and the death of a worker would end the run
        before its checkpoint.
        """
        return partial(_outlast_sigterm, self._is_over) if self._is_wanted else None

    @contextmanager
    def listening(self) -> Iterator[None]:
        if not self._is_wanted:
            yield
            return
        before = signal.signal(signal.SIGTERM, self._note_signal)
        try:
            yield
        finally:
            self._is_over.fill_(True)
            signal.signal(signal.SIGTERM, before)
        if self._was_signalled:
            raise Terminated("Stopped by SIGTERM before validation. Run the same command again.")

    def _note_signal(self, *_: Any) -> None:
        self._was_signalled = True

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if not self._is_wanted:
            return
        # The processes get the signal at different moments, and must stop at the same step.
        signalled = torch.tensor(float(self._was_signalled), device=args.device)
        if reduce(signalled, "sum") > 0:
            self._is_stopping = control.should_save = True
            control.should_evaluate = False

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if self._is_stopping:
            raise Terminated(
                f"Stopped by SIGTERM at step {state.global_step:,} of {state.max_steps:,}, with a "
                "checkpoint. Run the same command again to resume."
            )
