"""Pushing a run to the Hub. The Trainer takes no part, since it would pickle the token."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from transformers import TrainerCallback

from blindcap.support import hub
from blindcap.support.errors import BlindcapError
from blindcap.support.notices import warn

_TRAINING_STATE = ("optimizer", "scheduler", "scaler", "rng_state", "train", "whole", ".")


class Uploads(TrainerCallback):
    """Creating it takes the token out of the arguments, which go into every checkpoint."""

    def __init__(self, args: Any) -> None:
        self._token, args.hub_token = args.hub_token, None
        is_wanted, args.push_to_hub = args.push_to_hub and args.process_index == 0, False
        self._args, self._folder = args, Path(args.output_dir)
        self._name = (args.hub_model_id or self._folder.resolve().name) if is_wanted else None
        if self._name:
            hub.check_can_push(self._name, "model", self._token, args.hub_private_repo)

    def claim(self) -> None:
        if self._name:
            hub.claim_repository(self._name, "model", self._token, self._args.hub_private_repo)

    def push(self, folder: Path, files: list[str], into: str = "") -> None:
        if self._name:
            options = {"private": self._args.hub_private_repo, "revision": self._args.hub_revision}
            hub.push_folder(
                folder, self._name, "model", files, token=self._token, into=into, **options
            )

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        """As Transformers' `hub_strategy` says. A failed upload does not end the run."""
        if not self._name or args.hub_strategy == "end":
            return
        checkpoint = self._folder / f"checkpoint-{state.global_step}"
        files = [path.name for path in checkpoint.iterdir() if path.is_file()]
        try:
            self.push(checkpoint, [name for name in files if not name.startswith(_TRAINING_STATE)])
            if args.hub_strategy != "every_save":
                is_kept = args.hub_strategy == "all_checkpoints"
                self.push(checkpoint, files, checkpoint.name if is_kept else "last-checkpoint")
        except BlindcapError:
            warn("The upload of {name} failed. Training goes on.", name=checkpoint.name)
