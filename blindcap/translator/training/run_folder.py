"""A run's folder: never overwritten unasked, and resumed only from a whole checkpoint."""

from __future__ import annotations

import errno
import json
import logging
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from accelerate import PartialState
from filelock import FileLock, Timeout
from safetensors import SafetensorError
from transformers import TrainerCallback

from blindcap.support.checksums import is_intact
from blindcap.support.errors import BlindcapError, first_line
from blindcap.support.files import (
    check_writable,
    dump_json,
    explain_write_error,
    read_versioned,
    share_like_new_files,
    visible_files,
)
from blindcap.support.notices import warn
from blindcap.support.outputs import Destination
from blindcap.support.staging import write_json
from blindcap.translator.decoding.record import (
    RECORD_FILE,
    UNFINISHED_FILE,
    ModelRecord,
    load_record,
)
from blindcap.translator.training.card import model_card
from blindcap.translator.training.checkpoints import checkpoints_in, finish, is_ours

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
_LOCK_FILE = ".blindcap-training.lock"
_KEPT_WHILE_TRAINING = 2
_MODEL_FILES = """
    blindcap.json README.md config.json generation_config.json model*.safetensors tokenizer.json
    tokenizer_config.json special_tokens_map.json spiece.model rnn.py trainer_state.json
""".split()


def _named_checkpoint(args: Any) -> str | None:
    asked: str | None = args.resume_from_checkpoint
    return asked if asked and asked.lower() not in ("true", "false") else None


def resumed_record(args: Any) -> ModelRecord | None:
    """The record of the checkpoint that this command would resume from."""
    folder, named = Path(args.output_dir), _named_checkpoint(args)
    is_continued = (folder / UNFINISHED_FILE).exists() and not args.overwrite_output_dir
    candidates = [Path(named)] if named else checkpoints_in(folder) if is_continued else []
    whole = list(filter(is_intact, candidates))
    return load_record(str(whole[-1])) if whole else None


@contextmanager
def only_run_in(args: Any) -> Iterator[None]:
    """Refuse a second training in the folder, which would delete this one's checkpoints."""
    folder = Path(args.output_dir)
    check_writable(folder)
    with ExitStack() as stack:
        if args.should_save and not folder.exists():
            folder.mkdir(parents=True, exist_ok=True)
            stack.callback(_remove_if_empty, folder)
        try:
            if args.should_save:
                stack.enter_context(FileLock(folder / _LOCK_FILE, timeout=0.1))
                stack.callback(_remove_lock, folder)
        except Timeout as error:
            raise BlindcapError(
                f"Another training is running in {folder}. Wait for it, or choose another "
                f"--output_dir. If it was killed on another machine, delete {error.lock_file}."
            ) from None
        except OSError as error:  # Some network file systems have no locks.
            warn("Nothing keeps a second training out ({cause}).", cause=error.strerror)
        yield


def _remove_lock(folder: Path) -> None:
    with suppress(OSError):
        (folder / _LOCK_FILE).unlink()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


