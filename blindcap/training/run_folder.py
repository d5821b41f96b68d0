"""A run's folder: never overwritten unasked, and resumed only from a whole checkpoint."""

from __future__ import annotations

import errno
import json
import logging
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from accelerate import PartialState
from safetensors import SafetensorError
from transformers import TrainerCallback

from blindcap.support.errors import BlindcapError, first_line
from blindcap.support.files import (
    check_writable,
    dump_json,
    explain_write_error,
    read_versioned,
    remove_leftovers,
    staged,
    visible_files,
    write_json,
)
from blindcap.training.card import model_card
from blindcap.translation.record import RECORD_FILE, UNFINISHED_FILE, ModelRecord, load_record

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
_SEAL_FILE = "whole.json"


def _is_whole(checkpoint: Path) -> bool:
    try:
        sizes = json.loads((checkpoint / _SEAL_FILE).read_text())["sizes"]
        return all((checkpoint / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError, KeyError):
        return False


class RunFolder(TrainerCallback):
    """Also a callback: it seals each checkpoint when all of it is on disk, then prunes old ones."""

    def __init__(self, args: Any) -> None:
        self.path, self._args = Path(args.output_dir), args
        # The Trainer would delete the old checkpoint before the new one is sealed.
        self._limit, args.save_total_limit = args.save_total_limit, None
        self._record = ModelRecord()
        check_writable(self.path)
        if args.overwrite_output_dir:
            return
        if (self.path / RECORD_FILE).exists():
            raise BlindcapError(
                f"{self.path} holds a finished model. Choose another --output_dir, "
                "or add --overwrite_output_dir to replace it."
            )
        if visible_files(self.path) and not (self.path / UNFINISHED_FILE).exists():
            raise BlindcapError(
                f"{self.path} holds files of something else. Choose a new --output_dir, "
                "or add --overwrite_output_dir to write beside and over them."
            )

    def _checkpoints(self) -> list[Path]:
        found = [
            p for p in self.path.glob("checkpoint-*") if re.fullmatch(r"checkpoint-\d+", p.name)
        ]
        return sorted(found, key=lambda path: int(path.name.split("-")[1]))

    def start(self, record: ModelRecord) -> str | None:
        """Claim the folder. Returns the checkpoint to resume from, if there is one."""
        self._record = record
        PartialState().wait_for_everyone()
        asked = self._args.resume_from_checkpoint
        named = asked if asked and asked.lower() not in ("true", "false") else None
        if named and not _is_whole(Path(named)):
            raise BlindcapError(
                f"{named} is no whole checkpoint. Leave --resume_from_checkpoint out to resume "
                "from the last whole one."
            )
        before = load_record(named) if named else None
        if before and before.data["fingerprint"] != record.data["fingerprint"]:
            raise BlindcapError(
                f"{named} was trained on other pairs, so it cannot be resumed on these. "
                "To train it further, give it as --model_name_or_path."
            )
        if self._args.should_save:
            self._claim(record, named)
        PartialState().wait_for_everyone()
        checkpoint = named or next(map(str, reversed(self._checkpoints())), None)
        if checkpoint:
            logger.info("Resuming from %s.", checkpoint)
        return checkpoint

    def _claim(self, record: ModelRecord, named: str | None) -> None:
        run = json.loads(json.dumps({"data": record.data["fingerprint"], **record.settings}))
        marker, changed = self.path / UNFINISHED_FILE, list(run)
        if marker.exists():
            before = read_versioned(marker, FORMAT_VERSION)["run"]
            changed = [name for name in run if before.get(name, run[name]) != run[name]]
            started = any(map(_is_whole, self._checkpoints()))
            if changed and started and not (self._args.overwrite_output_dir or named):
                raise BlindcapError(
                    f"{self.path} holds an unfinished run that differs in {', '.join(changed)}. "
                    "Repeat its command to resume it, or add --overwrite_output_dir to start anew."
                )
        checkpoints = self._checkpoints()
        resumed = [path.resolve() for path in checkpoints]
        # Checkpoints after a named one belong to a future that this run will not have.
        if named and Path(named).resolve() in resumed:
            keep = resumed.index(Path(named).resolve()) + 1
        else:
            # Without the optimizer's state, resuming would end at other weights.
            keep = 0 if changed or named or self._args.save_only_model else len(checkpoints)
        for index, checkpoint in enumerate(checkpoints):
            if index >= keep or not _is_whole(checkpoint):
                shutil.rmtree(checkpoint)
        remove_leftovers(self.path)
        write_json(marker, {"format_version": FORMAT_VERSION, "run": run})

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        PartialState().wait_for_everyone()
        if not args.should_save:
            return
        checkpoint = self.path / f"checkpoint-{state.global_step}"
        self._record.save(checkpoint)
        files = [
            path for path in checkpoint.iterdir() if path.is_file() and path.name != _SEAL_FILE
        ]
        for path in files:
            with open(path, "rb+") as file:
                os.fsync(file.fileno())
        sizes = {path.name: path.stat().st_size for path in files}
        write_json(checkpoint / _SEAL_FILE, {"format_version": FORMAT_VERSION, "sizes": sizes})
        for old in self._checkpoints()[: -self._limit] if self._limit else []:
            if old.name != Path(state.best_model_checkpoint or "").name:
                shutil.rmtree(old)

    @contextmanager
    def explaining_write_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, SafetensorError, RuntimeError) as error:
            # torch and safetensors report a failed write in exceptions of their own.
            signs = "No space left|File too large|quota|unexpected pos|file write failed"
            if not re.search(signs, str(error)):
                raise
            full = OSError(errno.ENOSPC, f"the disk is full ({first_line(error)})")
            raise BlindcapError(
                f"{explain_write_error(self.path, full)} Training resumes from its last checkpoint."
            ) from None

    def finish(self, trainer: Any, predictions: list[dict[str, Any]] | None) -> None:
        """Put the model, its card and its record in place, all or none."""
        if self._args.should_save:
            name = self._args.hub_model_id or self.path.resolve().name
            with (
                self.explaining_write_errors(),
                staged(self.path, last=RECORD_FILE, manifest=".blindcap-model") as staging,
            ):
                trainer.model.save_pretrained(staging)
                trainer.processing_class.save_pretrained(staging)
                card = model_card(self._record, name, trainer.model)
                (staging / "README.md").write_text(card, encoding="utf-8")
                self._record.files = sorted([RECORD_FILE, *(p.name for p in staging.iterdir())])
                self._record.save(staging)
                trainer.state.save_to_json(str(staging / "trainer_state.json"))
                if predictions is not None:
                    dump_json(staging / "predictions.json", predictions)
            (self.path / UNFINISHED_FILE).unlink()
            logger.info("Saved the model in %s.", self.path)
