"""Fine-tune a translator once for each lesson in a file, with the trainer of `blindcap train`.

This file runs as a program of its own. The trainer sets seeds, threads and `accelerate`'s state for
its whole process, which the program that called blindcap may need as they are.

    python -m blindcap.translator.own.fine_tuning LESSONS.json [DEVICE]

It prints the share of all the work that is done, in lines such as "done 0.25".
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import PrinterCallback, TrainerCallback, set_seed

from blindcap.support.checksums import seal
from blindcap.support.console import run_command
from blindcap.support.files import temporary_folder
from blindcap.support.machine import keep_freed_memory
from blindcap.support.staging import staged
from blindcap.translator.decoding.record import RECORD_FILE, ModelRecord
from blindcap.translator.own.lesson import LOSS, SETTINGS, Lesson, Sentence
from blindcap.translator.training.arguments import TrainingArguments
from blindcap.translator.training.data import Split
from blindcap.translator.training.models import create_model, set_generation_config
from blindcap.translator.training.options import ModelArguments
from blindcap.translator.training.packed_model import summed_loss
from blindcap.translator.training.packing import PackingCollator
from blindcap.translator.training.token_pairs import PairDataset
from blindcap.translator.training.trainer import BlindTrainer

_SENTENCES_AT_A_TIME = 64


class _Progress(TrainerCallback):
    def __init__(self, report: Callable[[float], None]) -> None:
        self._report = report

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._report(state.global_step / state.max_steps)


def _split(sentences: Sequence[Sentence]) -> Split:
    return Split(
        images=[sentence.image for sentence in sentences],
        nouns=[sentence.nouns for sentence in sentences],
        captions=[sentence.text for sentence in sentences],
    )


@torch.no_grad()
def _loss_for_each_word(model: Any, tokenizer: Any, pairs: PairDataset) -> float:
    model.eval()
    collate = PackingCollator(tokenizer.pad_token_id)
    total = 0.0
    for start in range(0, len(pairs), _SENTENCES_AT_A_TIME):
        items = range(start, min(len(pairs), start + _SENTENCES_AT_A_TIME))
        batch = collate(pairs.__getitems__(items))
        on_device = {name: tensor.to(model.device) for name, tensor in batch.items()}
        total += float(summed_loss(model, on_device))
    return total / sum(len(caption.split()) for caption in pairs.split.captions)


def fine_tune(lesson: Lesson, use_cpu: bool, report: Callable[[float], None]) -> None:
    """The lesson's folder gets the whole model, or nothing."""
    options = ModelArguments(model_name_or_path=lesson.start)
    record = ModelRecord(max_source_length=options.max_source_length)
    with temporary_folder() as unused:
        args = TrainingArguments(
            output_dir=str(unused),
            num_train_epochs=lesson.epochs,
            seed=lesson.seed,
            use_cpu=use_cpu,
            generation_num_beams=3,
            save_strategy="no",
            logging_strategy="no",
            disable_tqdm=True,
            **SETTINGS,
        )
        set_seed(args.seed)
        model, tokenizer = create_model(options, [])
        pairs = PairDataset(_split(lesson.training), tokenizer, options, args.seed)
        set_generation_config(model, options, args, int(pairs.target_lengths.max()))
        trainer = BlindTrainer(
            record,
            model=model,
            args=args,
            train_dataset=pairs,
            processing_class=tokenizer,
            callbacks=[_Progress(report)],
        )
        trainer.remove_callback(PrinterCallback)
        trainer.train()
        trainer.check_not_diverged()
    if lesson.held_out:
        held_out = PairDataset(_split(lesson.held_out), tokenizer, options, args.seed)
        record.results[LOSS] = _loss_for_each_word(model, tokenizer, held_out)
    with staged(lesson.folder, last=RECORD_FILE) as staging:
        model.half().save_pretrained(staging)
        tokenizer.save_pretrained(staging)
        record.save(staging)
        seal(staging)


def fine_tune_all(lessons: Sequence[Lesson], use_cpu: bool) -> None:
    total = sum(lesson.words_read for lesson in lessons)
    done = 0

    def report(share_of_lesson: float) -> None:
        print("done", (done + share_of_lesson * lesson.words_read) / total, flush=True)

    for lesson in lessons:
        fine_tune(lesson, use_cpu, report)
        done += lesson.words_read


if __name__ == "__main__":
    keep_freed_memory()
    given = list(map(Lesson.from_json, json.loads(Path(sys.argv[1]).read_bytes())))
    sys.exit(run_command(lambda: fine_tune_all(given, use_cpu=sys.argv[2:] == ["cpu"])))