class RunFolder(TrainerCallback):
    """Also a callback: it seals each checkpoint when all of it is on disk, then prunes old ones."""

    def __init__(self, args: Any, inputs: Sequence[str]) -> None:
        self.path, self._args = Path(args.output_dir), args
        # The Trainer would delete the old checkpoint before the new one is sealed.
        self._limit, args.save_total_limit = args.save_total_limit, None
        self._record = ModelRecord()
        self._destination = Destination(self.path, "model", inputs)
        is_unfinished = (self.path / UNFINISHED_FILE).exists()
        if not (args.overwrite_output_dir or is_unfinished):
            if (self.path / RECORD_FILE).exists():
                raise BlindcapError(
                    f"{self.path} holds a finished model. Choose another --output_dir, "
                    "or add --overwrite_output_dir to replace it."
                )
            if visible_files(self.path):
                raise BlindcapError(
                    f"{self.path} holds files of something else. Choose a new --output_dir, "
                    "or add --overwrite_output_dir to write beside them."
                )
        self._destination.check(_MODEL_FILES + (["predictions.json"] if args.do_predict else []))
        if foreign := [path for path in checkpoints_in(self.path) if not is_ours(path)]:
            raise BlindcapError(
                f"{foreign[0]} was not written by blindcap, and could be replaced. "
                "Move it, or choose another --output_dir."
            )

    def start(self, record: ModelRecord) -> str | None:
        """Claim the folder. Returns the checkpoint to resume from, if there is one."""
        self._record = record
        PartialState().wait_for_everyone()
        named = _named_checkpoint(self._args)
        if named and not is_intact(Path(named)):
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
        checkpoint = named or next(map(str, reversed(checkpoints_in(self.path))), None)
        if checkpoint:
            logger.info("Resuming from %s.", checkpoint)
        return checkpoint

    def _claim(self, record: ModelRecord, named: str | None) -> None:
        run = json.loads(json.dumps({"data": record.data["fingerprint"], **record.settings}))
        marker, changed = self.path / UNFINISHED_FILE, list(run)
        if marker.exists():
            before = read_versioned(marker, FORMAT_VERSION)["run"]
            changed = [name for name in run if before.get(name, run[name]) != run[name]]
            started = any(map(is_intact, checkpoints_in(self.path)))
            if changed and started and not (self._args.overwrite_output_dir or named):
                raise BlindcapError(
                    f"{self.path} holds an unfinished run that differs in {', '.join(changed)}. "
                    "Repeat its command to resume it, or add --overwrite_output_dir to start anew."
                )
        checkpoints = checkpoints_in(self.path)
        resumed = [path.resolve() for path in checkpoints]
        # Checkpoints after a named one belong to a future that this run will not have.
        if named and Path(named).resolve() in resumed:
            keep = resumed.index(Path(named).resolve()) + 1
        else:
            # Without the optimizer's state, resuming would end at other weights.
            keep = 0 if changed or named or self._args.save_only_model else len(checkpoints)
        for index, checkpoint in enumerate(checkpoints):
            if index >= keep or not is_intact(checkpoint):
                shutil.rmtree(checkpoint)
        write_json(marker, {"format_version": FORMAT_VERSION, "run": run})

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        PartialState().wait_for_everyone()
        if not args.should_save:
            return
        checkpoint = self.path / f"checkpoint-{state.global_step}"
        self._record.save(checkpoint)
        finish(checkpoint)
        self._prune(_KEPT_WHILE_TRAINING if self._limit is None else self._limit, state)

    def _prune(self, kept: int, state: Any) -> None:
        """A limit of 0 keeps all, as in Transformers."""
        for old in list(filter(is_ours, checkpoints_in(self.path)))[:-kept]:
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

    def _describe(self, trainer: Any, folder: Path) -> None:
        name = self._args.hub_model_id or self.path.resolve().name
        card = model_card(self._record, name, trainer.model)
        (folder / "README.md").write_text(card, encoding="utf-8")
        self._record.save(folder)
        trainer.state.save_to_json(str(folder / "trainer_state.json"))

    def save_model(self, trainer: Any) -> None:
        """Put the model, its card and its record in place, all or none."""
        if not self._args.should_save:
            return
        with (
            self.explaining_write_errors(),
            self._destination.staged(last=RECORD_FILE, removes_outdated=True) as staging,
        ):
            trainer.model.save_pretrained(staging)
            trainer.processing_class.save_pretrained(staging)
            names = (path.name for path in staging.iterdir())
            self._record.files = sorted([RECORD_FILE, "README.md", *names])
            self._describe(trainer, staging)
            share_like_new_files(staging)
        logger.info("Saved the model in %s.", self.path)

    def finish(self, trainer: Any, predictions: list[dict[str, Any]] | None) -> None:
        """Add the validation scores. Checkpoints go, unless --save_total_limit keeps some."""
        if not self._args.should_save:
            return
        with self._destination.staged() as staging:
            self._describe(trainer, staging)
            if predictions is not None:
                dump_json(staging / "predictions.json", predictions)
        (self.path / UNFINISHED_FILE).unlink()
        for checkpoint in filter(is_ours, checkpoints_in(self.path) if self._limit is None else []):
            shutil.rmtree(checkpoint)
